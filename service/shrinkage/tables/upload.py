"""From a multipart body to the units and options that it holds."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from shrinkage.analysis.dataset import Dataset
from shrinkage.core.arrays import FloatArray
from shrinkage.errors import InvalidInput
from shrinkage.limits import Limits
from shrinkage.schema.options import Options
from shrinkage.schema.upload import ColumnsResponse, FileColumn
from shrinkage.schema.validation import show
from shrinkage.tables.cells import first_few, text_of
from shrinkage.tables.counts import enforce_trials, read_counts
from shrinkage.tables.decimals import settle_decimals
from shrinkage.tables.delimited import open_delimited
from shrinkage.tables.form import Form, read_form
from shrinkage.tables.header import SEARCHED_ROWS, find_header
from shrinkage.tables.ledger import Ledger
from shrinkage.tables.numbers import looks_numeric
from shrinkage.tables.roles import assign_roles, named_columns
from shrinkage.tables.sheet import Batch, Sheet
from shrinkage.tables.students import group_students, read_outcomes
from shrinkage.tables.table import read_table
from shrinkage.tables.total_rows import skip_totals
from shrinkage.tables.units import Units, read_cohorts, read_covariate, read_label
from shrinkage.tables.workbook import is_workbook, open_workbook

_DEEPEST_HEADER = 1_000


def read_upload(body: bytes, content_type: str, limits: Limits) -> tuple[Dataset, Options]:
    form = read_form(body, content_type)
    with _opened(form, limits) as (sheet, head):
        if not head.rows:
            raise _nothing_to_read(sheet)
        header = find_header(head, named_columns(form), form.mapping.header_row)
        roles, options = assign_roles(form, header, sheet.source)
        table = read_table(sheet.source, header, head, sheet.batches, roles, limits)
    if not len(table):
        raise InvalidInput.at(
            "file", "The file has a header but no rows below it. Export it again with its data."
        )
    settle_decimals(table, roles, form.mapping.decimal)

    ledger = Ledger(table, roles)
    if roles.outcome:
        succeeded = read_outcomes(ledger, form.mapping)
        _require_units(ledger)
        units = group_students(ledger)
        successes = np.bincount(units.owners, succeeded[units.rows])
        trials = np.bincount(units.owners).astype(np.float64)
    else:
        counts = read_counts(ledger, form.mapping.rate_scale)
        skip_totals(ledger, counts, options.hide_below)
        _require_units(ledger)
        rows = np.flatnonzero(ledger.live)
        units = Units(rows, np.arange(len(rows)), np.arange(len(rows)))
        successes, trials = counts.successes[rows], counts.trials[rows]
    _warn_of_doubtful_rows(ledger, head.numbers[header.last])
    return _dataset(ledger, units, successes, trials, limits), options  # type: ignore[arg-type]


def list_columns(body: bytes, content_type: str, limits: Limits) -> dict[str, Any]:
    form = read_form(body, content_type)
    with _opened(form, limits) as (sheet, head):
        response = ColumnsResponse(
            sheets=sheet.source.sheets, sheet=sheet.source.sheet, header_row=None, columns=[]
        )
    if head.rows:
        header = find_header(head, row=form.mapping.header_row)
        filled = {
            place for row in head.rows[header.last :] for place, cell in enumerate(row) if text_of(cell)
        }
        response.header_row = head.numbers[header.first]
        response.columns = [
            FileColumn(name=name, reference=f"#{place + 1}")
            for place, name in enumerate(header.names)
            if name or place in filled
        ]
    elif not sheet.source.sheets:
        raise _nothing_to_read(sheet)
    return response.model_dump()


@contextmanager
def _opened(form: Form, limits: Limits) -> Iterator[tuple[Sheet, Batch]]:
    """The sheet, and its first rows, among which is the header."""
    if is_workbook(form.file):
        sheet = open_workbook(form.file, form.mapping.sheet, limits)
    else:
        sheet = open_delimited(form.file, form.mapping.encoding, limits)
    with closing(sheet.batches):
        head = Batch([], [])
        for numbers, rows in sheet.batches:
            head = Batch(head.numbers + numbers, head.rows + rows)
            if len(head.rows) >= SEARCHED_ROWS + min(form.mapping.header_row or 0, _DEEPEST_HEADER):
                break
        yield sheet, head


def _nothing_to_read(sheet: Sheet) -> InvalidInput:
    names = sheet.source.sheets
    if not names:
        return InvalidInput.at(
            "file", "The file is empty. Export it again, and check that it holds the table."
        )
    return InvalidInput.at(
        "sheet",
        f"The sheet {show(sheet.source.sheet)} is empty. Add sheet=NAME for the one that holds the table; the "
        f"workbook has {first_few(map(show, names), len(names))}.",
    )


def _require_units(ledger: Ledger) -> None:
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


def _warn_of_doubtful_rows(ledger: Ledger, header_row: int) -> None:
    ledger.warn(
        "short_rows",
        np.flatnonzero(ledger.live & ledger.table.short),
        "Read as ending in blanks, having fewer cells than the header: {rows}. Check that the file is whole.",
    )
    header = ledger.table.header.rows
    if len(header) == 1 and all(looks_numeric(header[0][place]) for place in ledger.roles.counts):
        message = (
            f"Row {header_row} was read as the header, although it has numbers where the counts are. If it is a "
            "unit, add a row of column names above it."
        )
        ledger.warnings.append({"code": "numeric_header", "message": message})


def _dataset(
    ledger: Ledger, units: Units, successes: FloatArray, trials: FloatArray, limits: Limits
) -> Dataset:
    roles, rows = ledger.roles, units.first_rows
    limits.enforce(
        "max_units",
        len(rows),
        what=f"The file has {len(rows):,} units",
        location="file",
        fix="Send each cohort in a request of its own, or keep fewer rows with where.",
    )
    enforce_trials(ledger, rows, trials, limits)
    cohorts = read_cohorts(ledger, units)
    _warn_of_dominant_units(ledger, units, cohorts, trials)
    return Dataset(
        ids=ledger.ids(rows),
        successes=successes.astype(np.int64),
        trials=trials.astype(np.int64),
        cohorts=cohorts,
        covariates={roles.names[place]: read_covariate(ledger, units, place) for place in roles.covariates},
        labels={roles.names[place]: read_label(ledger, units, place) for place in roles.labels},
        rows=ledger.table.numbers[rows].tolist(),
        skipped=ledger.skipped(),
        warnings=ledger.warnings,
    )


def _warn_of_dominant_units(
    ledger: Ledger, units: Units, cohorts: list[str | None], trials: FloatArray
) -> None:
    places = {cohort: place for place, cohort in enumerate(dict.fromkeys(cohorts))}
    codes = np.fromiter(map(places.__getitem__, cohorts), np.int64, len(cohorts))
    # Of two units one is nearly always the larger. As many as all the others is what a total has.
    several = np.bincount(codes, trials > 0)[codes] > 2
    rows = units.first_rows[several & (2 * trials >= np.bincount(codes, trials)[codes])]
    names = first_few(map(show, ledger.ids(rows[:3])), len(rows), 3)
    ledger.warn(
        "dominant_unit",
        rows,
        f"At least as many trials as all the other units together: {{rows}}, {names}. If that is a total, it "
        "is being ranked as a unit: leave it out with where=Column!=value.",
    )
