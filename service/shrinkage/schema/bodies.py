"""Request bodies, as the client and the command build them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import msgspec
from pydantic import BaseModel

from shrinkage.schema.model import Method, StoredModel
from shrinkage.schema.options import Uncertainty
from shrinkage.schema.upload import DecimalMark, RateScale

Names = str | Sequence[str]


class FileKeywords(TypedDict, total=False):
    """The fields of `FileFields`, for type checkers and editors."""

    sheet: str | None
    encoding: str | None
    header_row: int | None


class Keywords(FileKeywords, total=False):
    """The fields of `UploadForm`. Those from `id` on are for files only."""

    method: Method
    uncertainty: Uncertainty
    level: float
    higher_is_better: bool
    threshold: float | None
    flag_probability: float
    tail: float
    categorical: Names
    groups: Names
    rank_within: str | None
    hide_below: int
    include: Sequence[Literal["explanation", "model"]]
    model: StoredModel | Mapping[str, Any] | None
    id: Names
    successes: Names
    trials: Names
    failures: Names
    rate: str
    rate_scale: RateScale
    outcome: str
    success_values: Names
    failure_values: Names
    ignore_values: Names
    cohort: str
    covariates: Names
    labels: Names
    where: Names
    decimal: DecimalMark


class Body(NamedTuple):
    content: bytes
    content_type: str = "application/json"


def json_body(units: Iterable[Mapping[str, Any]], options: Mapping[str, Any]) -> Body:
    lists = {
        name: [value]
        for name in ("categorical", "groups", "include")
        if isinstance(value := options.get(name), str)
    }
    return Body(_dump({**options, **lists, "units": list(units)}))


def upload_body(file: bytes, fields: Mapping[str, Any]) -> Body:
    """The file's name is not sent: its format is told from its bytes."""
    boundary = os.urandom(16).hex()
    pieces = []
    for disposition, value in [*_form_fields(fields), ('name="file"; filename="upload"', file)]:
        pieces += [
            f"--{boundary}\r\nContent-Disposition: form-data; {disposition}\r\n\r\n".encode(),
            value,
            b"\r\n",
        ]
    return Body(
        b"".join([*pieces, f"--{boundary}--\r\n".encode()]), f"multipart/form-data; boundary={boundary}"
    )


def _form_fields(fields: Mapping[str, Any]) -> Iterator[tuple[str, bytes]]:
    for name, given in fields.items():
        for value in given if isinstance(given, list | tuple) else [given]:
            if value is not None:
                yield (
                    f'name="{name}"',
                    value.encode(errors="surrogateescape") if isinstance(value, str) else _dump(value),
                )


def _dump(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=_plain)


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_unset=True)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's numbers, as a data frame's rows hold them
        return value.tolist()
    raise TypeError(f"A request cannot hold a value of type {type(value).__name__}.")
