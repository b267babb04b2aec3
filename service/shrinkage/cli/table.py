"""Estimates as a table for a terminal."""

import re
import unicodedata
from collections import defaultdict
from typing import Any

from shrinkage.schema.notes import Notice, SkippedRow

Unit = dict[str, Any]

_SKIPPED_SHOWN = 20
_RARE = 0.02
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """An id may hold a line break, or an escape sequence that a terminal would obey."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def format_table(response: dict[str, Any]) -> str:
    """One table for each cohort, with its units in the file's order."""
    cohorts: dict[str | None, list[Unit]] = defaultdict(list)
    for unit in response["units"]:
        cohorts[unit["cohort"]].append(unit)
    return "\n".join(
        ("" if cohort is None else f"Cohort {printable(cohort)}\n") + _table(units, response["level"])
        for cohort, units in cohorts.items()
    )


def format_notes(skipped: list[SkippedRow], warnings: list[Notice]) -> str:
    lines = [
        f"Skipped row {row['row']}{f' ({name})' if (name := row['id']) else ''}: {row['reason']}"
        for row in skipped[:_SKIPPED_SHOWN]
    ]
    if len(skipped) > _SKIPPED_SHOWN:
        lines.append(f"Skipped {len(skipped) - _SKIPPED_SHOWN:,} more rows. --output lists them all.")
    lines += [f"Warning: {warning['message']}" for warning in warnings]
    return "".join(f"{printable(line)}\n" for line in lines)


def _table(units: list[Unit], level: float) -> str:
    rates = [unit["raw_rate"] for unit in units if unit["raw_rate"] is not None]
    rate = "{:.3%}" if sum(rates) < _RARE * len(rates) else "{:.1%}"

    def cells(form: str, *fields: str) -> list[str]:
        values = zip(*([unit.get(field) for unit in units] for field in fields), strict=True)
        return ["" if row[0] is None else form.format(*row) for row in values]

    texts = {"id": cells("{}", "id")}
    numbers = {
        "successes": cells("{}", "successes"),
        "trials": cells("{}", "trials"),
        "raw rate": cells(rate, "raw_rate"),
        "estimate": cells(rate, "estimate"),
        f"{100 * level:g}% interval": cells(f"{rate} to {rate}", "lower", "upper"),
        "weight": cells("{:.2f}", "shrinkage_weight"),
        "rank": cells("{}", "rank"),
        "rank interval": cells("{} to {}", "rank_lower", "rank_upper"),
        "P(worse)": cells("{:.0%}", "prob_worse_than_threshold"),
    }
    remarks = {"flag": list(map(_flag, units)), "explanation": cells("{}", "explanation")}
    columns = [
        *(_to_the_left([name, *column]) for name, column in texts.items()),
        *(_to_the_right([name, *column]) for name, column in numbers.items() if any(column)),
        *(_to_the_left([name, *column]) for name, column in remarks.items() if any(column)),
    ]
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _flag(unit: Unit) -> str:
    if not unit["flagged"]:
        return ""
    return "flagged (uncertain)" if unit["interval_crosses_threshold"] else "flagged"


def _to_the_right(column: list[str]) -> list[str]:
    width = max(map(len, column))
    return [text.rjust(width) for text in column]


def _to_the_left(column: list[str]) -> list[str]:
    texts = list(map(printable, column))
    widths = [len(text) if text.isascii() else sum(map(_cells_taken, text)) for text in texts]
    widest = min(max(widths), 60)
    return [text + " " * (widest - width) for text, width in zip(texts, widths, strict=True)]


def _cells_taken(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
