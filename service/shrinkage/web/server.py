"""Runs the application under uvicorn."""

import uvicorn

from shrinkage.web.app import create_app
from shrinkage.web.logs import configure_logging
from shrinkage.web.settings import Settings


def serve(host: str | None = None, port: int | None = None, workers: int | None = None) -> None:
    """Serve until SIGTERM or Ctrl+C. What is not given comes from the SHRINKAGE_* settings."""
    given = {"host": host, "port": port, "workers": workers}
    settings = Settings(**{name: value for name, value in given.items() if value is not None})  # type: ignore[arg-type]
    configure_logging(settings.log_level)
    uvicorn.run(
        create_app(settings), host=settings.host, port=settings.port, log_config=None, access_log=False
    )
