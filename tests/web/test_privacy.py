"""Nothing that callers send reaches a log or a metric."""

import json
import logging
import pickle
import socket

import httpx
import pytest

from benchmarks.service import running_service
from shrinkage import operations
from shrinkage.web import job
from shrinkage.web.app import create_app
from shrinkage.web.logs import JsonFormatter
from tests.web.calls import SMALL, get, post, problem_of

SECRET = "PRIVATEWORD"


def test_logs_and_metrics_hold_nothing_that_a_caller_wrote():
    with running_service() as service:
        headers = dict.fromkeys(["X-Request-ID", "User-Agent", "Authorization", "X-Forwarded-For"], SECRET)
        answer = post(service, SMALL.replace(b"S1", SECRET.encode()), headers=headers)
        assert SECRET in answer.text
        post(service, json.dumps({SECRET: SECRET}))
        post(service, path=f"/v1/estimates?format={SECRET}&{SECRET}=1")
        post(service, None, files={"file": (f"{SECRET}.csv", f"{SECRET},b\n1,2\n")})
        for path in ("/", "/v1/examples/", "/docs/", "/static/"):
            get(service, path + SECRET)
        httpx.request(SECRET, f"{service.url}/healthz", trust_env=False)
        with socket.create_connection((service.host, service.port)) as caller:
            caller.sendall(f"{SECRET} is not HTTP\r\n\r\n".encode())
            assert b" 400 " in caller.recv(1000)

        assert service.metric("shrinkage_requests_total") >= 9
        assert SECRET not in get(service, "/metrics").text
        service.process.terminate()
        service.process.wait(60)
        log = service.log.read_text()

    assert SECRET not in log
    lines = {line.get("request_id"): line for line in map(json.loads, log.splitlines())}
    line = lines[answer.headers["x-request-id"]]
    assert (line["method"], line["route"], line["status"]) == ("POST", "/v1/estimates", 200)


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_a_crash_is_logged_by_type_and_place_without_its_text(anyio_backend, monkeypatch, caplog):
    def faulty_operation(operation, body, *_):
        raise KeyError(body)

    async def run_here(task, body):
        raise pickle.loads(pickle.dumps(job.compute(task, body.pop())))

    app = create_app()
    monkeypatch.setattr(operations, "run", faulty_operation)
    monkeypatch.setattr(app.state.pool, "run", run_here)
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test") as client:
        response = await client.post("/v1/estimates", content=SECRET)

    [line] = [JsonFormatter().format(record) for record in caplog.records if record.levelno == logging.ERROR]
    assert SECRET not in line + response.text
    logged = json.loads(line)
    assert logged["exception"] == "KeyError"
    assert logged["stack"][-1].endswith("in faulty_operation")
    assert logged["request_id"] in problem_of(response, 500).detail


def test_an_exception_that_a_library_logs_loses_its_text():
    record = logging.makeLogRecord(
        {"msg": "Failed", "levelname": "ERROR", "exc_info": (None, KeyError(SECRET), None)}
    )
    line = JsonFormatter().format(record)
    assert "KeyError" in line
    assert SECRET not in line
