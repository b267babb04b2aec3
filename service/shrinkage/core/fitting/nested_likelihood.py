"""The log-likelihood with groups, to the digits that are reported."""

import numpy as np

from shrinkage.core.fitting.propagation import Sweep


def nested_log_likelihood(settled: Sweep) -> float:
    """At one node, with the coefficients known.

    Expectation propagation matches each unit's first two cumulants. Each pair of units that share a group
    adds the product of their k-th standardised cumulants and of their correlation to the k, over k factorial.
    The third and the fourth are kept, and summed up the tree.
    """
    tree, problem = settled.tree, settled.tree.problem
    mean, variance = tree.cavity
    step = 0.3 * np.sqrt(variance) + 1e-6
    near = problem.evidence(mean + step * np.array([[-1.0], [0.0], [1.0]]), variance, tree.variances[:, :1])
    before, at, after = -near.precision / (1 + near.precision * variance)
    ratio = variance[0] / (tree.variance[0] + 1e-300)
    derivatives = {3: (after - before) / (2 * step[0]), 4: (after - 2 * at + before) / step[0] ** 2}

    total = float(settled.log_evidence()[0]) + problem.log_constant()
    for (order, derivative), factorial in zip(derivatives.items(), (6, 24), strict=True):
        terms, copies = derivative * ratio**order, problem.rows.copies
        for level, first in zip(tree.population.levels[::-1], problem.first_members[::-1], strict=True):
            sums, squares = np.add.reduceat([terms * copies, terms * terms * copies], first, axis=1)
            total += float(level.variance[0] ** order @ (sums * sums - squares)) / (2 * factorial)
            terms, copies = sums * level.carry[0] ** order, np.ones(1)
    return total
