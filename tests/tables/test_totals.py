"""Totals are skipped, and units that only resemble them are not."""

import numpy as np
import pytest

from tests.tables.support import HEADER, ROWS, UNITS, as_csv, codes, counts, read, skipped


@pytest.mark.parametrize("label", ["Total", "GRAND TOTAL", "Total (all)1", "All sections", "Overall", ""])
@pytest.mark.parametrize("layout", ["{rows}{total}", "{total}{rows}", "{rows}\n{total}"])
def test_a_labelled_sum_is_skipped(label, layout):
    dataset = read(HEADER + layout.format(rows=ROWS, total=f"{label},81,134\n"))
    assert (counts(dataset), len(dataset.skipped), codes(dataset)) == (UNITS, 1, ["total_rows"])


def departments(label, above, withheld):
    """Rows with a subtotal for each department and a grand total, and the ids that are units."""
    random, rows, units, grand = np.random.default_rng(5), [], [], np.zeros(2, int)
    for name in ("Arts", "Law", "Music", "Physics", "Nursing"):
        trials = random.integers(10, 80, 1 if name == "Law" else 4)
        trials[1:2] = 4
        block = np.column_stack([random.binomial(trials, 0.75), trials])
        members = [[f"{name[0]}{index}", *pair] for index, pair in enumerate(block.tolist())]
        if withheld and len(members) > 1:
            members[1][1:] = ["SUPP", "SUPP"]
        subtotal = [[label.format(name), *block.sum(axis=0)]]
        rows += subtotal + members if above else members + subtotal
        units += [member[0] for member in members if member[1] != "SUPP"]
        grand += block.sum(axis=0)
    return [*rows, ["College", *grand]], units


@pytest.mark.parametrize("label", ["{}", "{} total", "Total {}", "Subtotal", ""])
@pytest.mark.parametrize("above", [False, True])
@pytest.mark.parametrize("withheld", [False, True])
def test_subtotals_and_their_total_are_skipped(label, above, withheld):
    rows, units = departments(label, above, withheld)
    dataset = read(HEADER + as_csv(rows))
    assert dataset.ids == units
    assert len(dataset) + len(dataset.skipped) == len(rows)


def test_subtotals_are_found_from_rounded_percentages():
    rows, units = departments("{}", above=True, withheld=False)
    file = "id,r,trials\n" + as_csv([name, f"{passed / sat:.0%}", sat] for name, passed, sat in rows)
    assert read(file, rate="r").ids == units


def test_each_cohort_may_have_its_total():
    file = "term," + HEADER + "".join(f"{t},{row}\n" for row in [*ROWS.split(), "Total,81,134"] for t in "xy")
    assert skipped(read(file, cohort="term")) == [(12, "Total"), (13, "Total")]


def test_totals_that_the_filter_asks_for_are_units():
    file = f"sex,{HEADER}M,A,3,9\nF,A,4,9\nTotal,A,7,18\nM,B,3,8\nF,B,2,9\nTotal,B,5,17\n"
    assert counts(read(file, where="sex=Total")) == [("A", 7, 18), ("B", 5, 17)]


@pytest.mark.parametrize("row", ["Total Quality Management,12,20", "Q,38,53"])
def test_a_label_alone_or_one_equality_proves_nothing(row):
    dataset = read(f"{HEADER}{ROWS}{row}\n")
    assert (len(dataset), dataset.warnings) == (6, [])


@pytest.mark.parametrize(
    ("row", "warnings"),
    [
        ("England,900,2000", ["dominant_unit"]),
        ("College,81,134", ["dominant_unit"]),
        ("Total,81,135", ["possible_total", "dominant_unit"]),
        ("Average,16,27", ["possible_total"]),
    ],
)
def test_a_doubtful_row_is_kept_with_a_warning(row, warnings):
    dataset = read(f"{HEADER}{ROWS}{row}\n")
    assert (len(dataset), codes(dataset)) == (6, warnings)


@pytest.mark.parametrize("most", [3, 10, 40])
def test_chance_sums_among_small_counts_are_units(most):
    random = np.random.default_rng(most)
    for size in [6, 12, 30, 200] * 25:
        trials = random.integers(1, most + 1, size)
        rows = zip((f"u{index}" for index in range(size)), random.binomial(trials, 0.9), trials, strict=True)
        assert len(read(HEADER + as_csv(rows))) == size


def test_one_rough_match_among_many_like_names_is_a_unit():
    rows = "All Saints,9,12\nA,6,10\nB,x,x\nC,17,40\nD,8,9\nAll Hallows,40,70\nE,70,90\nAll Souls,5,8\n"
    assert skipped(read(HEADER + rows)) == [(4, "B")]


def test_a_habit_of_labelling_finds_the_totals_of_short_blocks():
    rows = "Total Law,37,54\nA,37,54\nTotal Art,32,40\nB,32,40\nTotal Music,84,126\nC,33,46\nD,x,x\nE,49,76\n"
    assert read(HEADER + rows).ids == ["A", "B", "C", "E"]


def test_a_row_labelled_as_the_totals_are_is_kept_with_a_warning():
    rows = "A,6,10\nB,20,31\nTotal Law,26,41\nC,17,40\nD,8,9\nTotal Art,25,49\nE,30,44\nTotal Music,20,30\n"
    dataset = read(HEADER + rows)
    assert (dataset.ids[-1], codes(dataset)) == ("Total Music", ["total_rows", "possible_total"])


def test_a_unit_is_not_the_total_of_the_subtotals_near_it():
    rows = (
        "A,31,47\nB,58,79\nC,23,35\nD,18,27\nLaw total,130,188\nE,11,17\nF,x,x\nArt total,11,18\n"
        "G,x,x\nMusic total,2,4\nH,62,81\nDance total,62,81\nHumanities total,205,291\n"
        "I,20,38\nJ,58,81\nK,42,69\nPhysics total,120,188\nL,26,43\nM,23,41\nBiology total,49,84\n"
    )
    assert "".join(read(HEADER + rows).ids) == "ABCDEHIJKLM"
