"""What became of each row: filtered out, skipped for a reason, or still on its way to being a unit."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

import numpy as np

from shrinkage.core.arrays import BoolArray, IntArray
from shrinkage.errors import Fault, InvalidInput
from shrinkage.schema.notes import Notice, SkippedRow
from shrinkage.schema.validation import show
from shrinkage.tables.cells import first_few, fold, match_key
from shrinkage.tables.roles import Roles
from shrinkage.tables.table import Table

_MOST_NOTES = 200
_SURELY_A_NOTE = re.compile(r"(?:notes?|sources?|footnotes?|key) ?:|# ", re.IGNORECASE)
_LIKE_A_NOTE = re.compile(
    r"[*`\u00a9\u2020]|\(?\d{1,2}[.)] |.*:$|(?:\S+ +){6}"
    r"|(?:notes?|source|generated|exported|printed|created|page|end of)\b",
    re.IGNORECASE,
)


class Ledger:
    def __init__(self, table: Table, roles: Roles) -> None:
        self.table, self.roles = table, roles
        self.live = np.ones(len(table), np.bool_)
        self.in_table = self.live.copy()  # neither a note nor the header again, whatever the filter says
        self.wanted = self.live.copy()  # passes the filter
        self.warnings: list[Notice] = []
        self._reasons: dict[int, str] = {}

    def ids(self, rows: IntArray) -> list[str]:
        parts = [self.table.columns[column].texts_at(rows) for column in self.roles.id]
        if len(parts) == 1:
            return parts[0]
        return [" ".join(filter(None, texts)) for texts in zip(*parts, strict=True)]

    @cached_property
    def nameless(self) -> BoolArray:
        return np.all([self.table.columns[column].blank for column in self.roles.id], axis=0)

    def skip(self, mask: BoolArray, reason: str | Callable[[int], str]) -> IntArray:
        """Skip those of the rows that are still live, and return them."""
        rows = np.flatnonzero(mask & self.live)
        self.live[rows] = False
        self._reasons |= {row: reason if isinstance(reason, str) else reason(row) for row in rows.tolist()}
        return rows

    def warn(self, code: str, rows: IntArray, message: str) -> None:
        """`{rows}` in the message becomes "row 4" or "3 rows (4, 9, 12)". No rows, no warning."""
        if rows.size:
            numbers = first_few(map(str, self.table.numbers[rows[:8]]), rows.size, 8)
            phrase = f"row {numbers}" if rows.size == 1 else f"{rows.size:,} rows ({numbers})"
            self.warnings.append({"code": code, "message": message.replace("{rows}", phrase, 1)})

    def refuse(self, mask: BoolArray, column: int, explain: Callable[[str], str]) -> None:
        """Raise if any of the rows is still live."""
        rows = np.flatnonzero(mask & self.live)
        if rows.size:
            raise self.table.refusal(rows, column, explain)

    def skipped(self) -> list[SkippedRow]:
        rows = np.array(sorted(self._reasons), np.int64)
        return [
            {"row": number, "id": name or None, "reason": self._reasons[row]}
            for row, number, name in zip(
                rows.tolist(), self.table.numbers[rows].tolist(), self.ids(rows), strict=True
            )
        ]

    def sift(self, holds_data: BoolArray) -> None:
        """Set aside all that is not a row of the table, and what the filter leaves out."""
        notes = self._notes(holds_data)
        repeats = self._repeated_headers()
        self.in_table &= ~repeats
        self.in_table[notes] = False
        self._refuse_overlong()
        self._filter()
        for row in notes:
            cells = [column for column, cells in self.table.columns.items() if cells.text(row)]
            if len(cells) < 2:  # a footnote holds no data, and needs no account
                self.live[row] = False
        self.skip(repeats, "It repeats the header.")
        self.skip(~self.in_table, "It is a note below the table.")

    def _notes(self, holds_data: BoolArray) -> list[int]:
        """The rows at the foot from the first that reads like a note, or follows a gap with no counts."""
        table, first = self.table, len(self.table)
        for row in range(len(table) - 1, max(len(table) - _MOST_NOTES, 0), -1):
            texts = [text for column in table.columns.values() if (text := column.text(row))]
            if holds_data[row] and not any(map(_SURELY_A_NOTE.match, texts[:1])):
                break
            after_gap = table.numbers[row] - table.numbers[row - 1] > 1
            no_counts = not any(table.columns[column].text(row) for column in self.roles.counts)
            prose = any(_LIKE_A_NOTE.match(text) or _SURELY_A_NOTE.match(text) for text in texts)
            if not texts or prose or (after_gap and no_counts):
                first = row
        return list(range(first, len(table)))

    def _repeated_headers(self) -> BoolArray:
        repeats = np.zeros(len(self.table), np.bool_)
        for texts in self.table.header.rows:
            same = np.full(len(self.table), any(texts[column] for column in self.roles.counts))
            for column in (*self.roles.counts, *self.roles.id):
                if same.any() and texts[column]:
                    same &= self.table.columns[column].matches({match_key(texts[column])}, among=same)
            repeats |= same
        return repeats

    def _refuse_overlong(self) -> None:
        numbers = self.table.numbers[self.table.overlong & self.in_table]
        if numbers.size:
            why = (
                f"has more cells than the header, so its values may be in the wrong columns. A value that "
                f"holds {self.table.source.separator!r} must be in quotation marks; a column needs a header."
            )
            raise InvalidInput.of((Fault(f"row {n}", f"Row {n} {why}") for n in numbers), total=numbers.size)

    def _filter(self) -> None:
        values: dict[tuple[int, bool], list[str]] = defaultdict(list)
        for column, equal, value in self.roles.where:
            values[column, equal].append(value)
        for (place, equal), wanted in values.items():
            column = self.table.columns[place]
            present = set(map(match_key, column.texts))
            absent = [show(value) for value in wanted if match_key(value) not in present]
            if absent:
                message = (
                    f"No row has {first_few(absent, len(absent))} in the column {show(column.name)}, so that "
                    f"filter finds nothing. The column holds {column.tally(self.in_table, fold(wanted[0]))}."
                )
                if equal and len(absent) == len(wanted):
                    raise InvalidInput.at("where", message)
                self.warnings.append({"code": "unused_filter", "message": message})
            self.wanted &= column.matches(set(map(match_key, wanted))) == equal
        self.live &= self.wanted
        if values and not (self.live & self.in_table).any():
            raise InvalidInput.at("where", "No row passes all of the filters in where. Remove or loosen one.")
