"""What calamine does not report of an XLSX cell, although it changes what the cell says.

A percentage is stored as a fraction, and an id shown as 007 may be stored as 7. A formula that a script
wrote has no value until a spreadsheet saves it, and would pass for a blank.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

from shrinkage.errors import TooLarge
from shrinkage.tables.sheet import MOST_SHEET_ROWS

PERCENT = 0  # any other display is the number of digits to pad to

_LONGEST_CELL = 2**14  # bytes of XML, with a formula
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_NO_VALUE = re.compile(rb"(?:</f>|<f\s[^<>]*/>)(?:<v ?/>|<v></v>)?</c>")
_POSITION = re.compile(rb"""\sr=["']([A-Z]{1,3})(\d{1,9})""")


class SheetXml:
    def __init__(self, archive: ZipFile, sheet: str) -> None:
        self._archive = archive
        self._path = self._find(sheet)
        self.displays = self._read_displays()
        self.has_merged_cells = False  # calamine would parse the sheet a second time to find out
        self.uncalculated: dict[int, list[int]] = defaultdict(list)  # the columns in each row
        rows = 0
        for piece in self._pieces():
            rows += piece.count(b"</row>")
            if rows > MOST_SHEET_ROWS:  # calamine would take many seconds to load them first
                raise TooLarge.at(
                    "file",
                    f"The sheet is past a workbook's limit of {MOST_SHEET_ROWS:,} rows. Save it as CSV.",
                )
            self.has_merged_cells |= b"mergeCell" in piece
            if b"</f>" in piece:
                self._find_uncalculated(piece)

    def _find_uncalculated(self, piece: bytes) -> None:
        for formula in _NO_VALUE.finditer(piece):
            start = piece.rfind(b"<c ", max(formula.start() - _LONGEST_CELL, 0), formula.start())
            tag = piece[start : piece.find(b">", start)]
            if start >= 0 and b'"str"' not in tag and (position := _position(tag)):  # "" is a value
                self.uncalculated[position[0]].append(position[1])

    def formatted_cells(self) -> Iterator[tuple[int, int, int]]:
        """Row, column (both from 0) and display of each cell in one of the formats, in reading order."""
        if not self.displays:
            return
        pattern = re.compile(rb"""<(?:\w+:)?c(\s[^<>]*?\bs=["'](%b)["'][^<>]*)""" % b"|".join(self.displays))
        for piece in self._pieces():
            for attributes, style in pattern.findall(piece):
                if position := _position(attributes):
                    yield *position, self.displays[style]

    def _pieces(self) -> Iterator[bytes]:
        """The sheet's XML, cut between cells."""
        rest = b""
        with self._archive.open(self._path) as part:
            while block := part.read(2**18):
                block = rest + block
                cut = max(block.rfind(b"c>") + 2, len(block) - _LONGEST_CELL)
                yield block[:cut]
                rest = block[cut:]
        yield rest

    def _parse(self, path: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(path))

    def _find(self, sheet: str) -> str:
        entry = next(
            e for e in self._parse("xl/workbook.xml").iterfind(".//{*}sheet") if e.get("name") == sheet
        )
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        target = next(
            e.attrib["Target"] for e in self._parse("xl/_rels/workbook.xml.rels") if e.get("Id") == link
        )
        return "xl/" + target.removeprefix("/").removeprefix("xl/")

    def _read_displays(self) -> dict[bytes, int]:
        if "xl/styles.xml" not in self._archive.namelist():
            return {}
        styles = self._parse("xl/styles.xml")
        custom = {
            e.get("numFmtId", ""): e.get("formatCode", "") for e in styles.iterfind("{*}numFmts/{*}numFmt")
        }
        codes = _BUILT_IN | custom
        displays = {}
        for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
            code = codes.get(style.get("numFmtId", ""), "").partition(";")[0]
            if "%" in _LITERALS.sub("", code):
                displays[b"%d" % index] = PERCENT
            elif re.fullmatch("0{2,30}", code):
                displays[b"%d" % index] = len(code)
        return displays


def _position(attributes: bytes) -> tuple[int, int] | None:
    found = _POSITION.search(attributes)
    if not found:
        return None
    column = 0
    for letter in found[1]:
        column = 26 * column + letter - 64
    return int(found[2]) - 1, column - 1


def as_shown(value: float, display: int) -> str | float:
    if display == PERCENT:
        return f"{100 * value:.15g}%"
    return f"{value:0{display}.0f}" if value.is_integer() else value
