"""Ranks in large sets, from the number of units above each value.

Units are taken as independent: in a crowd, what two of them share is small beside what they do not.
"""

from typing import NamedTuple

import numpy as np

from shrinkage.core.arrays import FloatArray
from shrinkage.core.ranks.knots import Knots

_ANGLES = np.linspace(0, np.pi / 2, 7)


class Crowd(NamedTuple):
    """The mean and variance of the number of units above each of `values`, which ascend."""

    values: FloatArray
    mean: FloatArray
    variance: FloatArray


def rank_bounds(quantiles: FloatArray, copies: FloatArray, knots: Knots) -> tuple[FloatArray, Crowd]:
    """Each unit's best and worst rank, with shape (2, n_units), from `quantiles` (n_units, n_knots).

    A rank is mean(own value) + deviation(own value) * noise. Its bound is the furthest that two normals,
    the own value's and the noise, can carry it within a circle whose radius is the interval's reach.
    """
    order = quantiles.argsort(axis=None)
    values = quantiles.take(order)
    own_mean, own_variance = knots.above, knots.above * (1 - knots.above)
    mean = copies.sum() + _running_total(own_mean, quantiles, copies, order, values)
    variance = _running_total(own_variance, quantiles, copies, order, values)

    scores = knots.reach * np.cos(_ANGLES)
    scores = np.concatenate([scores, -scores])
    between = np.maximum(1 - np.abs(scores[:, None] - knots.scores) / (knots.scores[1] - knots.scores[0]), 0)

    def at_scores(total: FloatArray, own: FloatArray) -> FloatArray:
        by_unit = np.empty(quantiles.shape)
        by_unit.reshape(-1)[order] = total
        others: FloatArray = (between @ by_unit.T - (between @ own)[:, None]).reshape(2, len(_ANGLES), -1)
        return others

    others = at_scores(mean, own_mean)
    noise = (
        np.sqrt(np.maximum(at_scores(variance, own_variance), 0.0)) * (knots.reach * np.sin(_ANGLES))[:, None]
    )
    bounds = 1 + np.stack([(others[0] - noise[0]).min(axis=0), (others[1] + noise[1]).max(axis=0)])
    return bounds.round().clip(1, copies.sum()), Crowd(values, mean, variance)


def _running_total(
    heights: FloatArray, quantiles: FloatArray, copies: FloatArray, order: np.ndarray, values: FloatArray
) -> FloatArray:
    """The sum over units of the broken line through `heights` at their knots, less its value far left."""
    slopes = np.diff(heights) * copies[:, None] / (quantiles[:, 1:] - quantiles[:, :-1])
    bends = np.zeros(quantiles.shape)
    bends[:, :-1] = slopes
    bends[:, 1:] -= slopes
    total = np.zeros(len(values))
    np.cumsum(bends.take(order[:-1]).cumsum() * (values[1:] - values[:-1]), out=total[1:])
    return total
