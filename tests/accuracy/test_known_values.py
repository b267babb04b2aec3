"""The published figures for the ten clinics, where the centre and the spread are known."""

import pytest

from tests.accuracy.support import UNCERTAINTIES, assert_within, field, post

ROUNDING = 0.0005


@pytest.fixture(params=UNCERTAINTIES)
def score(client, request):
    """Score 0 to 10 events in 10 trials. A bare model's values are known, so both uncertainties agree."""

    def score(method, centre, tau):
        units = [{"id": str(events), "successes": events, "trials": 10} for events in range(11)]
        model = {"version": 1, "method": method, "coefficients": {"intercept": centre}, "tau": tau}
        answer = post(client, {"units": units, "model": model, "uncertainty": request.param})
        return field(answer, "estimate"), field(answer, "shrinkage_weight")

    return score


def test_no_events_in_ten(score):
    (approximate, weight), (exact, _) = score("fay_herriot", -1.2, 0.8), score("logit_normal", -1.2, 0.8)
    assert_within([weight[0], approximate[0], exact[0]], [0.766, 0.164, 0.130], ROUNDING)


def test_the_methods_agree_in_the_middle_and_differ_more_at_zero(score):
    gap = abs(score("fay_herriot", -1.2, 0.8)[0] - score("logit_normal", -1.2, 0.8)[0])
    assert gap[3:6].max() <= 0.008
    assert gap[0] > gap[3:6].max()


def test_a_wider_spread_leaves_more_to_the_unit(score):
    (narrow, _), (wide, weight) = score("fay_herriot", -0.786, 0.8), score("fay_herriot", -0.786, 3.2)
    assert_within([narrow[0], wide[0], weight[0]], [0.212, 0.065, 0.170], ROUNDING)


def test_fay_herriot_is_not_monotone_but_the_exact_method_is(score):
    (approximate, _), (exact, _) = score("fay_herriot", -1.2, 0.8), score("logit_normal", -1.2, 0.8)
    assert_within(approximate[[10, 7]], [0.448, 0.496], ROUNDING)
    assert (exact[1:] > exact[:-1]).all()
