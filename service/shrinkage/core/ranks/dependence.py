"""How units' true values move together, through the coefficients, groups and spreads that they share."""

import numpy as np

from shrinkage.core.arrays import FloatArray, IntArray
from shrinkage.core.population import Population
from shrinkage.core.posterior import Posterior
from shrinkage.core.problem import Rows


def correlation(population: Population, rows: Rows, posterior: Posterior, sets: IntArray) -> FloatArray:
    """Of the log-odds, among the rows of each set: shape (n_sets, size, size) from (n_sets, size)."""
    members, (count, size) = sets.ravel(), sets.shape
    coefficients = population.coefficient_loadings(rows, members)
    groups = population.group_loadings(rows, members)
    predictor_variance = (coefficients * coefficients).sum(axis=1) + sum(group * group for group in groups)
    root_weights = np.sqrt(population.weights)[:, None]
    gain = root_weights * posterior.shared_deviation[:, members] / np.sqrt(predictor_variance + 1e-300)

    def products(loadings: FloatArray) -> FloatArray:
        by_set = loadings.reshape(-1, count, size).transpose(1, 0, 2)
        return by_set.mT @ by_set

    log_odds = posterior.log_odds[:, members]
    between_nodes = root_weights * (log_odds - population.weights @ log_odds)
    covariance = products(np.concatenate([coefficients * gain[:, None], between_nodes[:, None]], axis=1))
    for loadings, group in zip(groups, rows.groups[:, sets], strict=True):
        covariance += products(loadings * gain) * (group[:, :, None] == group[:, None, :])

    own = (population.weights @ posterior.residual_variance[:, members]).reshape(count, size)
    diagonal = covariance.reshape(count, -1)[:, :: size + 1]
    diagonal += own + 1e-10 * diagonal + 1e-30  # units with no spread of their own are put in any order
    deviation = np.sqrt(diagonal)
    covariance /= deviation[:, :, None] * deviation[:, None, :]
    return covariance
