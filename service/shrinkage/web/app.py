"""The ASGI application."""

from collections import deque
from typing import Any

from fastapi import FastAPI, Request, Response

from shrinkage.web.job import Job
from shrinkage.web.pool import Pool
from shrinkage.web.problems import answer_errors_with_problems
from shrinkage.web.settings import Settings


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or Settings()
    pool = Pool(settings.workers)
    app = FastAPI(lifespan=lambda _: pool.running())
    answer_errors_with_problems(app)

    @app.get("/healthz")
    @app.get("/readyz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/v1/examples/{name}")
    def example(name: str) -> Any:
        from shrinkage.analysis.examples import example_request

        return example_request(name)

    @app.post("/v1/{operation:path}")
    async def compute(operation: str, request: Request, format: str = "json") -> Response:
        output = "svg" if operation.startswith("plots/") else format
        job = Job(operation, request.headers.get("content-type", ""), output, False, settings.limits)
        answer = await pool.run(job, deque([await request.body()]))
        return Response(b"".join(answer.pieces), headers=answer.headers, media_type=answer.media_type)

    return app
