"""Every estimator's derivatives and moments agree with its own likelihood."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax

from shrinkage.core.estimators.base import Given
from shrinkage.core.estimators.beta_binomial import BetaBinomial
from shrinkage.core.estimators.fay_herriot import FayHerriot
from shrinkage.core.estimators.logit_normal import LogitNormal

SUCCESSES = np.array([0.0, 1, 7, 30, 10, 480, 2_000_000])
TRIALS = np.array([8.0, 1, 10, 30, 200, 1000, 9_000_000])
MEAN = np.array([0.3, -1.0, 2.0, 1.0, -1.5, 0.5, -0.4])  # away from every maximum
# The quadrature's own error, about 1e-5, is in both sides of each comparison.
CLOSE = {"rtol": 2e-3, "atol": 2e-4}


@pytest.fixture(params=[LogitNormal(), BetaBinomial(5.0), FayHerriot()], ids=lambda each: type(each).__name__)
def estimator(request):
    return request.param


def evidence(estimator, mean=MEAN, variance=0.0, effect_variance=0.5):
    return estimator.evidence(
        Given(SUCCESSES, TRIALS, mean, np.array([variance]), np.array([effect_variance]))
    )


def test_derivatives_match_finite_differences(estimator):
    step, at = 1e-3, evidence(estimator)
    left, right = (evidence(estimator, mean=MEAN + side) for side in (-step, step))
    narrow, wide = (evidence(estimator, effect_variance=0.5 + side) for side in (-step, step))
    assert_allclose(at.pull, (right.log_likelihood - left.log_likelihood) / (2 * step), **CLOSE)
    assert_allclose(at.precision, (left.pull - right.pull) / (2 * step), **CLOSE)
    assert_allclose(at.slope, (wide.log_likelihood - narrow.log_likelihood) / (2 * step), **CLOSE)
    assert_allclose(at.cross, (right.slope - left.slope) / (2 * step), **CLOSE)
    assert_allclose(at.curvature, (wide.slope - narrow.slope) / (2 * step), **CLOSE)


def test_the_normal_factor_moves_an_uncertain_predictor_as_the_counts_do(estimator):
    variance, offsets = 0.4, np.linspace(-6, 6, 1201)[:, None]
    mass = softmax(evidence(estimator, MEAN + offsets).log_likelihood - offsets**2 / (2 * variance), axis=0)
    shift = (mass * offsets).sum(axis=0)
    factor = evidence(estimator, variance=variance)
    narrowed = 1 / (1 / variance + factor.precision)
    assert_allclose(narrowed * factor.pull, shift, **CLOSE)
    assert_allclose(narrowed, (mass * (offsets - shift) ** 2).sum(axis=0), **CLOSE)


def test_many_units_at_once_get_what_each_gets_alone():
    """Many units are integrated in single precision."""
    random = np.random.default_rng(0)
    trials = random.integers(1, 4000, 400).astype(float)
    counts = np.array([random.binomial(trials.astype(int), random.beta(6, 2, 400)), trials, np.ones(400)])
    together, apart = (
        [
            LogitNormal().evidence(Given(*some, np.zeros(1), np.array([0.3])))
            for some in np.hsplit(counts, parts)
        ]
        for parts in (1, 2)
    )
    assert_allclose(np.hstack(together).mean(axis=1), np.hstack(apart).mean(axis=1), rtol=1e-5, atol=1e-5)
