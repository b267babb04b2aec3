"""Tooltips, and how many of them a plot has room for."""

from math import ceil, log10

import numpy as np

from shrinkage.analysis.results import Results
from shrinkage.core.arrays import FloatArray, IntArray
from shrinkage.report.plots.svg import escape

_MOST_BYTES = 1_900_000
_FRAME_BYTES = 6_000  # axes, limits and labels
_LONGEST_NAME = 120


def bytes_per_unit(units: int, frames: int) -> float:
    """What each unit may add to the plot, for it to stay under 2 MB."""
    return (_MOST_BYTES - frames * _FRAME_BYTES) / max(units, 1)


def names_within(results: Results, units: IntArray, allowance: float, mark_bytes: int) -> list[str]:
    """The escaped ids of as many of `units`, from the first, as fit in `allowance` with their marks."""
    ids = results.dataset.ids
    wanted = (ids[unit] for unit in units[: int(allowance / mark_bytes)].tolist())
    names = [escape(name if len(name) <= _LONGEST_NAME else name[:_LONGEST_NAME] + "…") for name in wanted]
    spent = np.cumsum([mark_bytes + len(name.encode()) for name in names])
    return names[: np.searchsorted(spent, allowance, side="right")]


def evenly(units: IntArray) -> IntArray:
    """`units` in an order whose every start is spread evenly through them."""
    return units[np.argsort(np.arange(len(units)) * 0.6180339887498949 % 1)]


def percents(*columns: FloatArray) -> list[list[str]]:
    """Rates as text, with more decimals where all are close to 0 or 100%."""
    reach = max(float(np.minimum(column, 1 - column).max(initial=0)) for column in columns)
    pattern = f"%.{min(8, max(1, ceil(-log10(reach)))) if reach else 1}f%%"
    return [[pattern % value for value in (100 * column).tolist()] for column in columns]


def counts(results: Results, units: IntArray) -> list[str]:
    """Such as "6 of 10"."""
    successes, trials = (
        results.units.numbers(name)[units].astype(np.int64).tolist() for name in ("successes", "trials")
    )
    return [f"{part:,} of {whole:,}" for part, whole in zip(successes, trials, strict=True)]
