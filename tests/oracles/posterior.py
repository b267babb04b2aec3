"""Joint draws, and the contract's fields worked out from them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from tests.oracles.case import Case
from tests.oracles.ranks import Ranks

_DRAWS_FOR_WEIGHTS = 4_000


@dataclass(frozen=True)
class Posterior:
    """The first axis is the draw. `spreads` has the units' own first, then each level of groups in order."""

    case: Case
    spreads: np.ndarray
    predictors: np.ndarray
    log_odds: np.ndarray
    effective_draws: float

    @classmethod
    def given(cls, case, spreads, predictors, effective_draws, random):
        """Draw each unit's log-odds, given draws of everything above it."""
        blocks = np.array_split(np.arange(len(spreads)), max(1, predictors.size // 30_000))
        log_odds = [case.method.draw(predictors[rows], spreads[rows, :1], random) for rows in blocks]
        return cls(case, spreads, predictors, np.concatenate(log_odds), effective_draws)

    def summary(self):
        case, outside = self.case, (1 - self.case.level) / 2
        lower, upper = expit(np.quantile(self.log_odds, [outside, 1 - outside], axis=0))
        some = slice(None, None, max(1, len(self.spreads) // _DRAWS_FOR_WEIGHTS))
        fields = {
            "estimate": case.method.estimate(lambda function: function(self.log_odds).mean(axis=0)),
            "lower": lower,
            "upper": upper,
            "shrinkage_weight": case.method.weight(self.predictors[some], self.spreads[some, :1]).mean(
                axis=0
            ),
            "prob_worse_than_expected": self._prob_worse_than(self.predictors),
        }
        if "threshold" in case.body:
            fields["prob_worse_than_threshold"] = self._prob_worse_than(logit(case.body["threshold"]))
        return fields

    def _prob_worse_than(self, log_odds):
        return (self.case.direction * (self.log_odds - log_odds) < 0).mean(axis=0)

    def spread_quantiles(self):
        """The lower end, median and upper end of each spread: shape (spreads, 3)."""
        outside = (1 - self.case.level) / 2
        return np.quantile(self.spreads, [outside, 0.5, 1 - outside], axis=0).T

    def ranks(self, **options):
        """`options`, such as rank_within, replace the request's."""
        return Ranks(Case({**self.case.body, **options}), [self.log_odds])
