"""The first and last rows of a table are not taken for its header or its footnotes."""

import pytest

from tests.tables.support import HEADER, ROWS, UNITS, counts, read, refusal

STUDENTS = "Cy Do,A,Fail,33\nEd Fo,B,Pass,66\nGi Ho,B,Fail,12\n"
OUTCOMES = {"id": "Section", "outcome": "Result", "success_values": "Pass", "failure_values": "Fail"}


@pytest.mark.parametrize("first", ["Al Bo,A,Fail,no mark", ",A,Fail,AB", "Al Bo,A,Fail,AB,late"])
def test_a_first_student_with_words_for_a_mark_is_counted(first):
    dataset = read(f"Name,Section,Result,Mark,\n{first}\n{STUDENTS}", **OUTCOMES)
    assert (counts(dataset), dataset.skipped) == ([("A", 0, 2), ("B", 1, 2)], [])


def test_a_last_student_with_a_long_name_is_no_footnote():
    file = f"Name,Section,Result,Mark\n{STUDENTS}Maria de los Angeles Ruiz,B,Withdrawn,\n"
    assert "row 5, column Result: 'Withdrawn' is in none of the lists" in refusal(file, **OUTCOMES).detail


@pytest.mark.parametrize("words", ["no students", "Too few pupils", "small numbers"])
def test_a_first_unit_with_words_for_counts_is_not_lost(words):
    assert "In row 2, column successes" in refusal(f"{HEADER}Z,{words},{words}\n{ROWS}").detail


@pytest.mark.parametrize("words", ["No. of students", "No of students", "No"])
def test_a_row_that_says_what_is_counted_is_header(words):
    assert counts(read(f"{HEADER}Code,{words},{words}\n{ROWS}")) == UNITS


def test_a_heading_reaches_all_the_columns_two_rows_below_it():
    file = (
        ",Day,,,,Evening,,,\n,Men,,Women,,Men,,Women,\nid,Passed,Sat,Passed,Sat,Passed,Sat,Passed,Sat\n"
        "A,31,44,1,4,1,2,3,4\nB,22,37,2,5,1,2,3,5\n"
    )
    dataset = read(file, successes="Evening Women Passed", trials="Evening Women Sat")
    assert counts(dataset) == [("A", 3, 4), ("B", 3, 5)]
