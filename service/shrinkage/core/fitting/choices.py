"""The choices of covariates that matter, among which the data leave any doubt."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from shrinkage.core.arrays import BoolArray, FloatArray, IntArray
from shrinkage.core.effect_prior import SLIGHT_SD, log_probability
from shrinkage.core.fitting.tree import Tree

_UNNOTICED = 0.002  # a move in an effect, in log-odds
_FEWEST_SWITCHES, _MOST_SWITCHES = 2, 10
_MOST_CELLS = 2**18  # in the precisions of all the choices; a quarter with groups, which have more nodes


class Choices(NamedTuple):
    """The coefficients' prior precision under each, and the log of its probability and normalising factor."""

    precisions: FloatArray
    log_factors: FloatArray


def open_choices(tree: Tree) -> Choices | None:
    """As judged at the `tree`'s spreads. None means that every covariate clearly matters."""
    problem, prior = tree.problem, tree.problem.prior
    if not prior.covariates:
        return None
    log_odds, moves = _each_alone(tree)
    # A larger spread can stand in for an effect, so few units or groups settle little.
    count = min([problem.units, *(len(problem.parents[level - 1]) for level in problem.free[1:])])
    doubts = moves * expit(-0.5 * count * np.log1p(2 * np.abs(log_odds) / count))
    unsettled = np.argsort(-doubts, kind="stable")[: np.count_nonzero(doubts > _UNNOTICED)]
    cells = _MOST_CELLS if len(problem.free) == 1 else _MOST_CELLS // 4
    affordable = max((cells // prior.widest.size).bit_length() - 1, _FEWEST_SWITCHES)
    choices = _switched(log_odds > 0, unsettled, min(len(unsettled), affordable, _MOST_SWITCHES))
    if choices.all():
        return None
    precisions = prior.precisions(choices)
    return Choices(precisions, log_probability(choices) + 0.5 * np.linalg.slogdet(precisions)[1])


def _each_alone(tree: Tree) -> tuple[FloatArray, FloatArray]:
    """If all the others matter: the log Bayes factor that a covariate does, and how far that moves it."""
    prior, added = tree.problem.prior, SLIGHT_SD**-2 - 1
    to_effects, identity = prior.to_effects[1:], np.eye(len(prior.owners))
    mean, root = to_effects @ tree.population.coefficients[0], to_effects @ tree.root[0].T
    covariance = root @ root.T - to_effects @ prior.factors[:, 1:] + identity
    # Only a covariate's own block counts, and one decomposition serves all the blocks.
    covariance *= prior.owners == prior.owners[:, None]
    narrowing = identity + added * covariance
    shrunk, pivots = np.linalg.solve(narrowing, mean), np.linalg.cholesky(narrowing).diagonal()
    log_odds = np.log(pivots * SLIGHT_SD) + 0.5 * added * mean * shrunk
    moves = (mean - shrunk) ** 2 + (1 - 1 / pivots) ** 2 * covariance.diagonal()
    owns = prior.owners == np.arange(prior.covariates)[:, None]
    return owns @ log_odds, np.sqrt(np.abs(owns @ moves))


def _switched(likely: BoolArray, unsettled: IntArray, switches: int) -> BoolArray:
    """Every choice for the first `switches` of the `unsettled`, so ordered that neighbours differ by one.

    The other covariates keep their `likely` state. Any that are unsettled also matter when the last switch
    does, since covariates that say nearly the same can each seem slight and yet matter together.
    """
    steps = np.arange(2**switches)[:, None]
    states = ((steps ^ (steps >> 1)) >> np.arange(switches)[::-1]) & 1 > 0
    choices = np.tile(likely, (len(states), 1))
    choices[:, unsettled[:switches]] = states
    if len(unsettled) > switches:
        choices[:, unsettled[switches:]] |= states[:, -1:]
    return choices
