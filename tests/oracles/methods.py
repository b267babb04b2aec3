"""The three models of one unit, given its linear predictor and the spread.

Predictors have shape (..., units), and the spread broadcasts against them. For the beta-binomial the spread
is s, where prior_trials = 1 / (s^2 m (1 - m)) and m is the mean rate with a half added to each count.
"""

import numpy as np
from scipy.special import betaln, expit, gammaln

from tests.oracles.density import Density


class Method:
    def __init__(self, successes, trials):
        self.successes, self.trials, self.failures = successes, trials, trials - successes
        self.log_choose = gammaln(trials + 1) - gammaln(successes + 1) - gammaln(self.failures + 1)
        self.logit = np.log((successes + 0.5) / (self.failures + 0.5))
        self.variance = 1 / (successes + 0.5) + 1 / (self.failures + 0.5)

    def blend(self, predictor, spread):
        weight = self.variance / (self.variance + spread**2)
        return weight * predictor + (1 - weight) * self.logit

    def estimate(self, mean_of):
        """The point estimate, given a way to take the posterior mean of a function of the log-odds."""
        return mean_of(expit)


class LogitNormal(Method):
    def posterior(self, predictor, spread):
        return Density(self.successes, self.trials, predictor, spread**-2.0, self.blend(predictor, spread))

    def log_likelihood(self, predictor, spread, nodes=64):
        integral = self.posterior(predictor, spread).log_integral(nodes)
        return self.log_choose + integral - np.log(spread * np.sqrt(2 * np.pi))

    def weight(self, predictor, spread):
        posterior = self.posterior(predictor, spread)
        mean = posterior.mean(lambda t: t, 64)
        return posterior.mean(lambda t: (t - mean) ** 2, 64) / spread**2

    def draw(self, predictor, spread, random):
        return self.posterior(predictor, spread).draw(random)


class FayHerriot(Method):
    def posterior(self, predictor, spread):
        mean = self.blend(predictor, spread)
        return Density(0.0, 0.0, mean, 1 / self.variance + spread**-2.0, mean)

    def log_likelihood(self, predictor, spread, nodes=None):
        variance = self.variance + spread**2
        return -(np.log(2 * np.pi * variance) + (self.logit - predictor) ** 2 / variance) / 2

    def weight(self, predictor, spread):
        return self.variance / (self.variance + spread**2)

    def draw(self, predictor, spread, random):
        return random.normal(self.blend(predictor, spread), (1 / self.variance + spread**-2.0) ** -0.5)

    def estimate(self, mean_of):
        return expit(mean_of(lambda t: t))


class BetaBinomial(Method):
    def prior_trials(self, spread):
        rate = np.mean((self.successes + 0.5) / (self.trials + 1))
        return 1 / (spread**2 * rate * (1 - rate))

    def _prior(self, predictor, spread):
        return self.prior_trials(spread) * expit(predictor), self.prior_trials(spread) * expit(-predictor)

    def _shapes(self, predictor, spread):
        a, b = self._prior(predictor, spread)
        return a + self.successes, b + self.failures

    def posterior(self, predictor, spread):
        a, b = self._shapes(predictor, spread)
        return Density(a, a + b, 0.0, 0.0, np.log(a / b))

    def log_likelihood(self, predictor, spread, nodes=None):
        prior = betaln(*self._prior(predictor, spread))
        return self.log_choose + betaln(*self._shapes(predictor, spread)) - prior

    def weight(self, predictor, spread):
        return 1 / (1 + self.trials / self.prior_trials(spread))

    def draw(self, predictor, spread, random):
        # Gamma(a) is Gamma(a + 1) * U^(1/a). In logs it cannot underflow to 0 and so tie with another unit.
        first, second = (
            np.log(random.gamma(shape + 1)) - random.exponential(size=shape.shape) / shape
            for shape in self._shapes(predictor, spread)
        )
        return first - second


METHODS = {"logit_normal": LogitNormal, "fay_herriot": FayHerriot, "beta_binomial": BetaBinomial}
