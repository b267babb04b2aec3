"""The most likely spreads, by average-information steps between sweeps of expectation propagation."""

from typing import NamedTuple

import numpy as np

from shrinkage.core.arrays import FloatArray, IntArray
from shrinkage.core.propagation import MOST_SWEEPS, Sweep, sweep
from shrinkage.core.tree import Tree

_MOST_GROUP_VARIANCE = 100.0


class Peak(NamedTuple):
    """`variances` is one step on from `sweep`. `gradient` and `information` are of the likelihood in them."""

    sweep: Sweep
    variances: FloatArray
    gradient: FloatArray
    information: FloatArray
    converged: bool


def search(tree: Tree, free: IntArray, *, errors: float, tolerance: float) -> Peak:
    """Maximise over the `free` variances: the likelihood, or the posterior of the log spreads.

    Stop when the step is under `errors` standard errors, and the sweep moved less than `tolerance`.
    """
    problem = tree.problem
    ceiling = np.array([problem.estimator.max_spread**2, *[_MOST_GROUP_VARIANCE] * len(problem.parents)])
    latest, stride, last_step = None, np.ones(len(ceiling)), np.zeros(len(ceiling))
    for _ in range(MOST_SWEEPS):
        latest = sweep(tree, latest)
        variances = tree.variances[0]
        gradient, information = _derivatives(latest)
        move = _likelihood_step if problem.plug_in else _posterior_step
        target, size = move(
            variances, gradient, information, free[_can_rise(variances, gradient, ceiling)[free]]
        )
        step = np.minimum(target, ceiling) - variances
        converged = size < errors and latest.change < tolerance
        if converged:
            break
        # The information is approximate. Where it is too small the steps swing to and fro, so shorten them.
        swings = step * last_step < -0.5 * last_step**2
        stride = np.where(swings, 0.6 * stride, np.minimum(1.2 * stride, 1.0))
        last_step = step
        tree = latest.moved_to((variances + stride * step)[None]) if step.any() else latest.tree
    assert latest is not None
    return Peak(latest, variances + step, gradient, information, converged)


def log_spread_information(
    variances: FloatArray, gradient: FloatArray, information: FloatArray
) -> FloatArray:
    """Minus the curvature of the log posterior in the log spreads, each of which is Gamma(2, 1) a priori."""
    own = np.sqrt(variances) + np.maximum(-4 * variances * gradient, 0.0)
    return 4 * variances[:, None] * variances * information + np.diag(own)


def log_spread_prior(log_spreads: FloatArray) -> FloatArray:
    density: FloatArray = (2 * log_spreads - np.exp(log_spreads)).sum(axis=-1)
    return density


def _can_rise(variances: FloatArray, gradient: FloatArray, ceiling: FloatArray) -> np.ndarray:
    return np.where(gradient > 0, variances < ceiling, variances > 0)


def _posterior_step(
    variances: FloatArray, gradient: FloatArray, information: FloatArray, free: IntArray
) -> tuple[FloatArray, float]:
    slope = (2 * variances * gradient + 2 - np.sqrt(variances))[free]
    step = np.linalg.solve(log_spread_information(variances, gradient, information)[free][:, free], slope)
    target = variances.copy()
    target[free] *= np.exp(2 * step / max(1.0, np.abs(step).max(initial=0.0) / 0.7))
    return target, float(abs(step @ slope)) ** 0.5


def _likelihood_step(
    variances: FloatArray, gradient: FloatArray, information: FloatArray, free: IntArray
) -> tuple[FloatArray, float]:
    step, errors = np.zeros(len(variances)), information.diagonal() ** -0.5
    # A variance far from 0 may not jump there, since the curvature grows on the way.
    lowest = np.where(variances > 0.3 * errors, -0.75 * variances, -variances)
    while len(free):
        step[free] = 0.0
        step[free] = np.linalg.solve(information[free][:, free], (gradient - information @ step)[free])
        stopped = step[free] < lowest[free]
        if not stopped.any():
            break
        step[free[stopped]] = lowest[free[stopped]]
        free = free[~stopped]
    step = np.minimum(step, 3 * variances + 1)
    return variances + step, float(step @ information @ step) ** 0.5


def _derivatives(latest: Sweep) -> tuple[FloatArray, FloatArray]:
    """The gradient in the variances, and the average of the observed and the expected information."""
    tree, evidence = latest.tree, latest.evidence
    rows, precision = tree.problem.rows, tree.sites.precision[0]
    scores = (
        [(score[0], curvature[0]) for score, curvature in tree.group_scores()] if len(rows.groups) else []
    )
    cavity_move = tree.cavity()[0] - latest.cavity_mean
    own_gradient = ((evidence.slope + evidence.cross * cavity_move) @ rows.copies)[0]
    gradient = np.array(
        [own_gradient, *(0.5 * (score @ score - curvature.sum()) for score, curvature in scores)]
    )

    # Each variance shifts the predictors in proportion to its effects' scores; `pulls` is what that does.
    shifts = np.zeros((1 + len(scores), len(rows)))
    for shift, (score, _), groups in zip(shifts[1:], scores, rows.groups, strict=True):
        shift[:] = score[groups]
    pulls = shifts * precision
    pulls[0] = -evidence.cross[0] * (1 + precision * latest.cavity_variance[0])
    own_share = pulls[0] ** 2 * tree.variance[0]
    pulls *= rows.copies
    information = pulls @ shifts.T
    information[:, 0] = information[0]
    information[0, 0] = (own_share - 2 * evidence.curvature[0]) @ rows.copies
    information = 0.5 * (information - tree.covariance_of(pulls[None])[0])

    least = 0.1 * (evidence.slope[0] ** 2 @ rows.copies) + 1e-9
    for level, (_, curvature) in enumerate(scores, start=1):
        information[level, level] = max(1.01 * information[level, level], 0.1 * curvature @ curvature + 1e-9)
    if scores:
        least += 1.05 * information[0, 1:] @ np.linalg.solve(information[1:, 1:], information[0, 1:])
    information[0, 0] = max(information[0, 0], least)
    return gradient, information
