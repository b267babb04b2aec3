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
    # Mean and variance travel as one complex number, since gathering and summing cost the same for two.
    own = knots.above + 1j * knots.above * (1 - knots.above)
    bends = np.zeros(quantiles.shape, complex)
    bends[:, :-1] = slopes = np.diff(own) * (copies[:, None] / (quantiles[:, 1:] - quantiles[:, :-1]))
    bends[:, 1:] -= slopes
    del slopes
    total = np.empty(len(values), complex)
    total[0] = copies.sum()
    bends.take(order[:-1]).cumsum(out=total[1:])
    total[1:] *= values[1:] - values[:-1]
    total.cumsum(out=total)
    bends.reshape(-1)[order] = total
    bends -= own

    scores = knots.reach * np.cos(_ANGLES)
    scores = np.concatenate([scores, -scores])
    between = np.maximum(1 - np.abs(scores[:, None] - knots.scores) / (knots.scores[1] - knots.scores[0]), 0)
    others, variance = (
        (between @ np.ascontiguousarray(part).T).reshape(2, len(_ANGLES), -1)
        for part in (bends.real, bends.imag)
    )
    noise = np.sqrt(np.maximum(variance, 0.0)) * (knots.reach * np.sin(_ANGLES))[:, None]
    bounds = 1 + np.stack([(others[0] - noise[0]).min(axis=0), (others[1] + noise[1]).max(axis=0)])
    return bounds.round().clip(1, copies.sum()), Crowd(values, total.real, total.imag)
