"""The likelihood-based interval for the spread between units."""

from math import exp, log, sqrt

import numpy as np

from shrinkage.core.fitting.newton import variance_scale
from shrinkage.core.fitting.spread_search import search
from shrinkage.core.fitting.tree import Sites, Tree


def profile_interval(peak: Tree, log_likelihood: float, error: float, reach: float) -> tuple[float, float]:
    """The spreads at which the best log-likelihood is reach**2 / 2 below its maximum.

    `error` is the standard error of the variance, and `log_likelihood` lacks the problem's constant.
    """
    lower, upper = (sqrt(_end(peak, log_likelihood, error, side * reach)) for side in (-1, 1))
    return lower, upper


def _end(tree: Tree, best: float, error: float, reach: float) -> float:
    """Newton's method on the square root of the deviance, which is nearly straight in the log variance."""
    problem, estimate = tree.problem, float(tree.variances[0, 0])
    limit = problem.estimator.max_spread**2 if reach > 0 else 0.0
    scale = variance_scale(tree.sites.precision[0], problem.rows.copies, estimate)
    floor = scale - estimate + 1e-12 * scale

    def along(variance: float, log_step: float) -> float:
        moved = (variance + floor) * exp(min(max(log_step, -3.0), 3.0)) - floor
        return min(max(moved, 0.0), problem.estimator.max_spread**2)

    inside, outside, variance = estimate, None, along(estimate, reach * min(error / scale, 1.0))
    for _ in range(30):
        if inside == limit:
            return limit
        found = search(_widened(tree, variance), problem.free[1:], errors=0.15, tolerance=0.05)
        tree = found.sweep.tree
        root = sqrt(2 * max(best - float(found.sweep.log_evidence()[0]), 1e-12))
        inside, outside = (variance, outside) if root < abs(reach) else (inside, variance)
        steepness = -found.gradient[0] * (variance + floor) / root
        guess = along(variance, (abs(reach) - root) / steepness if steepness * reach > 0 else reach)
        if abs(root - abs(reach)) < 0.05 * min(1.0, abs(reach)):
            return guess
        if outside is not None and not min(inside, outside) < guess < max(inside, outside):
            guess = along(inside, 0.5 * log((outside + floor) / (inside + floor)))
        variance = guess
    return variance


def _widened(tree: Tree, variance: float) -> Tree:
    variances = tree.variances.copy()
    variances[0, 0] = variance
    scale = 1 / np.maximum(1 + tree.sites.precision * (variance - tree.variances[0, 0]), 0.01)
    return Tree(tree.problem, variances, Sites(tree.sites.precision * scale, tree.sites.pull * scale))
