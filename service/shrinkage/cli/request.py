"""The request that a file and the command's flags stand for."""

import json
import re
import sys
from pathlib import Path
from typing import Any, get_origin

from shrinkage.errors import InvalidInput
from shrinkage.schema.bodies import Body, upload_body
from shrinkage.schema.options import Options
from shrinkage.schema.upload import split_list
from shrinkage.schema.validation import parse_options

_STARTS_AS_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"')


def request_body(file: str, fields: dict[str, list[str]]) -> Body:
    content = sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes()
    if "model" in fields:
        fields = {
            **fields,
            "model": [Path(path).read_text("utf-8-sig", "replace") for path in fields["model"]],
        }
    if not file.lower().endswith(".json") and not _STARTS_AS_JSON.match(content):
        return upload_body(content, fields)
    return Body(_with_options(content, _options(fields)) if fields else content)


def _options(fields: dict[str, list[str]]) -> dict[str, Any]:
    """The flags as JSON has them: 0.6, not "0.6"."""
    values: dict[str, Any] = {}
    for name, texts in fields.items():
        if name not in Options.model_fields:
            flag = f"--{name.replace('_', '-')}"
            raise InvalidInput.at(name, f"The flag {flag} is for tables, and the file is JSON. Leave it out.")
        is_list = get_origin(Options.model_fields[name].annotation) is list
        values[name] = split_list(texts) if is_list else texts[-1]
    try:
        model = {"model": json.loads(values.pop("model"))} if "model" in values else {}
    except (ValueError, RecursionError):
        raise InvalidInput.at(
            "model", "The model is not JSON. Save a fit's model as it was returned."
        ) from None
    return parse_options(values).model_dump(include=set(values)) | model


def _with_options(content: bytes, options: dict[str, Any]) -> bytes:
    """A faulty request goes on as it is, to be refused in the service's own words."""
    try:
        return json.dumps(json.loads(content, object_pairs_hook=_without_repeats) | options).encode()
    except (ValueError, TypeError, RecursionError):
        return content


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key is repeated")
    return members
