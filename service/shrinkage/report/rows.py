"""The table's rows as markup, written a column at a time: a template would take ten times as long."""

from html import escape

import msgspec
from markupsafe import Markup

from shrinkage.report.columns import Column

# Every reader gets this many, with scripts or without, and on paper. A browser stalls on many more.
WRITTEN_ROWS = 5_000

# HTML lets the end tags of cells and rows be left out, which saves a third of the file.
_START_TAGS = {"unit": "\n<tr><th scope=row>", "number": "<td>", "risk": "<td>"}


def written_rows(columns: list[Column]) -> Markup:
    """The first rows, as the content of a <tbody>."""
    rows = min(len(columns[0].cells), WRITTEN_ROWS)
    tags = [_START_TAGS.get(column.kind, f"<td class={column.kind}>") for column in columns]
    pieces = [piece for tag in tags for piece in (tag, "")] * rows
    for place, column in enumerate(columns):
        # No cell holds a NUL, so one call can escape a whole column.
        cells = escape("\0".join(column.cells[:rows]), quote=False).split("\0")
        pieces[2 * place + 1 :: 2 * len(columns)] = cells
    return Markup("".join(pieces))


def further_rows(columns: list[Column]) -> Markup:
    """The other rows, for the script: JSON with a list for each column, safe inside a <script>."""
    further = msgspec.json.encode([column.cells[WRITTEN_ROWS:] for column in columns])
    return Markup(further.replace(b"<", b"\\u003c").decode())
