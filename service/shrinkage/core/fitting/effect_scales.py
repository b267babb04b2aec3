"""The prior on covariates' effects: an even mixture of normals, whose scale all the effects share.

Under the widest scale alone, a useless covariate keeps most of its chance effect, which then sets the order
of units that hardly differ. A problem's own `prior_precision` is that of the widest.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from shrinkage.core.arrays import FloatArray
from shrinkage.core.fitting.propagation import Sweep, settle_nodes
from shrinkage.core.fitting.tree import Tree

INTERCEPT_SD = 3.0
_SCALES = np.array([1.0, 0.15])
_UNNOTICED = 0.002  # a move in a coefficient, or in its standard deviation


class Scales(NamedTuple):
    """The coefficients' prior precision at each scale, and the logarithm of its normalising factor."""

    precisions: FloatArray
    log_factors: FloatArray


class Settled(NamedTuple):
    """Nodes for each scale in turn. `shares` of each set of spreads has shape (n_scales, n_sets)."""

    sweep: Sweep
    log_posterior: FloatArray
    shares: FloatArray


def scales_that_matter(tree: Tree) -> Scales:
    """Leave out any that the data refute, or that would change nothing, as judged at the `tree`'s spreads."""
    problem = tree.problem
    widest = problem.prior_precision
    if len(widest) == 1:
        return Scales(widest[None], np.zeros(1))
    covariances = _SCALES[:, None, None] ** 2 * np.linalg.inv(widest)
    covariances[:, 0, 0] += (1 - _SCALES**2) * INTERCEPT_SD**2
    precisions = np.linalg.inv(covariances).astype(np.float64)
    log_factors = 0.5 * np.linalg.slogdet(precisions)[1]

    coefficients, deviations, log_integrals = tree.under_priors(precisions)
    log_odds = log_integrals + log_factors - log_integrals[0] - log_factors[0]
    # A larger spread can stand in for the effects, so few units or groups refute a scale only weakly.
    count = min([problem.units, *(len(parents) for parents in problem.parents if len(parents) > 1)])
    log_odds = np.maximum(log_odds, -0.5 * count * np.log1p(2 * np.abs(log_odds) / count))
    moves = np.maximum(np.abs(coefficients - coefficients[0]), deviations[0] - deviations).max(axis=1)
    matters = expit(log_odds) * moves > _UNNOTICED
    matters[0] = True
    return Scales(precisions[matters], log_factors[matters])


def settle_at_scales(like: Sweep, scales: Scales, variances: FloatArray, log_prior: FloatArray) -> Settled:
    """Settle each set of `variances` at each scale, starting from the sites of `like`."""
    problem, count = like.tree.problem, len(scales.precisions)
    if count == 1:
        return Settled(*settle_nodes(like.moved_to(variances), log_prior), np.ones((1, len(variances))))
    problem = replace(problem, prior_precision=scales.precisions.repeat(len(variances), axis=0))
    tree = like.moved_to(np.tile(variances, (count, 1)), problem)
    sweep, log_joint = settle_nodes(tree, (scales.log_factors[:, None] + log_prior).ravel())
    log_joint = log_joint.reshape(count, -1)
    log_posterior = np.logaddexp.reduce(log_joint)
    return Settled(sweep, log_posterior, np.exp(log_joint - log_posterior))
