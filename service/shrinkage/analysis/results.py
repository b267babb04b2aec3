"""Results as columns, from which every output format is written."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shrinkage.analysis.dataset import Dataset
from shrinkage.core.arrays import BoolArray, FloatArray
from shrinkage.schema.notes import Notice
from shrinkage.schema.options import Options

WHOLE_FIELDS = frozenset({"successes", "trials", "rank", "ranked_among", "rank_lower", "rank_upper"})
YES_NO_FIELDS = frozenset({"flagged", "interval_crosses_threshold"})


@dataclass(frozen=True)
class UnitTable:
    """One column per unit field, in the response's order, with units in the request's order.

    Numbers, whole numbers and yes/no fields are float arrays in which NaN stands for null; the rest
    are lists. Labels stay in the dataset.
    """

    columns: dict[str, FloatArray | list[Any]]

    def numbers(self, name: str) -> FloatArray:
        return np.asarray(self.columns[name], dtype=np.float64)

    def values(self, name: str, rows: slice = slice(None)) -> list[Any]:
        """A column as plain Python values, with None for null."""
        column = self.columns[name][rows]
        if isinstance(column, list):
            return column
        missing = np.isnan(column)
        kind = np.int64 if name in WHOLE_FIELDS else np.bool_ if name in YES_NO_FIELDS else np.float64
        if not missing.any():
            return column.astype(kind, copy=False).tolist()  # type: ignore[no-any-return]
        boxed = np.where(missing, 0, column).astype(kind).astype(object)
        boxed[missing] = None
        return boxed.tolist()  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Results:
    """What an analysis found. `fits` are ready to serialise, one per cohort.

    A `hidden` unit is null in every column but id, cohort, trials and expected_rate. Writers take counts
    from `units`, never from `dataset`, which is here for its labels, covariates and skipped rows.
    `warnings` include the dataset's. `options` hold the method and groups that a stored model supplied.
    """

    dataset: Dataset
    options: Options
    units: UnitTable
    hidden: BoolArray
    fits: list[dict[str, Any]]
    warnings: list[Notice]


def own_counts(dataset: Dataset, hidden: BoolArray) -> dict[str, FloatArray]:
    """What each unit itself produced, as far as it may be shown."""
    successes, trials = np.where(hidden, np.nan, dataset.successes), dataset.trials.astype(np.float64)
    return {
        "successes": successes,
        "trials": trials,
        "raw_rate": successes / np.where(trials, trials, np.nan),
    }
