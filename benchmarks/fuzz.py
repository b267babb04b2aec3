"""Looks for a 500, a hang or a response outside the spec: python -m benchmarks.fuzz [FILE ...]

The tests run all three searches briefly. Each FILE is one more upload to damage, with the columns id,
successes and trials. It needs the test extra.
"""

import io
import random
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

import httpx
import xlsxwriter
from pydantic import ValidationError

from benchmarks.extremes import extreme_request
from benchmarks.service import running_service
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
_ROWS = [["id", "successes", "trials", "mode", "mark"]] + [
    [f"Génie {index}", index, 12, "evening" if index % 3 else "day", 50.5 + index**2] for index in range(9)
]
_FORMS = (
    {},
    {},
    {"covariates": "mode,mark"},
    {"cohort": "mode"},
    {"where": "mode=evening", "labels": "mark"},
)
_SPLICES = b'|"|,|;|\t|\r|\n|\x00|\xff|-1|1e999|NaN|%|=|<|&#0;|0|4294967295|99999999999999999999|ZZZ9'.split(
    b"|"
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


def sound_files():
    workbook_bytes = io.BytesIO()
    with xlsxwriter.Workbook(workbook_bytes, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(_ROWS):
            sheet.write_row(index, 0, row)
    texts = ["".join(mark.join(map(str, row)) + "\r\n" for row in _ROWS).encode() for mark in ",\t"]
    return {"a.csv": texts[0], "a.tsv": texts[1], "a.xlsx": workbook_bytes.getvalue()}


def fuzz_uploads(url, files, rounds):
    """Counts the statuses of damaged uploads. One that is not a fit answer is counted with its round."""
    outcomes = Counter()
    with httpx.Client(base_url=url, timeout=SECONDS_TO_A_HANG, trust_env=False) as client:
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
    with httpx.Client(base_url=url, timeout=SECONDS_TO_A_HANG, trust_env=False) as client:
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


def damaged(content, draw):
    """Most damage to a zip goes inside one of its parts, or its checksums would catch it all."""
    if not content.startswith(b"PK") or draw.random() < 0.2:
        return _spliced(content, draw)
    repacked = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(repacked, "w") as target:
        parts = source.namelist()
        victim = draw.choice(
            [part for part in parts if re.search("sheet|workbook|Strings|styles|content", part)]
        )
        for part in parts:
            target.writestr(part, _spliced(source.read(part), draw) if part == victim else source.read(part))
    return repacked.getvalue()


def _spliced(content, draw):
    content = bytearray(content)
    for _ in range(draw.randint(1, 3)):
        anywhere = draw.randrange(len(content) + 1)
        numbers = [number.span() for number in re.finditer(rb"\d+", content)] or [(0, 0)]
        cut = anywhere + draw.choice([0, 1, 20, len(content)])
        if draw.random() < 0.3:
            content[anywhere : anywhere + 1] = draw.randbytes(1)
        else:
            content[slice(*draw.choice([(anywhere, cut), draw.choice(numbers)]))] = draw.choice(_SPLICES)
    return bytes(content)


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
