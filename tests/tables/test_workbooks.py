"""XLSX, XLS and ODS. sections.xls and sections.ods are SECTIONS, saved by LibreOffice."""

import datetime
import io
import struct
import sys
import zipfile
from pathlib import Path

import pytest

from shrinkage.errors import TooLarge
from shrinkage.limits import Limits
from tests.tables.support import as_xlsx, counts, read, refusal, response, skipped

HERE = Path(__file__).parent
NAMES = ["id", "successes", "trials"]
SESSION = datetime.date(2026, 11, 3)
SECTIONS = [
    ["Results by section"],
    [],
    [None, *NAMES, "session", "mark"],
    [None, "007", 6, 10, SESSION, 61.5],
    [None, 101, "1,059", 1200, SESSION, 70],
    [None, "Génie", "x", 4, SESSION, 55],
    [None, "Total", 1067, 1214],
    [],
    ["x = suppressed"],
]
SHEET = "xl/worksheets/sheet1.xml"


def saved_as(extension):
    return as_xlsx(SECTIONS) if extension == "xlsx" else (HERE / f"sections.{extension}").read_bytes()


def with_inserted(file, part, before, extra):
    repacked = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(file)) as old,
        zipfile.ZipFile(repacked, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(before, extra + before if name == part else before))
    return repacked.getvalue()


@pytest.mark.parametrize("extension", ["xlsx", "xls", "ods"])
def test_every_format_gives_the_same_units(extension):
    dataset = read(saved_as(extension), id="#2", cohort="session", covariates="mark")
    assert counts(dataset) == [("007", 6, 10), ("101", 1059, 1200)]
    assert (dataset.cohorts, dataset.covariates) == (["2026-11-03"] * 2, {"mark": [61.5, 70]})
    assert skipped(dataset) == [(6, "Génie"), (7, "Total")]


@pytest.mark.parametrize("scale", [None, "percent", "fraction"])
def test_percentages_and_padded_ids_are_read_as_shown(scale):
    file = as_xlsx(
        [["id", "r", "trials"], [7, 0.78, 50], [12, 0.005, 200]], formats={"A": "000", "B": "0.0%"}
    )
    assert counts(read(file, rate="r", rate_scale=scale)) == [("007", 39, 50), ("012", 1, 200)]


def test_a_merged_cell_belongs_to_each_of_its_rows():
    rows = [["term", *NAMES], ["x", "A", 1, 5], [None, "B", 2, 6], ["y", "A", 1, 5], [None, "B", 2, 6]]
    assert read(as_xlsx(rows, merged=["A2:A3", "A4:A5"]), cohort="term").cohorts == ["x", "x", "y", "y"]


def test_neither_an_error_nor_an_uncalculated_formula_is_summed_as_zero():
    def file(cell):
        return as_xlsx([["id", "a", "b", "trials"], ["A", 1, cell, 5], ["B", 2, 1, 6]])

    assert "row 2, column b: '#REF!'" in str(refusal(file("#REF!"), successes="a,b"))
    assert "formula with no stored value" in read(file("=1+1"), successes="a,b").skipped[0]["reason"]


def test_another_sheet_is_offered_and_can_be_named():
    file = as_xlsx([NAMES, ["A", 1, 5]], edit=lambda book: book.create_sheet("Cover", 0).append(["Read me"]))
    assert "add sheet=NAME: 'Sheet'" in str(refusal(file))
    assert counts(read(file, sheet="sheet")) == [("A", 1, 5)]
    assert response(file, "columns")["sheets"] == ["Cover", "Sheet"]


@pytest.mark.parametrize("honest", [True, False])
def test_a_workbook_that_unpacks_past_the_limit_is_refused(honest):
    file = bytearray(with_inserted(saved_as("xlsx"), SHEET, b"</sheetData>", b" " * 2**21))
    if not honest:  # the size in the zip's directory
        struct.pack_into("<I", file, file.rfind(SHEET.encode()) - 22, 1000)
    error = refusal(bytes(file), Limits(max_workbook_bytes=2**20))
    assert isinstance(error, TooLarge)
    assert "SHRINKAGE_MAX_WORKBOOK_BYTES" in str(error)


@pytest.mark.skipif(sys.platform != "linux", reason="Only on Linux is the reader's memory capped.")
@pytest.mark.parametrize(
    ("extension", "part", "before", "extra"),
    [
        ("xlsx", SHEET, b"</sheetData>", b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'),
        ("xlsx", SHEET, b"</sheetData>", b"<row></row>" * 1_100_000),
        (
            "ods",
            "content.xml",
            b"</table:table>",
            b'<table:table-row table:number-rows-repeated="1000000"><table:table-cell office:value="1" '
            b'office:value-type="float" table:number-columns-repeated="16000"/></table:table-row>',
        ),
    ],
    ids=["far cell", "endless rows", "repeated cell"],
)
def test_a_workbook_that_claims_a_huge_range_is_refused(extension, part, before, extra):
    assert isinstance(refusal(with_inserted(saved_as(extension), part, before, extra)), TooLarge)
