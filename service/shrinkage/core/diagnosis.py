"""Signs that a fit, or a unit's place in it, should not be taken at face value."""

import numpy as np
from scipy.special import ndtr, xlogy

from shrinkage.core.arrays import FloatArray, IntArray
from shrinkage.core.estimators.base import Estimator, Given
from shrinkage.core.estimators.fay_herriot import FayHerriot
from shrinkage.core.estimators.logit_normal import LogitNormal
from shrinkage.core.fit import Fit
from shrinkage.core.logistic import binomial_mode, empirical_logit, softplus
from shrinkage.core.posterior import point_estimates, without_own_counts
from shrinkage.core.problem import Problem, Rows

_FALSE_ALARMS = 0.02  # the chance that a cohort with no outlier is said to have one
_UNBOUNDED_VARIANCE = 1e4  # of a predictor: only the ridge holds it


def has_no_maximum(problem: Problem, fit: Fit) -> bool:
    if isinstance(problem.estimator, FayHerriot):
        return False
    rows = problem.rows
    extreme = rows.successes * (rows.trials - rows.successes) == 0
    if extreme.all() or fit.spreads[0] >= 0.999 * problem.estimator.max_spread:
        return True
    if fit.covariance.trace() * len(fit.covariance) < _UNBOUNDED_VARIANCE / problem.units:
        return False
    columns = rows.columns[:, extreme]
    return bool(((fit.covariance @ columns) * columns).sum(axis=0).max(initial=0) > _UNBOUNDED_VARIANCE)


def shows_no_spread(problem: Problem, fit: Fit) -> bool:
    """Whether the likelihood falls as soon as the units are allowed any spread of their own."""
    if problem.plug_in:
        return bool(fit.spreads[0] == 0)
    rows, weights = problem.rows, fit.population.weights
    if not rows.successes.any() or (rows.successes == rows.trials).all():
        return True
    lower, upper = fit.intervals()[:, 0]
    if lower > 0.6 * upper:
        return False
    narrowest = fit.population.variances[:, 0].argmin()
    # Under groups, cavities allow for the effects that were fitted. Without, the coefficients are maximised.
    if problem.parents:
        mean, variance = (weights @ each for each in fit.cavity)
    else:
        mean, variance = fit.population.coefficients[narrowest] @ rows.columns, np.zeros(1)
    return bool(problem.evidence(mean, variance, np.zeros(1)).slope @ rows.copies <= 0)


def outliers(estimator: Estimator, given: Given, weights: FloatArray, own: FloatArray | None) -> IntArray:
    """Rows that the others cannot account for. `own` log-likelihoods are taken out of the nodes' weights."""
    others = (
        weights[:, None] + np.zeros(given.mean.shape) if own is None else without_own_counts(weights, own)
    )
    observed, precision = empirical_logit(given.successes, given.trials)
    squares = (observed - given.mean) ** 2 / (1 / precision + given.variance + given.effect_variance)
    suspects = np.flatnonzero((others * np.exp(-0.5 * np.minimum(squares, 100))).sum(axis=0) < 0.05)
    if not len(suspects):
        return suspects
    successes, trials, none = given.successes[suspects], given.trials[suspects], np.zeros(len(suspects))
    prior, _ = estimator.posterior(
        Given(none, none, given.mean[:, suspects], given.variance[:, suspects], given.effect_variance)
    )
    mean, precision = prior.log_odds, 1 / prior.log_odds_variance

    # The root of the deviance, unlike a residual, is close to normal for small counts too.
    mode, _ = binomial_mode(successes, trials, mean, precision)
    failures = trials - successes
    saturated = xlogy(successes, successes / trials) + xlogy(failures, failures / trials)
    deviance = 2 * (saturated - successes * mode + trials * softplus(mode)) + precision * (mode - mean) ** 2
    chance = (others[:, suspects] * 2 * ndtr(-np.sqrt(np.maximum(deviance, 0.0)))).sum(axis=0)
    found: IntArray = suspects[chance * max(len(given.trials), 10) < _FALSE_ALARMS]
    return found


def approximation_gap(rows: Rows, given: Given, weights: FloatArray, estimate: FloatArray) -> float:
    """The most that exact counts would move a Fay-Herriot estimate, in much the same population."""
    small = np.flatnonzero(np.minimum(rows.successes, rows.trials - rows.successes) < 25)
    if not len(small):
        return 0.0
    mean, variance = (weights @ each[:, small] for each in given[2:4])
    effect_variance = weights @ given.effect_variance
    exact = Given(
        rows.successes[small], rows.trials[small], mean[None], variance[None], effect_variance[None]
    )
    return float(np.abs(point_estimates(LogitNormal(), exact, np.ones(1)).estimate - estimate[small]).max())
