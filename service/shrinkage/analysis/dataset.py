"""A request's units as columns, the same whether they came as JSON or in a file."""

from dataclasses import dataclass, field

from shrinkage.core.arrays import IntArray
from shrinkage.schema.notes import Notice, SkippedRow

CovariateValue = float | int | str | bool | None


@dataclass(frozen=True)
class Dataset:
    """Every column has one entry per unit, in the request's order; None is a missing value.

    Readers promise whole counts with 0 <= successes <= trials, and finite numbers. Covariates keep the
    order in which they were named. `rows` holds the spreadsheet row of each unit of an upload.
    """

    ids: list[str]
    successes: IntArray
    trials: IntArray
    cohorts: list[str | None]
    covariates: dict[str, list[CovariateValue]] = field(default_factory=dict)
    labels: dict[str, list[str | None]] = field(default_factory=dict)
    rows: list[int] | None = None
    skipped: list[SkippedRow] = field(default_factory=list)
    warnings: list[Notice] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.ids)

    def location(self, index: int, name: str) -> str:
        """Where the caller finds a unit's field, such as "trials" or "covariates.mode"."""
        if self.rows is None:
            return f"units[{index}].{name}"
        return f"row {self.rows[index]}, {name.removeprefix('covariates.')}"
