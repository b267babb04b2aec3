import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit, logit, ndtr, ndtri

from shrinkage.core.funnel.limits import limit_rates, share_outside
from shrinkage.core.funnel.tails import known_rate, score_below
from shrinkage.core.funnel.zones import against_chance, against_peers
from shrinkage.core.peers import Peers
from tests.funnel import oracle


def population(size, mean, variance, prior_trials=None):
    one = np.ones((1, size))
    return Peers(
        one, mean * one, variance * one, 0 * one, None if prior_trials is None else prior_trials * one
    )


def relative_errors(cases, with_prior_trials):
    """Of the smaller tail, wherever that is at least 1e-4."""
    exact = np.array([oracle.below(*case) for case in cases])
    count, trials, *parameters = np.array(cases).T
    assert len(parameters) == 2 + with_prior_trials
    found = ndtr(score_below(count, trials, population(len(cases), *parameters)))
    smaller = np.minimum(exact, 1 - exact)
    return np.abs(found - exact)[smaller > 1e-4] / smaller[smaller > 1e-4]


def some_count(random, trials, mean, variance, worth):
    deviation = np.sqrt(variance + 1 / (worth * expit(mean) * expit(-mean) + 1))
    return int(np.clip(round(trials * expit(mean + deviation * random.uniform(-3.7, 3.7))), 1, trials))


@pytest.mark.parametrize("trials", [1, 2, 7, 45, 1_000, 10**5, 10**9])
def test_logit_normal_tails_match_brute_force_from_a_spike_to_a_step(trials):
    random, cases = np.random.default_rng(trials), []
    for deviation in np.repeat([0, 1e-5, 1e-3, 0.05, 0.3, 0.8, 2, 5], 12):
        mean = random.normal(0, 2.5)
        cases.append((some_count(random, trials, mean, deviation**2, trials), trials, mean, deviation**2))
    errors = relative_errors(cases, with_prior_trials=False)
    assert len(errors) > 60
    assert errors.max() < 0.005


@pytest.mark.parametrize("trials", [1, 7, 45, 400])
def test_beta_binomial_tails_match_brute_force(trials):
    random, cases = np.random.default_rng(trials), []
    for deviation in np.repeat([0, 0.02, 0.1, 0.3, 0.6], 16):
        mean, prior_trials = random.normal(0, 2), 10 ** random.uniform(0, 4)
        count = some_count(random, trials, mean, deviation**2, min(trials, prior_trials))
        cases.append((count, trials, mean, deviation**2, prior_trials))
    errors = relative_errors(cases, with_prior_trials=True)
    assert len(errors) > 50
    assert errors.max() < 0.015


def test_with_a_billion_trials_the_beta_binomial_tail_is_the_betas():
    rates = stats.beta.ppf([1e-4, 0.025, 0.5, 0.975], 16, 4)
    scores = score_below(1e9 * rates, np.full(4, 1e9), population(4, logit(0.8), 0, 20))
    assert_allclose(ndtr(scores), [1e-4, 0.025, 0.5, 0.975], rtol=1e-4)


@pytest.mark.parametrize("variance", [0, 0.3])
def test_infinite_prior_trials_leave_the_logit_normal(variance):
    count, trials = np.array([1, 20, 35, 40, 7.31e8]), np.array([1, 40, 40, 40, 1e9])
    scores = [score_below(count, trials, population(5, 1, variance, worth)) for worth in (np.inf, None)]
    assert_allclose(*scores, atol=0.002)


def test_nodes_are_mixed_by_their_weights():
    def nodes(*values):
        return np.array(values)[:, None]

    peers = Peers(nodes(0.7, 0.3, 0), nodes(1, 0.5, 9), nodes(0.01, 0.1, 1), nodes(0.04, 1, 1), None)
    exact = 0.7 * oracle.below(5, 30, 1, 0.05) + 0.3 * oracle.below(5, 30, 0.5, 1.1)
    assert_allclose(ndtr(score_below(np.array([5.0]), np.array([30.0]), peers)), exact, rtol=0.002)


@pytest.mark.parametrize("rate", [0, 1e-6, 0.3, 0.5, 0.97, 1])
@pytest.mark.parametrize("trials", [1, 10, 333])
def test_p_is_twice_the_smaller_binomial_tail(rate, trials):
    successes = np.arange(trials + 1.0)
    tails = stats.binom.cdf(successes, trials, rate), stats.binom.sf(successes - 1, trials, rate)
    exact = np.minimum(1, 2 * np.minimum(*tails))
    counts, rates = (successes, np.full(trials + 1, trials)), np.full(trials + 1, rate)
    assert_allclose(against_chance(*counts, rates).p, exact, rtol=1e-7, atol=1e-250)
    assert_allclose(against_peers(*counts, known_rate(rates)).p, exact, rtol=1e-6, atol=1e-20)


@pytest.mark.parametrize("prior_trials", [None, 0.5, 12])
@pytest.mark.parametrize(("mean", "variance"), [(1.3, 0), (1.3, 0.3), (-5, 0.1), (4, 2)])
@pytest.mark.parametrize("trials", [1, 6, 50, 700])
def test_a_count_is_beyond_a_limit_exactly_when_its_zone_says_so(trials, mean, variance, prior_trials):
    successes = np.arange(trials + 1.0)
    verdict = against_peers(
        successes, np.full(trials + 1, trials), population(trials + 1, mean, variance, prior_trials)
    )
    limits = limit_rates(np.array([float(trials)]), population(1, mean, variance, prior_trials))
    by_limits = (successes / trials > limits[2:]).sum(axis=0) - (successes / trials < limits[:2]).sum(axis=0)
    # Limits are for drawing, and come from the rough tails: good to 0.02 in the normal score.
    is_clear = (np.abs(ndtri(verdict.p / 2) - ndtri([[0.025], [0.001]])) > 0.02).all(axis=0)
    assert by_limits[is_clear].tolist() == verdict.band[is_clear].tolist()


@pytest.mark.parametrize("trials", [2, 10, 45, 5_000])
def test_the_share_outside_allows_for_whole_counts(trials):
    successes = np.arange(trials + 1.0)
    p = against_chance(successes, np.full(trials + 1, trials), np.full(trials + 1, 0.78)).p
    mass = stats.binom.pmf(successes, trials, 0.78)
    found = share_outside(np.array([float(trials)]), known_rate(np.array([0.78])))
    assert_allclose(found[:, 0], [mass[p < 0.05].sum(), mass[p < 0.002].sum()], rtol=1e-4)
