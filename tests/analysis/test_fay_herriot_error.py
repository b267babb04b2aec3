"""Under `full`, Fay-Herriot's intervals allow for its population's bias, and its estimates stay its own."""

import numpy as np
import pytest
from scipy.special import logit

from tests.accuracy.support import assert_within, field, invented, post

SMALL_COUNTS = {"sizes": (20, 40), "centre": 1.2, "tau": 0.4}


def ask(client, body, **options):
    return post(client, body, method="fay_herriot", include=["model"], **options)


def widths(answer):
    return logit(field(answer, "upper")) - logit(field(answer, "lower"))


def allowance(answer):
    stored = answer["fits"][0]["model"]["uncertainty"]
    return sum(stored.get(f"approximation_{part}", 0) ** 2 for part in ("shift", "scatter"))


def test_only_the_intervals_move_away_from_the_textbook(client):
    body = invented(1, 1_000, **SMALL_COUNTS)
    full, textbook = ask(client, body), ask(client, body, uncertainty="plug_in")
    assert_within(field(full, "estimate"), field(textbook, "estimate"), 0.001)
    assert_within(field(full, "shrinkage_weight"), field(textbook, "shrinkage_weight"), 0.005)
    added = (widths(full) ** 2 - widths(textbook) ** 2) / (2 * 1.6449) ** 2
    assert allowance(full) > 0.03
    # The doubt about a population of so many units adds a little too.
    share = added / (field(full, "shrinkage_weight") ** 2 * allowance(full))
    assert 1 < share.min() < share.max() < 1.1


def test_the_allowance_is_the_gap_to_the_exact_population(client):
    body = invented(2, 300, **SMALL_COUNTS)
    answer = ask(client, body)
    own, exact = answer["fits"][0], post(client, body)["fits"][0]
    shift = exact["coefficients"]["intercept"] - own["coefficients"]["intercept"]
    assert allowance(answer) == pytest.approx(
        0.9 * (exact["tau"] ** 2 - own["tau"] ** 2 + shift**2), rel=0.01
    )


def test_a_shift_that_all_share_does_not_widen_the_ranks(client):
    body = invented(5, 150, sizes=(12, 12), centre=1.5, tau=0.1, covariates=True)
    model = ask(client, body)["fits"][0]["model"]
    unshifted = {**model, "uncertainty": {**model["uncertainty"], "approximation_shift": 0}}
    answer, other = (ask(client, body, model=each) for each in (model, unshifted))
    assert (widths(answer) > 1.1 * widths(other)).all()
    for name in ("rank_lower", "rank_upper", "prob_bottom"):
        assert_within(field(answer, name), field(other, name), 1e-9, name)


def test_few_units_or_large_counts_need_none(client):
    assert allowance(ask(client, invented(3, 30, **SMALL_COUNTS))) == 0
    assert allowance(ask(client, invented(3, 300, sizes=(5_000, 9_000)))) < 1e-3


def test_units_that_all_passed_keep_high_intervals(client):
    answer = ask(client, {"units": [{"id": i, "successes": 20, "trials": 20} for i in range(200)]})
    assert field(answer, "lower").min() > 0.85


@pytest.mark.parametrize("uncertainty", ["full", "plug_in"])
def test_a_stored_model_carries_it_unless_told_otherwise(client, uncertainty):
    body = invented(4, 1_000, **SMALL_COUNTS)
    model = ask(client, body)["fits"][0]["model"]
    scored, fitted = (ask(client, body, uncertainty=uncertainty, **more) for more in ({"model": model}, {}))
    assert np.abs(widths(scored) / widths(fitted) - 1).max() < 0.01


def test_the_stored_fields_keep_their_meaning(client):
    uncertainty = {
        "names": ["intercept"],
        "centres": [0],
        "root": [[0.1]],
        "spreads": [{"weight": 1, "tau": 0.2}],
    }
    model = {"version": 1, "method": "fay_herriot", "coefficients": {"intercept": 1}, "tau": 0.2}
    model["uncertainty"] = uncertainty | {"approximation_shift": 0.2, "approximation_scatter": 0.4}
    answer = ask(client, {"units": [{"id": "new", "successes": 0, "trials": 0}]}, model=model)
    assert widths(answer) == pytest.approx(2 * 1.6449 * (0.1**2 + 0.2**2 + 0.2**2 + 0.4**2) ** 0.5, rel=1e-3)
