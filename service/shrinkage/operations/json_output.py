"""Results as JSON, written a column at a time: a dict for each unit would cost twice as much."""

from collections.abc import Iterator
from io import BytesIO
from typing import Any

import numpy as np
import orjson

from shrinkage.analysis.results import WHOLE_FIELDS, YES_NO_FIELDS, Results

_BLOCK = 1_000  # units at once, so that their pieces stay in cache


def write_json(results: Results) -> bytes:
    options = results.options
    head = {
        "method": options.method,
        "uncertainty": options.uncertainty,
        "level": options.level,
        "fits": results.fits,
    }
    tail = {"skipped": results.dataset.skipped, "warnings": results.warnings}
    output = BytesIO()
    output.write(_dump(head)[:-1] + b',"units":[')
    for start in range(0, len(results.dataset), _BLOCK):
        rows = _rows(results, slice(start, min(start + _BLOCK, len(results.dataset))))
        output.write(rows if start else rows[1:])
    output.write(b"]," + _dump(tail)[1:])
    return output.getvalue()


def _dump(value: object) -> bytes:
    """NaN and Infinity become null."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def _rows(results: Results, rows: slice) -> bytes:
    """These units as JSON objects, each after a comma."""
    fixed, varying, text = [], [], b",{"
    for name, cells in _columns(results, rows):
        text += _dump(name) + b":"
        if isinstance(cells, bytes):
            text += cells + b","
        else:
            fixed += [text, b""]
            varying.append(cells)
            text = b","
    fixed.append(text[:-1] + b"}")
    pieces = fixed * (rows.stop - rows.start)
    for position, column in enumerate(varying):
        pieces[2 * position + 1 :: len(fixed)] = column
    return b"".join(pieces)


def _columns(results: Results, rows: slice) -> Iterator[tuple[str, list[bytes] | bytes]]:
    """Each field's JSON for every unit, or just once where it is the same for all."""
    for name, column in results.units.columns.items():
        values = column[rows]
        if isinstance(values, list):
            yield name, _objects(values)
        elif np.isnan(values).all():
            yield name, b"null"
        elif name in WHOLE_FIELDS:
            yield name, _dump(np.ascontiguousarray(values))[1:-1].replace(b".0", b"").split(b",")
        elif name in YES_NO_FIELDS:
            yield name, _dump(results.units.values(name, rows))[1:-1].split(b",")
        else:
            yield name, _dump(np.ascontiguousarray(values))[1:-1].split(b",")
        if name == "cohort":
            yield "labels", _labels(results.dataset.labels, rows)


def _objects(values: list[Any]) -> list[bytes] | bytes:
    if values.count(values[0]) == len(values):
        return _dump(values[0])
    return list(map(orjson.dumps, values))


def _labels(labels: dict[str, list[str | None]], rows: slice) -> list[bytes] | bytes:
    if not labels:
        return b"null"
    units = zip(*(column[rows] for column in labels.values()), strict=True)
    return _objects(
        [
            {name: text for name, text in zip(labels, texts, strict=True) if text is not None} or None
            for texts in units
        ]
    )
