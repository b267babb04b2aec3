"""The routes that orchestrators and monitors poll."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from shrinkage.web.openapi import problems
from shrinkage.web.problems import Unavailable

router = APIRouter(tags=["monitoring"])


class Health(BaseModel):
    """The check passed."""

    status: Literal["ok"]


@router.get("/healthz", summary="Is the service alive?")
async def get_health() -> Health:
    """Answers at once, however busy the workers are."""
    return Health(status="ok")


@router.get("/readyz", summary="Can the service compute?", responses=problems(503))
async def get_readiness(request: Request) -> Health:
    """Ready while at least one worker is warm, whether or not it is busy."""
    if not request.app.state.pool.alive:
        raise Unavailable("No worker is ready. A new one is starting.")
    return Health(status="ok")


@router.get("/metrics", summary="Prometheus metrics", response_class=PlainTextResponse)
async def get_metrics(request: Request) -> Response:
    """Requests by route and status, their durations, the workers and the queue."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
