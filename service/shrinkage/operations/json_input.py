"""A JSON request, read into columns and options.

Units are checked a column at a time, against the types of `Unit`'s fields. That is three times as fast as a
unit at a time, which is done only to say what is wrong.
"""

from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import Annotated, Any, NoReturn, get_args, get_type_hints

import numpy as np
from pydantic import FailFast, TypeAdapter, ValidationError

from shrinkage.analysis.dataset import Dataset
from shrinkage.core.arrays import IntArray
from shrinkage.errors import MAX_FAULTS, Fault, InvalidInput, TooLarge
from shrinkage.limits import Limits
from shrinkage.operations.json_syntax import count_keys, enforce_values, parse, refuse_repeated_key
from shrinkage.schema.options import MAX_NAMES, Options
from shrinkage.schema.request import UNIT_CONFIG, Covariate, Label, Unit
from shrinkage.schema.validation import name_unit, parse_options, show, unit_faults

Columns = dict[str, list[Any]]

_BLOCK = 1_000
_NOTHING: dict[str, Any] = {}
_SHAPE = '{"units": [{"id": "A", "successes": 6, "trials": 10}, ...]}'


def _list_of(kind: Any) -> TypeAdapter[list[Any]]:
    return TypeAdapter(Annotated[list[kind], FailFast()], config=UNIT_CONFIG)


_FIELDS = get_type_hints(Unit, include_extras=True)
_PLAIN_FIELDS = {
    name: _list_of(_FIELDS[name] if name in Unit.__required_keys__ else get_args(_FIELDS[name])[0])
    for name in ("id", "successes", "trials", "cohort")
}
_NAMED_FIELDS = {"covariates": _list_of(Covariate), "labels": _list_of(Label)}
_UNITS = _list_of(Unit)
_UNIT = TypeAdapter(Unit)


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
    try:
        dataset, keys = _read_units(units, limits)
    except (ValidationError, TypeError):
        _refuse_units(units)
    if keys_in_text > 1 + count_keys(request) + keys:
        del units, dataset
        refuse_repeated_key(body)
    return dataset, options


def _read_units(units: list[Any], limits: Limits) -> tuple[Dataset, int]:
    """The units, and how many keys they hold. Raises TypeError if an object is not of a unit's shape."""
    plain = {name: check.validate_python(_column(units, name)) for name, check in _PLAIN_FIELDS.items()}
    if not all(map(frozenset(_FIELDS).issuperset, units)):
        raise TypeError("A unit has an unknown field.")
    keys, named = sum(map(len, units)), {}
    for field, check in _NAMED_FIELDS.items():
        objects = [_NOTHING if value is None else value for value in _column(units, field)]
        keys += sum(map(dict.__len__, objects))
        named[field] = _columns(objects, field, limits)
        for column in named[field].values():
            check.validate_python(column)  # the result is dropped, since it would make group 101 into 101.0
    successes, trials = _counts(plain, limits)
    cohorts = [None if cohort is None else str(cohort) for cohort in plain["cohort"]]
    ids = list(map(str, plain["id"]))
    return Dataset(ids, successes, trials, cohorts, named["covariates"], named["labels"]), keys


def _column(objects: list[Any], name: str) -> list[Any]:
    return list(map(dict.get, objects, repeat(name)))


def _columns(objects: list[Any], field: str, limits: Limits) -> Columns:
    """One column for each name that any unit has, with None where a unit lacks it."""
    names: dict[str, None] = {}
    for start in range(0, len(objects), _BLOCK):
        names |= dict.fromkeys(chain.from_iterable(objects[start : start + _BLOCK]))
        if len(names) > MAX_NAMES:
            raise _too_many_names(
                "units", f"The units have at least {len(names):,} differently named {field}"
            )
    cells = len(names) * len(objects)
    enforce_values(cells, f"{len(names):,} {field} for {len(objects):,} units make {cells:,} values", limits)
    return {name: _column(objects, name) for name in names}


def _counts(plain: Columns, limits: Limits) -> tuple[IntArray, IntArray]:
    successes, trials = (np.array(plain[name], dtype=np.int64) for name in ("successes", "trials"))
    largest = int(trials.argmax())
    limits.enforce(
        "max_trials",
        int(trials[largest]),
        what=f"Unit {show(str(plain['id'][largest]))} has {trials[largest]:,} trials",
        location=f"units[{largest}].trials",
        fix="Check the count, or split the unit.",
    )
    impossible = np.flatnonzero(successes > trials)
    if impossible.size:
        faults = (
            Fault(
                f"units[{index}].successes",
                f"Unit {show(str(plain['id'][index]))} has successes={successes[index]} but "
                f"trials={trials[index]}. Successes cannot exceed trials: check both counts.",
            )
            for index in impossible
        )
        raise InvalidInput.of(faults, total=impossible.size)
    return successes, trials


def _refuse_units(units: list[Any]) -> NoReturn:
    faults = list(islice(_faults(units), MAX_FAULTS + 1))
    if len(faults) > MAX_FAULTS:
        more = f"(At least {MAX_FAULTS} more faults; the first are listed under errors.)"
        raise InvalidInput(f"{faults[0].message} {more}", faults) from None
    raise InvalidInput.of(faults) from None


def _faults(units: list[Any]) -> Iterator[Fault]:
    for start in range(0, len(units), _BLOCK):
        block = units[start : start + _BLOCK]
        _refuse_wide_units(block, start)
        try:
            _UNITS.validate_python(block)
        except ValidationError:
            for index, unit in enumerate(block, start):
                try:
                    _UNIT.validate_python(unit)
                except ValidationError as error:
                    yield from unit_faults(error, unit, index)


def _refuse_wide_units(block: list[Any], start: int) -> None:
    """Pydantic lists every fault of a unit, which for a huge one would take gigabytes."""
    for index, unit in enumerate(block, start):
        if isinstance(unit, dict):
            parts = (unit.get(field) for field in _NAMED_FIELDS)
            width = len(unit) + sum(len(part) for part in parts if isinstance(part, dict))
            if width > len(_FIELDS) + 2 * MAX_NAMES:
                raise _too_many_names(f"units[{index}]", f"{name_unit(unit, index)} has {width:,} fields")


def _too_many_names(location: str, what: str) -> TooLarge:
    return TooLarge.at(
        location,
        f"{what}, and the limit is {MAX_NAMES:,} covariates and {MAX_NAMES:,} labels. Give every unit the "
        'same few names, with what differs as the value: {"course": "A101"}.',
    )
