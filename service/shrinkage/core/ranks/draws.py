"""Ranks in small sets, counted over a fixed lattice of joint draws."""

from functools import lru_cache

import numpy as np

from shrinkage.core.arrays import FloatArray
from shrinkage.core.blocks import CELLS, slices
from shrinkage.core.lattice import normal_points
from shrinkage.core.ranks.knots import Knots

MOST_UNITS = 160
_POINTS = 4093
_LABEL = np.int64(255)  # the last bits of a value, which carry its unit through the sort


def rank_probabilities(quantiles: FloatArray, correlation: FloatArray | None, knots: Knots) -> FloatArray:
    """[set, unit, r] is the probability of r units above it, from `quantiles` of shape (sets, units, knots).

    Units are joined by a normal copula with `correlation`, of shape (sets, units, units).
    """
    sets, size, count = quantiles.shape
    step = knots.scores[1] - knots.scores[0]
    root = None if correlation is None else np.linalg.cholesky(correlation).mT / step
    # Negated, so that the sort puts the best first.
    slopes = np.diff(-quantiles, axis=2)
    intercepts = -quantiles[:, :, :-1] - slopes * np.arange(count - 1)
    starts = (count - 1) * np.arange(sets * size).reshape(sets, 1, size)
    positions = size * np.arange(sets * size).reshape(sets, 1, size)

    counts = np.zeros(sets * size * size)
    points, units = _points(size), np.arange(size)
    for some in slices(len(points), CELLS // 4 // (sets * size) + 64):
        place = points[None, some] / step if root is None else points[some] @ root
        place += count // 2
        cell = place.astype(np.int64).clip(0, count - 2) + starts
        values = slopes.take(cell)
        values *= place
        values += intercepts.take(cell)
        bits = values.view(np.int64)
        bits &= ~_LABEL
        bits |= units
        values.sort(axis=2)
        bits &= _LABEL
        bits += positions
        counts += np.bincount(bits.ravel(), minlength=len(counts))
    return counts.reshape(sets, size, size).mT / len(points)


@lru_cache(maxsize=8)
def _points(size: int) -> FloatArray:
    return np.ascontiguousarray(normal_points(_POINTS, MOST_UNITS)[:, :size])
