"""The service against itself: a table with a row for each case and a column for each set of data."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks.speed.markdown import duration, table
from benchmarks.speed.targets import Target, verdict


@dataclass(frozen=True)
class Case:
    """`run` returns its milliseconds. They are divided by those of the case named `against`."""

    name: str
    run: Callable[[], float]
    against: str | None = None
    target: Target | None = None


def grid(bench, datasets, cases_of):
    cells, ratios, latest = {}, {}, {}
    for data in datasets:
        cases = list(cases_of(data))
        times = bench.race({case.name: case.run for case in cases})
        for case in cases:
            cell = duration(times[case.name])
            if case.against:
                what = f"{case.name} against {case.against}, {data.name}"
                ratio = bench.score.judge(what, times[case.name] / times[case.against], case.target)
                ratios.setdefault(case.name, []).append(ratio)
                cell += f", {ratio}"
            cells.setdefault(case.name, {})[data.name] = cell
            latest[case.name] = case
    rows = []
    for name, case in latest.items():
        judged = {"Target": case.target, "Result": verdict(*ratios[name])} if case.target else {}
        rows.append({"What": name, "Against": case.against, **cells[name], **judged})
    table(rows)
