"""On real data, `plug_in` gives the answers of lme4, glmmTMB and metafor."""

import pytest

from tests.accuracy.support import METHODS, REFERENCE_SETS, assert_within, field, post, reference_set

TOLERANCES = {"estimate": 1e-4, "expected_rate": 1e-4, "lower": 1e-3, "upper": 1e-3, "shrinkage_weight": 1e-3}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", REFERENCE_SETS)
def test_plug_in_matches_r(client, request, name, method):
    body, answers = reference_set(name, request)
    answer, expected = post(client, body, method=method), answers[method]
    for unit_field, tolerance in TOLERANCES.items():
        assert_within(field(answer, unit_field), expected["units"][unit_field], tolerance, unit_field)
    [fit] = answer["fits"]
    assert_within(fit["log_likelihood"], expected["log_likelihood"], 0.01)
    assert fit["coefficients"] == pytest.approx(expected["coefficients"], abs=1e-3)
    if method == "beta_binomial":
        assert fit["tau"] is None
        # 2 / sqrt(prior_trials) is on the scale of tau.
        assert_within(2 / fit["prior_trials"] ** 0.5, 2 / expected["prior_trials"] ** 0.5, 1e-3)
    else:
        assert_within(fit["tau"], expected["tau"], 1e-3)
        assert fit["tau_lower"] <= fit["tau"] <= fit["tau_upper"]


@pytest.mark.parametrize("method", METHODS)
def test_baseball_without_its_best_hitter_has_no_spread(client, request, method):
    body, _ = reference_set("baseball_1970", request)
    answer = post(client, body, method=method, units=[unit for unit in body["units"] if unit["id"] != "p01"])
    [fit] = answer["fits"]
    assert fit["prior_trials"] is None
    assert_within(field(answer, "shrinkage_weight"), 1, 1e-9)
    if method == "fay_herriot":
        assert_within(fit["coefficients"]["intercept"], -1.0097313, 1e-4)
        assert_within(fit["log_likelihood"], -4.3081143, 0.01)
    else:
        assert_within(field(answer, "estimate"), 197 / 765, 1e-4)
        assert_within(fit["log_likelihood"], -41.2012673, 0.01)
