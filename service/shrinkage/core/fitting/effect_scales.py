"""The prior on covariates' effects: all are normal with one scale, which is wide or narrow with equal odds.

Under the wide scale alone, a useless covariate keeps most of its chance effect, which then sets the order
of units that hardly differ. A problem's own `prior_precision` is that of the wide scale.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from shrinkage.core.arrays import FloatArray
from shrinkage.core.fitting.propagation import Sweep, settle_nodes
from shrinkage.core.fitting.tree import Tree

INTERCEPT_SD = 3.0
_NARROW = 0.15  # the wide scale is 1
_UNNOTICED = 0.002  # a move in a coefficient, or in its standard deviation
_MANY_UNITS, _MANY_GROUPS = 200, 10


class Scales(NamedTuple):
    """The coefficients' prior precision at each scale, and the logarithm of its normalising factor."""

    precisions: FloatArray
    log_factors: FloatArray


class Settled(NamedTuple):
    """Nodes for each scale in turn. `shares` of each set of spreads has shape (n_scales, n_sets)."""

    sweep: Sweep
    log_posterior: FloatArray
    shares: FloatArray


def scales_that_matter(tree: Tree) -> Scales | None:
    """Both scales, one between them, or None for the wide one alone, as judged at the `tree`'s spreads."""
    problem = tree.problem
    wide = problem.prior_precision
    if len(wide) == 1:
        return None
    # The intercept keeps its own variance, by Sherman and Morrison's formula.
    added = (1 / _NARROW**2 - 1) * INTERCEPT_SD**2
    narrow = (wide - np.outer(wide[0], wide[0]) * (added / (1 + added * wide[0, 0]))) / _NARROW**2
    log_factor = -len(wide) * np.log(_NARROW) - 0.5 * np.log1p(added * wide[0, 0])
    both = Scales(np.array([wide, narrow]), np.array([0.0, log_factor]))

    coefficients, deviations, log_integrals = tree.under_priors(both.precisions)
    log_odds = log_integrals[1] - log_integrals[0] + log_factor
    moves, sharpening = np.abs(coefficients[1] - coefficients[0]), deviations[0] - deviations[1]
    # A larger spread can stand in for the effects, so few units or groups refute a scale only weakly.
    count = min([problem.units, *(len(parents) for parents in problem.parents if len(parents) > 1)])
    most_share = expit(max(log_odds, -0.5 * count * np.log1p(2 * abs(log_odds) / count)))
    if most_share * max(moves.max(), sharpening.max()) < _UNNOTICED:
        return None

    # Two posteriors that largely overlap mix to the one that a blend of their priors gives.
    share = expit(log_odds)
    overlap = np.maximum(2 * (share * (1 - share)) ** 0.5 * moves, 10 * sharpening) < deviations[0]
    if problem.units > _MANY_UNITS and count > _MANY_GROUPS and overlap.all():
        return Scales((wide + share * (narrow - wide))[None], np.zeros(1))
    return both


def settle_at_scales(
    like: Sweep, scales: Scales | None, variances: FloatArray, log_prior: FloatArray
) -> Settled:
    """Settle each set of `variances` at each scale, starting from the sites of `like`."""
    if scales is None:
        return Settled(*settle_nodes(like.moved_to(variances), log_prior), np.ones((1, len(variances))))
    problem = replace(like.tree.problem, prior_precision=scales.precisions.repeat(len(variances), axis=0))
    tree = like.moved_to(np.concatenate([variances] * len(scales.precisions)), problem)
    sweep, log_joint = settle_nodes(tree, (scales.log_factors[:, None] + log_prior).ravel())
    log_joint = log_joint.reshape(-1, len(variances))
    log_posterior = np.logaddexp.reduce(log_joint)
    return Settled(sweep, log_posterior, np.exp(log_joint - log_posterior))
