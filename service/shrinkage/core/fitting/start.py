"""First guesses, from the empirical logits."""

import numpy as np

from shrinkage.core.arrays import FloatArray
from shrinkage.core.fitting.tree import Sites, Tree
from shrinkage.core.gram import gram_matrix
from shrinkage.core.logistic import empirical_logit
from shrinkage.core.problem import Problem

_SCAN = np.concatenate([[0.0], np.geomspace(0.02, 50, 14)])  # multiples of the first guess
_WORTH_CLIMBING = 3.0  # log-likelihood below the best of the scan


def moment_estimates(problem: Problem) -> tuple[FloatArray, float]:
    """Coefficients and the units' variance, ignoring groups, by two rounds of weighted least squares."""
    rows = problem.rows
    observed, precision = empirical_logit(rows.successes, rows.trials)
    sampling_variance, variance = 1 / precision, 0.2
    for _ in range(2):
        weight = 1 / (sampling_variance + variance)
        total = weight * rows.copies
        gram = gram_matrix(rows.columns, total) + problem.penalty
        coefficients = np.linalg.solve(gram, rows.columns @ (total * observed))
        residual = observed - coefficients @ rows.columns
        total *= weight
        variance = max(0.0, float(total @ (residual * residual - sampling_variance) / total.sum()))
    return coefficients.astype(np.float64), variance


def normal_tree(problem: Problem, variances: FloatArray) -> Tree:
    """The Fay-Herriot posterior at each row of `variances`."""
    observed, precision = empirical_logit(problem.rows.successes, problem.rows.trials)
    weight = precision / (1 + precision * variances[:, :1])
    return Tree(problem, variances, Sites(weight, weight * observed))


def first_tree(problem: Problem) -> Tree:
    """Share the spread evenly between the units and each level of groups."""
    variances = np.zeros((1, 1 + len(problem.parents)))
    least = 0.01 if problem.plug_in else 0.5 / problem.units**0.5
    variances[0, problem.free] = max(moment_estimates(problem)[1], least) / len(problem.free)
    return normal_tree(problem, variances)


def likely_peaks(problem: Problem, variance: float) -> list[tuple[FloatArray, float]]:
    """Coefficients and variance near each peak of the likelihood: few unequal units can give it two."""
    rows = problem.rows
    observed, precision = empirical_logit(rows.successes, rows.trials)
    variances = _SCAN * (variance + 1 / np.median(precision))
    tree = normal_tree(problem, variances[:, None])
    weight = tree.sites.precision
    height = 0.5 * (np.log(weight) - weight * (observed - tree.mean) ** 2) @ rows.copies
    around = np.concatenate([[-np.inf], height, [-np.inf]])
    peaks = (height >= around[:-2]) & (height > around[2:]) & (height > height.max() - _WORTH_CLIMBING)
    return [(tree.population.coefficients[peak], float(variances[peak])) for peak in np.flatnonzero(peaks)]
