"""Limits on what a JSON body may hold."""

import numpy as np

from shrinkage.errors import TooLarge
from shrinkage.limits import Limits
from shrinkage.operations.json_syntax import punctuation
from shrinkage.schema.options import MAX_NAMES

_OBJECTS_PER_UNIT = 4  # itself, its covariates, its labels, and room for a stored model
_BYTES_PER_VALUE = 12
_HARMLESS_BYTES = 2**20


def enforce_size(body: bytes, limits: Limits) -> None:
    """Refuse, before parsing, a body whose values would take many times its size in memory."""
    if len(body) <= _HARMLESS_BYTES:
        return
    marks = punctuation(body)
    braces, brackets, commas, keys = (int(np.count_nonzero(marks == mark)) for mark in b"{[,:")
    objects, values = braces + brackets, braces + brackets + commas
    # A lowered limit leaves these guards alone: they protect memory, and the exact checks come later.
    most_units = max(limits.max_units, Limits.max_units)
    if objects > _OBJECTS_PER_UNIT * most_units:
        raise _past_the_units(f"The body holds {objects:,} objects and lists", limits)
    enforce_values(values, f"The body holds {values:,} values", limits)
    if keys > most_units and b":" * (most_units + 1) in marks.tobytes().translate(None, b'\0",'):
        raise _past_the_units(f"One object in the body has over {most_units:,} keys", limits)


def enforce_values(found: int, what: str, limits: Limits) -> None:
    """Each value costs far more in memory than in the body, so the body's limit bounds their number too."""
    allowed = max(limits.max_body_bytes, Limits.max_body_bytes) // _BYTES_PER_VALUE
    if found > allowed:
        raise TooLarge.at(
            "body",
            f"{what}, and the limit is {allowed:,} (set by SHRINKAGE_MAX_BODY_BYTES). Send fewer units, "
            "covariates or labels.",
        )


def enforce_units(count: int, limits: Limits) -> None:
    limits.enforce(
        "max_units",
        count,
        what=f"The request has {count:,} units",
        location="units",
        fix="Send each cohort in a request of its own.",
    )


def too_many_names(location: str, what: str) -> TooLarge:
    return TooLarge.at(
        location,
        f"{what}, and the limit is {MAX_NAMES:,} covariates and {MAX_NAMES:,} labels. Give every unit the "
        'same few names, with what differs as the value: {"course": "A101"}.',
    )


def _past_the_units(what: str, limits: Limits) -> TooLarge:
    return TooLarge.at(
        "body",
        f"{what}, far more than the limit of {limits.max_units:,} units allows (SHRINKAGE_MAX_UNITS). Send a "
        "list of units, and each cohort in a request of its own.",
    )
