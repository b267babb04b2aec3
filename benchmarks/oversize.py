"""One request past each limit, for tests and benchmarks."""

import io
import zipfile
from collections.abc import Callable
from typing import NamedTuple

import msgspec
import xlsxwriter

_SHEET = "xl/worksheets/sheet1.xml"


class Case(NamedTuple):
    status: int
    words: str  # that the message must hold
    build: Callable[[], dict]  # the arguments of httpx.post


def cases(limits):
    body, units = limits.max_body_bytes, limits.max_units + 1
    cohorts, coefficients = limits.max_cohorts + 1, limits.max_coefficients + 1
    levels = [f"g{level}" for level in range(limits.max_group_levels + 1)]
    return {
        "body": Case(413, "MAX_BODY_BYTES", lambda: {"content": b" " * (body + 1)}),
        "chunked body": Case(413, "MAX_BODY_BYTES", lambda: {"content": iter([b" " * (body // 100)] * 200)}),
        "nested JSON": Case(400, "nested", lambda: {"content": b"[" * 100_000}),
        "units in JSON": Case(413, "MAX_UNITS", lambda: _json(units, lambda _: {})),
        "units in CSV": Case(413, "MAX_UNITS", lambda: _upload("units.csv", _csv(units))),
        "cohorts": Case(413, "MAX_COHORTS", lambda: _json(2 * cohorts, lambda i: {"cohort": str(i // 2)})),
        "coefficients": Case(
            413,
            "MAX_COEFFICIENTS",
            lambda: _json(3 * coefficients, lambda i: {"covariates": {"town": f"t{i % coefficients}"}}),
        ),
        "levels of groups": Case(
            413,
            "MAX_GROUP_LEVELS",
            lambda: _json(9, lambda i: {"covariates": dict.fromkeys(levels, f"g{i % 3}")}, groups=levels),
        ),
        "trials": Case(413, "MAX_TRIALS", lambda: _json(2, lambda _: {"trials": limits.max_trials + 1})),
        "workbook that unpacks hugely": Case(
            413, "MAX_WORKBOOK_BYTES", lambda: _upload("a.xlsx", _workbook(padding=limits.max_workbook_bytes))
        ),
        "workbook with a huge range": Case(413, "limit", lambda: _upload("a.xlsx", _workbook(far_cell=True))),
    }


def _json(count, extra, **options):
    units = [
        {"id": str(index), "successes": index % 7, "trials": 9, **extra(index)} for index in range(count)
    ]
    return {"content": msgspec.json.encode({"units": units, **options})}


def _upload(name, content):
    return {"files": {"file": (name, content)}}


def _csv(count):
    return "id,successes,trials\n" + "".join(f"u{index},{index % 7},9\n" for index in range(count))


def _workbook(*, padding=0, far_cell=False):
    plain, padded = io.BytesIO(), io.BytesIO()
    with xlsxwriter.Workbook(plain, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate([["id", "successes", "trials"], ["a", 1, 9], ["b", 5, 9]]):
            sheet.write_row(index, 0, row)
        if far_cell:
            sheet.write("XFD1048576", 1)
    with zipfile.ZipFile(plain) as source, zipfile.ZipFile(padded, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            with target.open(name, "w") as part:
                part.write(source.read(name))
                part.writelines([b" " * (padding // 512)] * 512 if name == _SHEET else [])
    return padded.getvalue()
