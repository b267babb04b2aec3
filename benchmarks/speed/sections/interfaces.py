"""The same units through every endpoint, format and caller."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.data import THRESHOLD, college_sections
from benchmarks.speed.grid import Case, grid
from benchmarks.speed.targets import at_most
from benchmarks.speed.timing import timed
from shrinkage import Client
from shrinkage.schema.bodies import upload_body

JSON = "JSON estimates"
OUTPUTS = {
    JSON: "estimates",
    "CSV out": "estimates?format=csv",
    "XLSX out": "estimates?format=xlsx",
    "report": "estimates?format=html",
    "comparisons": "comparisons",
    "funnel": "funnel",
    "funnel plot": "plots/funnel",
    "ranks plot": "plots/ranks",
    "shrinkage plot": "plots/shrinkage",
}


def formats(bench):
    """Endpoints and formats."""
    print("\nWhole requests. Input and output are JSON unless the row names another.")

    def cases(data):
        request, workbook = data.request(), data.upload(data.xlsx)
        posts = {name: bench.post(request, path) for name, path in OUTPUTS.items()} | {
            "CSV in": bench.post(data.upload(data.csv)),
            "XLSX in": bench.post(workbook),
            "XLSX in and out": bench.post(workbook, OUTPUTS["XLSX out"]),
            "columns of an XLSX": bench.post(upload_body(data.xlsx, {}), "columns"),
        }
        yield Case(JSON, posts.pop(JSON).whole)
        yield from (Case(name, post.whole, JSON, at_most(4)) for name, post in posts.items())

    grid(bench, bench.colleges(10, 640, 10_000, quick=(10, 640), large=50_000), cases)


def callers(bench):
    """The client and the command."""
    print(
        "\nThe client builds the request and parses the answer. The command's time includes starting Python."
    )
    url = bench.service.url
    with Client(url, trust_env=False) as client, tempfile.TemporaryDirectory() as folder:

        def command(*arguments):
            line = [sys.executable, "-m", "shrinkage", *arguments]
            return timed(subprocess.run, line, cwd=folder, check=True, capture_output=True, env=_direct())[1]

        def cases(data):
            Path(folder, "units.csv").write_bytes(data.csv)
            estimate = ["estimate", "units.csv", *(f"--{name}={value}" for name, value in data.form.items())]
            runs = {
                "client, units": lambda: timed(client.estimate, data.units, threshold=THRESHOLD)[1],
                "client, CSV file": lambda: timed(client.estimate, data.csv, **data.form)[1],
                "command, CSV to a table": lambda: command(*estimate),
                "command, CSV to CSV": lambda: command(*estimate, "--output=out.csv"),
                "command, CSV to JSON with `--url`": lambda: command(
                    *estimate, "--format=json", "--url", url
                ),
            }
            yield Case(JSON, bench.post(data.request()).whole)
            yield from (Case(name, run, JSON) for name, run in runs.items())

        sizes = (640,) if bench.quick else (10, 640, 10_000)
        grid(bench, (college_sections(size, mark=True) for size in sizes), cases)


def _direct():
    """An environment in which no proxy stands between the command and the service."""
    return os.environ | {"no_proxy": "*"}
