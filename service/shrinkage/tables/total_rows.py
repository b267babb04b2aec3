"""Skip a table's totals, and warn of the rows that may be totals but cannot be shown to be."""

import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from shrinkage.core.arrays import FloatArray, IntArray
from shrinkage.tables.categories import categories_of
from shrinkage.tables.counts import Counts
from shrinkage.tables.ledger import Ledger
from shrinkage.tables.table import Column
from shrinkage.tables.totals import Label, Lines, find_totals

_TOTALS = (
    "total", "totals", "totale", "totales", "totaal", "totalt", "gesamt", "insgesamt", "summe", "ergebnis",
    "razem", "toplam", "итого", "всего", "合计", "合計", "小计", "小計", "总计", "합계",
)  # fmt: skip
_HINTS = ("all", "overall", "sum", "combined", "whole", "entire", "national", "aggregate")
_WORD = rf"(?<![^\W_])(?:sub|grand|zwischen|teil|gesamt)?(?:{'|'.join(_TOTALS)})(?![^\W\d_])"
_PATTERNS = {
    Label.PLAIN: re.compile(rf"{_WORD}(?:[\W\d]*$|\d*\s*[(:,\u2013-]|\s+(?:for|of|all)\b)"),
    Label.WORD: re.compile(_WORD),
    Label.HINT: re.compile(rf"\b(?:{'|'.join(_HINTS)})\b"),
}
_ROUNDING = 5  # statistics offices round counts to the nearest 5, so that totals do not quite add up


def skip_totals(ledger: Ledger, counts: Counts, hide_below: int) -> None:
    labels = _labels(ledger)
    is_total = np.zeros(len(ledger.table), np.bool_)
    for rows, sections in _orders(ledger):
        is_total[find_totals(_lines(ledger, counts, labels, rows, sections, hide_below))] = True
    totals = ledger.skip(is_total, "It is a total of other rows.")
    ledger.warn("total_rows", totals, "Left out as the total of other rows: {rows}.")
    # Where totals are labelled as "Total Science" is, any other such row is in doubt.
    doubtful = Label.WORD if np.count_nonzero(labels[totals] == Label.WORD) > 1 else Label.PLAIN
    ledger.warn(
        "possible_total",
        np.flatnonzero(ledger.live & (labels >= doubtful)),
        "Kept as a unit although labelled like a total, because the counts are not the sum of the rows "
        "nearby: {rows}. Leave a total out with where=Column!=value.",
    )


def _orders(ledger: Ledger) -> Iterator[tuple[IntArray, IntArray]]:
    """Rows as a block may be adjacent: in the file, once filtered, and within a cohort.

    With each order comes a number for each row that changes wherever the table has a break.
    """
    paragraphs = np.cumsum(np.diff(ledger.table.numbers, prepend=0) > 1, dtype=np.int64)
    everything, kept = np.flatnonzero(ledger.in_table), np.flatnonzero(ledger.in_table & ledger.wanted)
    yield everything, paragraphs
    if len(kept) < len(everything):
        yield kept, paragraphs
    for column in ledger.roles.cohort:
        cohorts = categories_of(ledger.table.columns[column], kept).codes
        if np.count_nonzero(np.diff(cohorts)) >= np.count_nonzero(np.bincount(cohorts)):
            sections = np.zeros(len(ledger.table), np.int64)
            sections[kept] = cohorts
            yield kept[np.argsort(cohorts, kind="stable")], sections


def _lines(
    ledger: Ledger,
    counts: Counts,
    labels: NDArray[np.int8],
    rows: IntArray,
    sections: IntArray,
    hide_below: int,
) -> Lines:
    successes, trials = counts.successes[rows], counts.trials[rows]
    hidden = trials < hide_below
    rounding = np.full(len(rows), _ROUNDING / 2 if _seem_rounded(trials) else 0.0)
    exact_successes = not ledger.roles.rate and not _seem_rounded(successes[~hidden])
    if exact_successes:
        rounding[:] = 0
    places = np.arange(len(rows)) + np.cumsum(np.diff(sections[rows], prepend=0) != 0)
    return Lines(
        row=rows,
        successes=successes,
        trials=trials,
        slack=counts.slack[rows] + rounding,
        trial_slack=rounding,
        hidden=hidden,
        label=labels[rows],
        kept=ledger.wanted[rows],
        first=places,
        last=places,
        is_total=np.zeros(len(rows), np.bool_),
    )


def _seem_rounded(counts: FloatArray) -> bool:
    return not (counts[:50] % _ROUNDING > 0).any() and not (counts % _ROUNDING > 0).any()


def _labels(ledger: Ledger) -> NDArray[np.int8]:
    roles = ledger.roles
    labels = np.where(ledger.nameless, Label.PLAIN, Label.NONE).astype(np.int8)
    for place in {*roles.id, *roles.labels, *roles.covariates, *roles.cohort}:
        column = ledger.table.columns[place]
        by_cell = _cell_labels(column, blank_hints=place in (*roles.id, *roles.cohort))
        if by_cell.any():
            # What most rows say, such as Gender = Total, sets none of them apart.
            uses = np.bincount(column.codes[ledger.wanted], minlength=len(by_cell))
            by_cell[2 * uses > uses.sum() + 1] = Label.NONE
            labels = np.maximum(labels, by_cell[column.codes])
    return labels


def _cell_labels(column: Column, blank_hints: bool) -> NDArray[np.int8]:
    labels = np.zeros(len(column.cells), np.int8)
    everything = "\n".join([cell for cell in column.cells if isinstance(cell, str)]).lower()
    words = [word for word in (*_TOTALS, *_HINTS) if word in everything]
    if words:
        mentions = re.compile("|".join(words)).search
        for index, text in enumerate(map(str.lower, column.texts)):
            if mentions(text):
                labels[index] = next((label for label, p in _PATTERNS.items() if p.search(text[:200])), 0)
    if blank_hints:
        labels[column.codes[column.blank]] = Label.HINT
    return labels
