"""What can be computed, and the formats in which each result can be written."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from shrinkage.analysis.dataset import Dataset
from shrinkage.analysis.estimates import estimate
from shrinkage.analysis.results import Results
from shrinkage.analysis.stopwatch import Stopwatch
from shrinkage.limits import Limits
from shrinkage.operations.json_output import write_json
from shrinkage.schema.options import Options


@dataclass(frozen=True)
class Operation:
    analyse: Callable[[Dataset, Options, Limits, Stopwatch], Results]
    writers: Mapping[str, Callable[[Results], bytes]]


def write_csv(results: Results) -> bytes:
    from shrinkage.tables.csv_output import write_csv

    return write_csv(results)


def write_xlsx(results: Results) -> bytes:
    from shrinkage.tables.xlsx_output import write_xlsx

    return write_xlsx(results)


TABLE_WRITERS = {"json": write_json, "csv": write_csv, "xlsx": write_xlsx}

# Keyed by the path after /v1/. A plot is an analysis whose one writer is "svg".
OPERATIONS = {
    "estimates": Operation(estimate, TABLE_WRITERS),
}
