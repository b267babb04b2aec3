"""Gives each request an id, a line in the log and a count in the metrics, however it ends."""

import logging
import secrets
from http import HTTPMethod
from time import perf_counter

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shrinkage.web.logs import Crash, log
from shrinkage.web.metrics import Metrics
from shrinkage.web.problems import problem

_CALLER_GONE = 499  # nginx's number for it
_POLLED = {"/healthz", "/readyz", "/metrics"}


class Recorder:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        # An id from the caller would be the caller's text in the log.
        request_id, started, status = secrets.token_hex(8), perf_counter(), _CALLER_GONE
        crash = {}

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except Exception as error:
            crash = Crash.of(error).fields
            if status == _CALLER_GONE:  # nothing has been sent yet
                detail = f"The service has a fault. Its log has the place, under request_id {request_id}."
                await problem(500, detail)(scope, receive, send_with_id)

        seconds = perf_counter() - started
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.count(method, route, status, seconds)
        if route not in _POLLED or status != 200:
            fields = {"request_id": request_id, "method": method, "route": route, "status": status}
            fields |= {"milliseconds": round(1000 * seconds, 1), **crash}
            log.log(logging.ERROR if crash else logging.INFO, "Request", extra={"fields": fields})
