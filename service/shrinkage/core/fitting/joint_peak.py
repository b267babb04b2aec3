"""The peak of the posterior of the spreads, under the leading choice of the covariates' scales."""

from dataclasses import replace

import numpy as np

from shrinkage.core.fitting.choices import Choices, open_choices
from shrinkage.core.fitting.spread_search import Peak, search
from shrinkage.core.fitting.start import first_tree
from shrinkage.core.problem import Problem

_MANY_UNITS = 100  # with fewer, the nodes of the spreads reach far enough to find the peak themselves
_MOST_ROUNDS = 4


def joint_peak(problem: Problem) -> tuple[Peak, Choices | None]:
    """What a narrower scale leaves unexplained goes to the spreads, so each is found given the other."""
    # The nodes correct their own centre, so the peak need only be rough.
    errors, tolerance = (0.5, 0.1) if len(problem.free) > 1 else (1.0, 0.3)
    peak = search(first_tree(problem), problem.free, errors=errors, tolerance=tolerance)
    tree = peak.sweep.tree
    choices = open_choices(tree)
    for _ in range(_MOST_ROUNDS if problem.units > _MANY_UNITS else 0):
        if choices is None:
            break
        effects, _, log_posterior = choices.posteriors(tree)
        leading = log_posterior.argmax()
        moved = problem.prior.factors @ effects[0, leading] - tree.population.coefficients[0]
        # This misfit is on the scale of a chi-squared, and moves a spread by under a standard error.
        if moved @ tree.coefficient_site()[0][0] @ moved < problem.fewest_draws**0.5:
            break
        chosen = replace(problem, node_precisions=choices.precisions[leading])
        start = peak.sweep.moved_to(peak.variances[None], chosen)
        peak = search(start, problem.free, errors=errors, tolerance=tolerance)
        tree = peak.sweep.tree
        choices = open_choices(tree)
    if tree.problem is not problem:
        peak = peak._replace(sweep=peak.sweep._replace(tree=tree.under(problem, np.zeros(1, np.int64))))
    return peak, choices
