"""successes ~ Binomial(trials, expit(x)), x ~ Normal(predictor, tau**2), integrated exactly."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from shrinkage.core.arrays import FloatArray
from shrinkage.core.estimators.base import (
    BinomialCounts,
    Density,
    Evidence,
    Given,
    Moments,
    mix,
    normal_effect_moments,
)
from shrinkage.core.logistic import Rule, binomial_mode, expit, mean_rate, rule_for


class _Quadrature(NamedTuple):
    """The posterior at nodes `mode + step * rule.nodes`, as `height` relative to that at the mode."""

    rule: Rule
    mode: FloatArray
    step: FloatArray
    height: FloatArray
    log_scale: FloatArray

    def raw_moments(self) -> tuple[FloatArray, FloatArray]:
        """The log-likelihood, and the first four moments of the standardised node."""
        sums = (self.rule.moments @ self.height).reshape(5, *self.mode.shape)
        return self.log_scale + np.log(sums[0]), sums[1:] / sums[0]


def _integrate(given: Given, prior_variance: FloatArray) -> _Quadrature:
    """Centre and scale the nodes on each unit's own mode: a fixed rule misses a precise unit altogether."""
    successes, trials, precision = given.successes, given.trials, 1 / prior_variance
    mode, curvature = binomial_mode(successes, trials, given.mean, precision)
    deviation = 1 / np.sqrt(curvature)
    rule = rule_for(min(sqrt(prior_variance.max()), 2.5 * deviation.max()))

    # Work with the rarer outcome, and relative to the mode, to keep digits with a billion trials.
    distance = np.abs(mode)
    odds = np.exp(-np.minimum(distance, 700.0))
    rarer = np.where(mode > 0, trials - successes, successes)
    step = np.copysign(deviation, -mode)
    offset = mode - given.mean
    prior_slope = offset * precision

    log_height = rule.nodes[:, None] * deviation.ravel()
    if rule.nodes[-1] * deviation.max() > 700:
        np.minimum(log_height, 700.0, out=log_height)
    np.expm1(log_height, out=log_height)
    log_height *= (odds / (1 + odds)).ravel()
    np.log1p(log_height, out=log_height)
    by_unit = log_height.reshape(-1, *mode.shape)
    by_unit *= trials
    quadratic = np.empty((2, *mode.shape))
    np.subtract(rarer * deviation, prior_slope * step, out=quadratic[0])
    np.divide(-0.5 * precision, curvature, out=quadratic[1])
    np.subtract(rule.powers @ quadratic.reshape(2, -1), log_height, out=log_height)

    log_scale = (
        0.5 * (np.log(precision / curvature) - offset * prior_slope)
        - rarer * distance
        - trials * np.log1p(odds)
    )
    return _Quadrature(rule, mode, step, np.exp(log_height, out=log_height), log_scale)


class LogitNormal(BinomialCounts):
    max_spread = 10.0

    def evidence(self, given: Given) -> Evidence:
        effect_variance = given.effect_variance
        if effect_variance.min() < 1e-4:
            # The derivatives below are 0/0 without spread. A millionth of the sampling variance is
            # too little to matter and enough to divide by.
            rate = expit(given.mean)
            effect_variance = np.maximum(effect_variance, 1e-6 / (given.trials * rate * (1 - rate) + 0.01))
        total = effect_variance + given.variance
        quadrature = _integrate(given, total)
        log_likelihood, (first, second, third, fourth) = quadrature.raw_moments()

        # Each derivative of the log-likelihood in `mean` is a cumulant of the posterior, over total**k.
        square = first * first
        spread = second - square
        skew = third - first * (3 * spread + square)
        excess = fourth - 4 * first * skew - 3 * spread * spread - square * (6 * spread + square)
        unit = quadrature.step / total
        unit_squared = unit * unit
        d1 = (quadrature.mode - given.mean) / total + first * unit
        narrowed = spread * unit_squared
        d2 = narrowed - 1 / total
        d3 = skew * unit_squared * unit
        d1_squared = d1 * d1
        kept = effect_variance / total + given.variance * narrowed  # 1 + variance * d2, without cancelling
        return Evidence(
            log_likelihood=log_likelihood,
            pull=d1 / kept,
            precision=-d2 / kept,
            slope=0.5 * (d2 + d1_squared),
            cross=0.5 * d3 + d1 * d2,
            curvature=0.25 * excess * unit_squared * unit_squared + d1 * d3 + d2 * (0.5 * d2 + d1_squared),
        )

    def posterior(self, given: Given) -> tuple[Moments, Density]:
        total = given.effect_variance + given.variance
        quadrature = _integrate(given, total)
        rule, mode, step = quadrature.rule, quadrature.mode, quadrature.step
        log_likelihood, (first, second, _, _) = quadrature.raw_moments()
        mass = (rule.moments[0][:, None] * quadrature.height).reshape(-1, *mode.shape)
        mass /= mass.sum(axis=0)
        rates = expit(np.multiply.outer(rule.nodes, step) + mode)
        rate = mix(mass, rates)
        moments = normal_effect_moments(
            given,
            log_likelihood,
            log_odds=mode + first * step,
            log_odds_variance=(second - first**2) * step**2,
            rate=rate,
            rate_variance=mix(mass, (rates - rate) ** 2),
        )
        return moments, Density(np.ones(1), given.successes, given.trials, given.mean, 1 / total, mode[None])

    def expected_rate(
        self, weights: FloatArray, mean: FloatArray, variance: FloatArray, effect_variance: FloatArray
    ) -> FloatArray:
        return np.minimum(mix(weights, mean_rate(mean, variance + effect_variance)), 1.0)
