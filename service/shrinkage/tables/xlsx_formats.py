"""The two number formats that change what an XLSX cell says, which calamine does not report.

A percentage is stored as a fraction, and an id shown as 007 may be stored as 7.
"""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

PERCENT = 0  # any other display is the number of digits to pad to

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_POSITION = re.compile(rb"""\sr=["']([A-Z]+)(\d+)""")


class SheetXml:
    def __init__(self, archive: ZipFile, sheet: str) -> None:
        self._archive = archive
        self._path = self._find(sheet)
        self.displays = self._read_displays()

    def has_merged_cells(self) -> bool:
        """Calamine parses the sheet a second time to find them."""
        return any(b"mergeCell" in piece for piece in self._pieces())

    def formatted_cells(self) -> Iterator[tuple[int, int, int]]:
        """Row, column (both from 0) and display of each cell in one of the formats, in reading order."""
        if not self.displays:
            return
        pattern = re.compile(rb"""<(?:\w+:)?c(\s[^<>]*?\bs=["'](%b)["'][^<>]*)""" % b"|".join(self.displays))
        for piece in self._pieces():
            for attributes, style in pattern.findall(piece):
                if position := _POSITION.search(attributes):
                    column = 0
                    for letter in position[1]:
                        column = 26 * column + letter - 64
                    yield int(position[2]) - 1, column - 1, self.displays[style]

    def _pieces(self) -> Iterator[bytes]:
        """The sheet's XML, cut between tags."""
        rest = b""
        with self._archive.open(self._path) as part:
            while block := part.read(2**18):
                whole, bracket, started = block.rpartition(b"<")
                yield rest + whole
                rest = bracket + started[:1000]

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


def as_shown(value: float, display: int) -> str | float:
    if display == PERCENT:
        return f"{100 * value:.15g}%"
    return f"{value:0{display}.0f}" if value.is_integer() else value
