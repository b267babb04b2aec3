"""What a normal population is worth in trials."""

import numpy as np

from shrinkage.core.logistic import expit, rule_for


def equivalent_prior_trials(centre: float, tau: float) -> float | None:
    """a + b of the beta with the mean and variance of expit(Normal(centre, tau**2)); None without spread."""
    rule = rule_for(tau + 1)
    rates = expit(tau * rule.nodes - abs(centre))  # the rarer outcome keeps its digits
    mean = rule.weights @ rates
    variance = rule.weights @ np.square(rates - mean)
    return max(float(mean * (1 - mean) / variance) - 1, 0.0) if tau > 0 and variance > 0 else None
