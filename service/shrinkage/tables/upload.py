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
from shrinkage.tables.checks import (
    refuse_repeated_ids,
    require_units,
    warn_of_dominant_units,
    warn_of_doubtful_rows,
)
from shrinkage.tables.counts import enforce_trials, read_counts
from shrinkage.tables.decimals import settle_decimals
from shrinkage.tables.delimited import open_delimited
from shrinkage.tables.form import Form, read_form
from shrinkage.tables.header import SEARCHED_ROWS, find_header
from shrinkage.tables.ledger import Ledger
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
        require_units(ledger)
        units = group_students(ledger)
        successes = np.bincount(units.owners, succeeded[units.rows]).astype(np.float64)
        trials = np.bincount(units.owners).astype(np.float64)
    else:
        counts = read_counts(ledger, form.mapping.rate_scale, options.hide_below)
        skip_totals(ledger, counts, options.hide_below)
        require_units(ledger)
        rows = np.flatnonzero(ledger.live)
        units = Units(rows, np.arange(len(rows)), np.arange(len(rows)))
        successes, trials = counts.successes[rows], counts.trials[rows]
    warn_of_doubtful_rows(ledger, head.numbers[header.last])
    return _dataset(ledger, units, successes, trials, limits), options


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
        f"The sheet {show(sheet.source.sheet)} is empty. Add sheet=NAME for the one that holds the table; "
        f"the workbook has {first_few(map(show, names), len(names))}.",
    )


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
    ids = ledger.ids(rows)
    refuse_repeated_ids(ledger, rows, ids, cohorts)
    warn_of_dominant_units(ledger, rows, cohorts, trials)
    return Dataset(
        ids=ids,
        successes=successes.astype(np.int64),
        trials=trials.astype(np.int64),
        cohorts=cohorts,
        covariates={roles.names[place]: read_covariate(ledger, units, place) for place in roles.covariates},
        labels={roles.names[place]: read_label(ledger, units, place) for place in roles.labels},
        rows=ledger.table.numbers[rows].tolist(),
        skipped=ledger.skipped(),
        warnings=ledger.warnings,
    )
