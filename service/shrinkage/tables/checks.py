"""Signs that the rows which became units are not what the sender meant."""

import re
from collections import defaultdict

import numpy as np

from shrinkage.core.arrays import FloatArray, IntArray
from shrinkage.errors import Fault, InvalidInput
from shrinkage.schema.validation import show
from shrinkage.tables.cells import NO_STORED_VALUE, UNCALCULATED, first_few
from shrinkage.tables.ledger import Ledger
from shrinkage.tables.numbers import looks_numeric

_AVERAGE = re.compile(r"(?:\w+ )?(?:average|avg|mean|median)\W*", re.IGNORECASE)
_ROWS_AT_EACH_END = 5


def require_units(ledger: Ledger) -> None:
    """There is a live row, and each has an id and a value in every cell that is read."""
    if not ledger.live.any():
        reasons = "".join(f" Row {row['row']}: {row['reason']}" for row in ledger.skipped()[:3])
        raise InvalidInput.at(
            "file", f"No row of the file is a unit.{reasons} Check the columns that the form names."
        )
    ledger.refuse(
        ledger.nameless,
        ledger.roles.id[0],
        lambda _: "the id is blank. Fill it in, or leave such rows out with where=Column!= and no value.",
    )
    for place, column in ledger.table.columns.items():
        if UNCALCULATED in column.cells:
            rows = column.codes == column.cells.index(UNCALCULATED)
            ledger.refuse(rows, place, lambda _: f"the cell is {NO_STORED_VALUE}")


def refuse_repeated_ids(ledger: Ledger, rows: IntArray, ids: list[str], cohorts: list[str | None]) -> None:
    if len(set(zip(ids, cohorts, strict=True) if ledger.roles.cohort else ids)) == len(ids):
        return
    numbers: dict[tuple[str, str | None], list[int]] = defaultdict(list)
    for name, cohort, number in zip(ids, cohorts, ledger.table.numbers[rows].tolist(), strict=True):
        numbers[name, cohort].append(number)
    repeated = {unit: places for unit, places in numbers.items() if len(places) > 1}
    roles = ledger.roles
    columns = ",".join(roles.names[place] for place in roles.id)
    others = [
        show(name)
        for place, name in enumerate(ledger.table.header.names)
        if name and place not in {*roles.id, *roles.counts, *roles.cohort}
    ]
    fix = f"Build the id from more columns, as in id={columns},COLUMN"
    fix += "." if roles.cohort else ", or if the rows are of different periods add cohort=COLUMN."
    if others:
        fix += f" The other columns are {first_few(others, len(others))}."
    faults = (
        Fault(
            f"row {places[1]}, column {roles.names[roles.id[0]]}",
            f"The id {show(name)} is a duplicate{'' if cohort is None else f' in cohort {show(cohort)}'}: it "
            f"is in rows {first_few(map(str, places), len(places))}. {fix}",
        )
        for (name, cohort), places in repeated.items()
    )
    raise InvalidInput.of(faults, total=len(repeated))


def warn_of_dominant_units(
    ledger: Ledger, rows: IntArray, cohorts: list[str | None], trials: FloatArray
) -> None:
    places = {cohort: place for place, cohort in enumerate(dict.fromkeys(cohorts))}
    codes = np.fromiter(map(places.__getitem__, cohorts), np.int64, len(cohorts))
    # Of two units one is nearly always the larger. As many as all the others is what a total has.
    several = np.bincount(codes, trials > 0)[codes] > 2
    dominant = rows[several & (2 * trials >= np.bincount(codes, trials)[codes])]
    names = first_few(map(show, ledger.ids(dominant[:3])), len(dominant), 3)
    ledger.warn(
        "dominant_unit",
        dominant,
        f"At least as many trials as all the other units together: {{rows}}, {names}. If that is a total, it "
        "is being ranked as a unit: leave it out with where=Column!=value.",
    )


def warn_of_doubtful_rows(ledger: Ledger, header_row: int) -> None:
    table, roles = ledger.table, ledger.roles
    ledger.warn(
        "short_rows",
        np.flatnonzero(ledger.live & table.short),
        "Read as ending in blanks, having fewer cells than the header: {rows}. Check that none is missing.",
    )
    if len(roles.id) > 1:
        ledger.warn(
            "incomplete_id",
            np.flatnonzero(ledger.live & np.any([table.columns[place].blank for place in roles.id], axis=0)),
            "Part of the id is blank: {rows}. If it is written only beside the first row of its group, fill "
            "it in on every row.",
        )
    live = np.flatnonzero(ledger.live)
    ends = np.union1d(live[:_ROWS_AT_EACH_END], live[-_ROWS_AT_EACH_END:])
    ledger.warn(
        "possible_total",
        ends[[_AVERAGE.fullmatch(name) is not None for name in ledger.ids(ends)]],
        "Kept as a unit although labelled like an average: {rows}. Leave it out with where=Column!=value.",
    )
    if len(table.header.rows) == 1:
        names = table.header.rows[0]
        # Columns that were asked for by names such as 1, 2 and 3 are grades, and no lost row.
        if all(looks_numeric(names[place]) for place in roles.counts) and not roles.by_name:
            message = (
                f"Row {header_row} was read as the header, although it has numbers where the counts are. If "
                "it is a unit, add a row of column names above it."
            )
            ledger.warnings.append({"code": "numeric_header", "message": message})
