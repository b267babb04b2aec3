"""Successes and trials from a table with one row for each student."""

from itertools import combinations

import numpy as np

from shrinkage.core.arrays import BoolArray, IntArray
from shrinkage.errors import InvalidInput
from shrinkage.schema.upload import ColumnMapping, split_list
from shrinkage.schema.validation import show
from shrinkage.tables.categories import categories_of
from shrinkage.tables.cells import match_key
from shrinkage.tables.ledger import Ledger
from shrinkage.tables.units import Units

_LISTS = ("success_values", "failure_values", "ignore_values")


def read_outcomes(ledger: Ledger, mapping: ColumnMapping) -> BoolArray:
    """Which rows are successes. The rows that are neither successes nor failures are skipped."""
    place = ledger.roles.outcome[0]
    column = ledger.table.columns[place]
    keys = _listed_values(mapping, set(map(match_key, column.texts)))
    succeeded, failed, ignored = (column.matches(keys[field]) for field in _LISTS)
    listed = succeeded | failed | ignored
    ledger.sift(listed)

    unlisted = np.flatnonzero(ledger.live & ~listed & ~column.blank)
    if unlisted.size or not mapping.success_values:
        fix = "Put each value in success_values, failure_values or ignore_values."
        found = f"The column {show(column.name)} holds {column.tally(ledger.live)}."
        if not unlisted.size:
            raise InvalidInput.at("success_values", f"The field success_values is missing. {found} {fix}")
        faults = ledger.table.refusal(unlisted, place, lambda cell: f"{cell} is in none of the lists.").faults
        raise InvalidInput(
            f"{faults[0].message} {found} In no list: {column.tally(ledger.live & ~listed)}. {fix}", faults
        )
    blank = ledger.skip(column.blank, "Its outcome is blank.")
    ledger.warn("blank_outcomes", blank, "Left out because the outcome is blank: {rows}.")
    ledger.skip_by_cell(ignored, place, lambda text: f"Its outcome, {show(text)}, is among ignore_values.")
    return succeeded


def group_students(ledger: Ledger) -> Units:
    """One unit for each id in each cohort, in the order of their first rows."""
    rows = np.flatnonzero(ledger.live)
    keys = np.zeros(len(rows), np.int64)
    for place in (*ledger.roles.cohort, *ledger.roles.id):
        categories = categories_of(ledger.table.columns[place], rows)
        keys = _renumbered(keys * len(categories.names) + categories.codes)
    first = np.full(keys.max() + 1, len(rows))
    np.minimum.at(first, keys, np.arange(len(rows)))
    order = np.argsort(first)
    units = Units(rows, np.argsort(order)[keys], first[order])
    for place in ledger.roles.id:
        spellings = np.unique(np.array(ledger.table.columns[place].texts, object), return_inverse=True)[1]
        ledger.warn(
            "ids_merged",
            rows[units.differing(spellings[ledger.table.columns[place].codes[rows]])],
            "Counted with the unit whose id differs only in letter case or spacing: {rows}.",
        )
    return units


def _renumbered(keys: IntArray) -> IntArray:
    """The same groups, with numbers from 0 and no gaps."""
    if keys.max() > 4 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    return np.take(np.cumsum(np.bincount(keys) > 0, dtype=np.int64) - 1, keys)


def _listed_values(mapping: ColumnMapping, present: set[str]) -> dict[str, set[str]]:
    """A value that holds a comma, such as "Pass, with merit", is one value if the column has it."""
    keys = {
        field: {
            match_key(value)
            for text in getattr(mapping, field)
            for value in ([text] if match_key(text) in present else split_list([text]))
        }
        for field in _LISTS
    }
    for one, other in combinations(_LISTS, 2):
        if both := keys[one] & keys[other]:
            raise InvalidInput.at(
                other, f"The value {show(min(both))} is in both {one} and {other}. Keep it in one."
            )
    return keys
