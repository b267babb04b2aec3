"""Each unit's posterior distribution function, on a grid of its own."""

from math import ceil
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from shrinkage.core.arrays import FloatArray, IntArray
from shrinkage.core.estimators.base import Density
from shrinkage.core.logistic import expit, softplus

_DEPTH = 17.0  # the grid ends where the log density is this far below its peak
_STEP = 0.11
_MOST_POINTS = 160


class Marginals(NamedTuple):
    """Log-odds `points`, and `_score` of the probability below each: shape (n_units, n_points).

    For `quantiles` alone, `scores` has several tables along a first axis.
    """

    points: FloatArray
    scores: FloatArray

    def quantiles(self, normal_scores: FloatArray) -> FloatArray:
        """Shape (n_tables, n_units, n_scores), good enough to rank by."""
        scores, points = self.scores, np.broadcast_to(self.points, self.scores.shape)
        offsets = 20.0 * np.arange(scores[..., 0].size).reshape(*scores.shape[:-1], 1)
        wanted = np.minimum(np.maximum(_score(ndtr(normal_scores)), scores[..., :1]), scores[..., -1:])
        found: FloatArray = np.interp(wanted + offsets, (scores + offsets).ravel(), points.ravel())
        return found

    def quantile(self, probabilities: FloatArray) -> FloatArray:
        """Shape (n_probabilities, n_units), good enough to report."""
        wanted = _score(np.clip(probabilities, 1e-7, 1 - 1e-7))[:, None]
        return _interpolate(wanted, self.scores, self.points)

    def probability_below(self, log_odds: FloatArray) -> FloatArray:
        """For `log_odds` that broadcast to (n_values, n_units)."""
        score = _interpolate(log_odds, self.points, self.scores)
        outside = 0.25 * np.exp(-2 / np.pi * score * score)
        tail = 2 * outside / (1 + np.sqrt(1 - 4 * outside))
        tail[tail < 1e-8] = 0.0  # beyond what the grid holds
        below: FloatArray = np.where(score > 0, 1 - tail, tail)
        return below


def tabulate(density: Density, weights: FloatArray, *, by_node: bool) -> Marginals:
    """The mixture of `density`, whose shapes broadcast to (n_parts, n_nodes, n_units), over `weights`.

    The first table is the mixture's. `by_node` adds one for each node.
    """
    share, successes, trials, mean, precision, mode = (
        array.reshape(-1, array.shape[-1])
        for array in np.broadcast_arrays(density.share * weights, *density[1:])
    )

    def log_density(x: FloatArray) -> FloatArray:
        value: FloatArray = successes * x - trials * softplus(x) - 0.5 * precision * (x - mean) ** 2
        return value

    width = (trials * expit(mode) * expit(-mode) + precision) ** -0.5
    peak = log_density(mode)
    depth = _DEPTH + np.log(np.maximum(share, 1e-7))
    ends = mode + np.array([-1.0, 1.0])[:, None, None] * np.minimum(np.sqrt(2 * depth) * width, 20.0)
    for _ in range(2):  # the log density is concave, so Newton's method ends outside
        slope = successes - trials * expit(ends) - precision * (ends - mean)
        ends -= (log_density(ends) - peak + depth) / np.copysign(np.maximum(np.abs(slope), 1e-12), slope)

    # Points are dense round the narrowest part, and ever further apart in the tails.
    narrowest = np.where(share > 1e-3 * share.max(axis=0), width, np.inf).argmin(axis=0)
    units = np.arange(mode.shape[1])
    centre, scale = mode[narrowest, units], np.minimum(3 * width[narrowest, units], 4.0)
    first, last = (np.arcsinh((end - centre) / scale) for end in (ends[0].min(axis=0), ends[1].max(axis=0)))
    count = min(ceil((last - first).max() / _STEP) + 1, _MOST_POINTS)
    step = (last - first) / (count - 1)
    rising = np.exp(first[:, None] + step[:, None] * np.arange(count))
    falling = 1 / rising

    terms = np.empty((len(units), 4, count))
    offset = np.multiply(rising - falling, 0.5 * scale[:, None], out=terms[:, 0])
    np.multiply(offset, offset, out=terms[:, 1])
    terms[:, 2] = softplus(offset + centre[:, None]) if trials.any() else 0.0
    terms[:, 3] = 1.0
    apart = centre - mean
    constant = successes * centre - 0.5 * precision * apart * apart - peak
    factors = np.stack([successes - precision * apart, -0.5 * precision, -trials, constant])
    height = np.ascontiguousarray(factors.T) @ terms
    np.exp(height.clip(-100.0, 100.0, out=height), out=height)
    spacing = rising + falling
    scaled = (share.T + 1e-100) / np.einsum("upg,ug->up", height, spacing)
    mass = (scaled[:, None] @ height).swapaxes(0, 1)
    if by_node:
        nodes = (height * scaled[..., None]).reshape(len(units), -1, len(weights), count).sum(axis=1)
        mass = np.concatenate([mass, nodes.swapaxes(0, 1)])
    mass *= spacing

    # Midway between points, where this correction makes the running sum good to the fourth order.
    below = mass.cumsum(axis=2)
    below = (below[..., :-1] + (mass[..., 1:] - mass[..., :-1]) / 24) / below[..., -1:]
    points = centre[:, None] + (offset[:, 1:] + offset[:, :-1]) / (2 * np.cosh(step / 2))[:, None]
    return Marginals(points, _score(below))


def _score(probability: FloatArray) -> FloatArray:
    """Close to the normal quantile, at a fifth of the cost: the scale on which a posterior is straight."""
    both = np.minimum(np.maximum(4 * probability * (1 - probability), 1e-14), 1.0)
    return np.copysign(np.sqrt(-np.pi / 2 * np.log(both)), probability - 0.5)


def _interpolate(wanted: FloatArray, known: FloatArray, values: FloatArray) -> FloatArray:
    """Row by row, through the four nearest points, and never outside the two nearest."""
    units, count = known.shape
    after: IntArray = (known < wanted[..., None]).sum(axis=-1)
    start = count * np.arange(units)
    near = start + np.minimum(np.maximum(after - 2, 0), count - 4) + np.arange(4)[:, None, None]
    x, y = known.take(near), values.take(near)
    lowest = values.take(start + np.maximum(after - 1, 0))
    highest = values.take(start + np.minimum(after, count - 1))
    apart = np.minimum(np.maximum(wanted, x[0]), x[3]) - x
    for order in (1, 2, 3):  # Neville's scheme
        y = y[:-1] + (y[1:] - y[:-1]) * (apart[:-order] / np.maximum(x[order:] - x[:-order], 1e-15))
    result: FloatArray = np.minimum(np.maximum(y[0], lowest), highest)
    return result
