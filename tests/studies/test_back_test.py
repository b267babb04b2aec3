"""The whole of benchmarks/back_test.py, against the reference answers."""

import json

import pytest

from benchmarks.back_test import PAIRS, back_test


@pytest.mark.parametrize(("earlier", "later"), PAIRS)
def test_groups_predict_better_than_one_population_and_that_better_than_raw_rates(shared, earlier, later):
    pairs = json.loads((shared / "reference/utd_nested/expected.json").read_text())["back_test"]["pairs"]
    [expected] = [pair for pair in pairs if (pair["earlier"], pair["later"]) == (earlier, later)]
    matched, errors = back_test(shared / "files/utd_sections.csv", earlier, later)
    assert matched == expected["matched_sections"]
    assert errors["raw rate"] == pytest.approx(expected["rmse_points"]["raw"], abs=1e-4)
    for uncertainty in ("", ", `plug_in`"):
        assert errors["groups" + uncertainty] < errors["no groups" + uncertainty] < errors["raw rate"]
        assert errors["groups" + uncertainty] <= expected["rmse_points"]["nested"] + 0.05
