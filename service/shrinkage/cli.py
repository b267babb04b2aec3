"""The shrinkage command."""

import argparse
from collections.abc import Sequence


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="shrinkage", description="Turn noisy rates into fair ones.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    serving = commands.add_parser("serve", help="start the service")
    serving.add_argument("--host", help="default: SHRINKAGE_HOST, or 127.0.0.1")
    serving.add_argument("--port", type=int, help="default: SHRINKAGE_PORT, or 8000")
    serving.add_argument("--workers", type=int, help="computing processes; default: what the machine allows")
    given = parser.parse_args(arguments)

    from shrinkage.web.server import serve

    serve(given.host, given.port, given.workers)
