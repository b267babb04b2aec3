"""Looks for a 500, a hang or a response outside the spec: python -m benchmarks.fuzz [FILE ...]

The tests run all three searches briefly. Each FILE is one more upload to damage, with the columns id,
successes and trials. It needs the test extra.
"""

import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import httpx
from pydantic import ValidationError

from benchmarks.damage import damaged, sound_files
from benchmarks.extremes import extreme_request
from benchmarks.service import connect, running_service
from shrinkage.schema.problem import Problem
from shrinkage.schema.response import ComparisonsResponse, EstimatesResponse, FunnelResponse

SECONDS_TO_A_HANG = 30
_CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
)
_FORMS = (
    {},
    {},
    {"covariates": "mode,mark"},
    {"cohort": "mode"},
    {"where": "mode=evening", "labels": "mark"},
)
_MODELS = {"estimates": EstimatesResponse, "comparisons": ComparisonsResponse, "funnel": FunnelResponse}
_PATHS = [
    *["estimates"] * 3,
    *_MODELS,
    *(f"estimates?format={output}" for output in ("csv", "xlsx", "html")),
    *(f"plots/{plot}" for plot in ("funnel", "ranks", "shrinkage")),
]


def run_schemathesis(url, examples, phases="examples,coverage,fuzzing"):
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json", "--seed=1"]
    command += [f"--max-examples={examples}", f"--phases={phases}", f"--checks={','.join(_CHECKS)}"]
    command += [f"--request-timeout={SECONDS_TO_A_HANG}", "--suppress-health-check=all", "--no-color"]
    with tempfile.TemporaryDirectory() as empty:  # so that it remembers nothing from an earlier run
        return subprocess.run(command, cwd=empty, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def fuzz_uploads(url, files, rounds):
    """Counts the statuses of damaged uploads. One that is not a fit answer is counted with its round."""
    outcomes = Counter()
    with connect(url, SECONDS_TO_A_HANG) as client:
        for seed in range(rounds):
            draw = random.Random(seed)
            name = draw.choice(sorted(files))
            upload = {"file": (name, damaged(files[name], draw))}
            form = draw.choice(_FORMS)
            outcomes[_verdict(client, "estimates", f"{name} in round {seed}", files=upload, data=form)] += 1
    return outcomes


def fuzz_requests(url, rounds):
    """The same for extreme but well-formed requests, since Schemathesis's seldom get as far as a fit."""
    outcomes = Counter()
    with connect(url, SECONDS_TO_A_HANG) as client:
        for seed in range(rounds):
            draw = random.Random(seed)
            body, path = extreme_request(draw), draw.choice(_PATHS)
            outcomes[_verdict(client, path, f"{path} in round {seed}", json=body)] += 1
    return outcomes


def _verdict(client, path, what, **request):
    try:
        response = client.post(f"/v1/{path}", **request)
        status = response.status_code
        if model := _MODELS.get(path) if status == 200 else Problem:
            model.model_validate_json(response.content, strict=True)
    except httpx.TimeoutException:
        return f"a hang for {what}"
    except ValidationError as error:
        return f"{error.errors()[0]['loc']} outside the spec for {what}"
    return status if status < 500 else f"{status} for {what}"


def main(paths):
    files = sound_files() | {path.name: path.read_bytes() for path in map(Path, paths)}
    with running_service(workers=2) as service:
        outcomes = fuzz_uploads(service.url, files, rounds=10_000)
        print(f"Damaged uploads: {dict(outcomes)}", flush=True)
        extremes = fuzz_requests(service.url, rounds=3_000)
        print(f"Extreme requests: {dict(extremes)}", flush=True)
        search = run_schemathesis(service.url, examples=300)
        print(search.stdout)
        print(*(line for line in service.log.read_text().splitlines() if '"level":"error"' in line), sep="\n")
    return search.returncode or not set(outcomes + extremes) <= {200, 400, 413, 422}


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
