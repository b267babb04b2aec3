"""What the report's table shows: its columns, as plain text in the request's order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shrinkage.analysis.funnel import FunnelResults
from shrinkage.analysis.results import Results
from shrinkage.report.display import chances, counts, percentages, setting
from shrinkage.report.flags import split_flags
from shrinkage.report.plots.svg import visible

_ZONES = {
    None: "",
    "within": "Usual",
    "worse": "Worse",
    "better": "Better",
    "much_worse": "Much worse",
    "much_better": "Much better",
}
_NOTES = ("", "Hidden", "No trials", "No estimate", "Flag: clear", "Flag: look")


@dataclass(frozen=True)
class Column:
    """`kind` decides how cells look and sort. A column with `menu` can be filtered by its values."""

    heading: str
    cells: list[str]
    kind: Literal["unit", "text", "number", "estimate", "word", "note"] = "number"
    menu: bool = False


def table_columns(funnel: FunnelResults, decimals: int) -> list[Column]:
    """Those with nothing to show are left out."""
    results = funnel.estimates
    columns = [
        *_names(results),
        *_rates(results, decimals),
        _ranks(results),
        _risk(results),
        Column(
            "Among peers", [_ZONES[zone] for zone in funnel.units.values("zone_peers")], "word", menu=True
        ),
        _notes(results),
    ]
    if "explanation" in results.units.columns:
        columns.append(Column("Explanation", _texts(results.units.values("explanation")), "text"))
    return [column for column in columns if column.kind == "unit" or any(column.cells)]


def _names(results: Results) -> Iterator[Column]:
    dataset, within = results.dataset, results.options.rank_within
    yield Column("Unit", _texts(dataset.ids), "unit")
    yield Column("Cohort", _texts(dataset.cohorts), "text", menu=True)
    parts_of_id = _labels_that_spell_the_id(dataset.ids, dataset.labels)
    for name, labels in dataset.labels.items():
        if name == within or name not in parts_of_id:
            yield Column(name, _texts(labels), "text", menu=name == within)
    if within in dataset.covariates and within not in dataset.labels:
        shown = zip(dataset.covariates[within], results.hidden.tolist(), strict=True)
        values = [None if hidden or value is None else str(value) for value, hidden in shown]
        yield Column(within, _texts(values), "text", menu=True)


def _labels_that_spell_the_id(ids: list[str], labels: dict[str, list[str | None]]) -> list[str]:
    """An id of several columns brings them as its first labels, and the table need not say it twice."""
    names = list(labels)
    for end in range(2, len(names) + 1):
        parts = zip(*(labels[name] for name in names[:end]), strict=True)
        if all(" ".join(filter(None, words)) == whole for words, whole in zip(parts, ids, strict=True)):
            return names[:end]
    return []


def _rates(results: Results, decimals: int) -> Iterator[Column]:
    numbers, options = results.units.numbers, results.options
    yield Column("Successes" if options.higher_is_better else "Events", counts(numbers("successes")))
    yield Column("Trials", counts(numbers("trials")))
    yield Column("Expected rate", percentages(numbers("expected_rate"), decimals))
    yield Column("Raw rate", percentages(numbers("raw_rate"), decimals))
    yield Column("Estimate", percentages(numbers("estimate"), decimals), "estimate")
    ends = zip(
        percentages(numbers("lower"), decimals, ""), percentages(numbers("upper"), decimals), strict=True
    )
    yield Column(
        f"{setting(options.level)} interval", [low and f"{low}\N{EN DASH}{high}" for low, high in ends]
    )
    yield Column("Borrowed", percentages(numbers("shrinkage_weight"), 0))


def _ranks(results: Results) -> Column:
    """A rank and its interval share a cell, so that no layout or copy can part them."""
    ranks = (
        counts(results.units.numbers(name)) for name in ("rank", "rank_lower", "rank_upper", "ranked_among")
    )
    return Column(
        "Rank (could\N{NO-BREAK SPACE}be)",
        [
            rank and f"{rank} ({best}\N{EN DASH}{worst}) of {field}"
            for rank, best, worst, field in zip(*ranks, strict=True)
        ],
    )


def _risk(results: Results) -> Column:
    options, numbers = results.options, results.units.numbers
    if options.threshold is None:
        return Column("Risk of being among the worst", chances(numbers("prob_bottom")))
    side = "below" if options.higher_is_better else "above"
    return Column(
        f"Risk of being {side} {setting(options.threshold)}", chances(numbers("prob_worse_than_threshold"))
    )


def _notes(results: Results) -> Column:
    numbers = results.units.numbers
    cases = [
        results.hidden,
        numbers("trials") == 0,
        np.isnan(numbers("estimate")),
        *split_flags(results.units),
    ]
    notes = np.select(cases, range(1, len(_NOTES)))
    return Column("Note", list(map(_NOTES.__getitem__, notes.tolist())), "note", menu=True)


def _texts(values: Sequence[str | None]) -> list[str]:
    texts = [value or "" for value in values]
    return texts if "".join(texts).isprintable() else list(map(visible, texts))
