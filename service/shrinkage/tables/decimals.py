"""What 1.234 and 1,234 mean in this file."""

from typing import Literal

import numpy as np

from shrinkage.tables.numbers import Kind, Reading
from shrinkage.tables.roles import Roles
from shrinkage.tables.table import Table

ASK = "could have a decimal mark or a thousands separator. Add decimal=point or decimal=comma."


def settle_decimals(table: Table, roles: Roles, stated: Literal["point", "comma"] | None) -> None:
    """Give each ambiguous cell its value where the form, its column or the file shows the decimal mark."""
    counts = [*roles.successes, *roles.failures, *roles.trials]
    measures = [column for column in roles.covariates if column not in roles.categories]
    readings = {column: table.columns[column].numbers for column in (*counts, *roles.rate, *measures)}
    numeric = [r for r in readings.values() if 2 * np.count_nonzero(r.kinds == Kind.TEXT) < len(r.kinds)]
    in_file = set().union(*(reading.marks for reading in numeric))
    by_separator = {"."} if table.source.separator == "," else set()
    for column, reading in readings.items():
        if column in roles.rate:
            for index, values in reading.either.items():
                reading.settle(index, min(values.values(), key=abs))  # no rate is in the thousands
            continue
        marks = {{"point": ".", "comma": ","}[stated]} if stated else reading.marks or in_file or by_separator
        if not marks and column in counts:
            marks = _mark_that_makes_counts_whole(reading, table.source.separator)
        if len(marks) == 1:
            for index, values in reading.either.items():
                reading.settle(index, values[min(marks)])


def _mark_that_makes_counts_whole(reading: Reading, separator: str | None) -> set[str]:
    """1,059 students are not 1.059. But 14.000 may be 14, unless other counts are written without decimals."""
    marks = {max(values, key=lambda mark: abs(values[mark])) for values in reading.either.values()}
    all_end_in_zeros = all(min(values.values(), key=abs).is_integer() for values in reading.either.values())
    if all_end_in_zeros and not (reading.kinds == Kind.NUMBER).any():
        return set()
    # Thousands points go with semicolons. Elsewhere 1.059 is as likely a weighted count.
    return marks if marks == {"."} or separator == ";" else set()
