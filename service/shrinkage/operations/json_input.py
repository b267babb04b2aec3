"""A JSON request, read into columns and options."""

from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Annotated, Any

import numpy as np
from pydantic import FailFast, TypeAdapter, ValidationError

from shrinkage.analysis.dataset import Dataset
from shrinkage.core.arrays import IntArray
from shrinkage.errors import MAX_FAULTS, Fault, InvalidInput
from shrinkage.limits import Limits
from shrinkage.operations.json_syntax import count_keys, enforce_values, parse, refuse_repeated_key
from shrinkage.schema.options import MAX_NAMES, Options
from shrinkage.schema.request import Unit
from shrinkage.schema.validation import name_unit, parse_options, show, unit_faults

_BLOCK = 1_000  # units validated at once: pydantic copies them, and the copy is not kept
_UNIT = TypeAdapter(Unit)
_UNITS: TypeAdapter[list[Unit]] = TypeAdapter(Annotated[list[Unit], FailFast()])
_NOTHING: dict[str, Any] = {}
_SHAPE = '{"units": [{"id": "A", "successes": 6, "trials": 10}, ...]}'


def read_json(body: bytes, limits: Limits) -> tuple[Dataset, Options]:
    request, keys_in_text = parse(body, limits)
    if not isinstance(request, dict):
        raise InvalidInput.at("body", f"The body is {show(request)}. Send an object: {_SHAPE}.")
    units = request.pop("units", None)
    options = parse_options(request, strict=True)
    if not units or not isinstance(units, list):
        raise InvalidInput.at("units", f"The request has no list of units. Send {_SHAPE}.")
    limits.enforce(
        "max_units",
        len(units),
        what=f"The request has {len(units):,} units",
        location="units",
        fix="Send each cohort in a request of its own.",
    )
    _validate(units)

    covariates = [unit.get("covariates") or _NOTHING for unit in units]
    labels = [unit.get("labels") or _NOTHING for unit in units]
    if keys_in_text > 1 + count_keys(request) + sum(map(len, chain(units, covariates, labels))):
        del units, covariates, labels
        refuse_repeated_key(body)
        raise AssertionError("The text has more keys than the request, but none is repeated.")

    successes, trials = _counts(units, limits)
    dataset = Dataset(
        ids=[str(unit["id"]) for unit in units],
        successes=successes,
        trials=trials,
        cohorts=[None if (cohort := unit.get("cohort")) is None else str(cohort) for unit in units],
        covariates=_columns(covariates, "covariates", limits),
        labels=_columns(labels, "labels", limits),
    )
    return dataset, options


def _validate(units: list[Any]) -> None:
    faults = list(islice(_faults(units), MAX_FAULTS + 1))
    if len(faults) > MAX_FAULTS:
        more = f"(At least {MAX_FAULTS} more faults; the first are listed under errors.)"
        raise InvalidInput(f"{faults[0].message} {more}", faults)
    if faults:
        raise InvalidInput.of(faults)


def _faults(units: list[Any]) -> Iterator[Fault]:
    for start in range(0, len(units), _BLOCK):
        block = units[start : start + _BLOCK]
        try:
            _UNITS.validate_python(block)
        except ValidationError:
            for index, unit in enumerate(block, start):
                try:
                    _UNIT.validate_python(unit)
                except ValidationError as error:
                    yield from unit_faults(error, unit, index)


def _counts(units: list[Any], limits: Limits) -> tuple[IntArray, IntArray]:
    successes = np.array([unit["successes"] for unit in units], dtype=np.float64)
    trials = np.array([unit["trials"] for unit in units], dtype=np.float64)
    largest = int(trials.argmax())
    limits.enforce(
        "max_trials",
        int(trials[largest]),
        what=f"{name_unit(units[largest], largest)} has {trials[largest]:,.0f} trials",
        location=f"units[{largest}].trials",
        fix="Check the count, or split the unit.",
    )
    impossible = np.flatnonzero(successes > trials)
    if impossible.size:
        faults = (
            Fault(
                f"units[{index}].successes",
                f"{name_unit(units[index], index)} has successes={successes[index]:.0f} but "
                f"trials={trials[index]:.0f}. Successes cannot exceed trials: check whether the two are swapped.",
            )
            for index in impossible
        )
        raise InvalidInput.of(faults, total=impossible.size)
    return successes.astype(np.int64), trials.astype(np.int64)


def _columns(objects: list[dict[str, Any]], field: str, limits: Limits) -> dict[str, list[Any]]:
    """One column for each name that any unit has, with None where a unit lacks it."""
    names: dict[str, Any] = {}
    for start in range(0, len(objects), _BLOCK):
        names |= dict.fromkeys(chain.from_iterable(objects[start : start + _BLOCK]))
        limits.enforce(
            "max_coefficients",
            len(names) if len(names) > MAX_NAMES else 0,
            what=f"The units have at least {len(names):,} differently named {field}",
            location="units",
            fix='Give every unit the same few names, with what differs as the value: {"course": "A101"}.',
        )
    cells = len(names) * len(objects)
    enforce_values(cells, f"{len(names):,} {field} for {len(objects):,} units make {cells:,} values", limits)
    return {name: list(map(dict.get, objects, repeat(name))) for name in names}
