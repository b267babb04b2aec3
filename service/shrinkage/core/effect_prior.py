"""The prior on the coefficients. Each covariate either matters or hardly does, and which is not known.

If all were taken to matter, a useless one would keep most of its chance effect, and that would set the order
of units that hardly differ. A choice says for each covariate whether it matters.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaln

from shrinkage.core.arrays import BoolArray, FloatArray, IntArray

INTERCEPT_SD = 3.0
SLIGHT_SD = 0.05  # of the effects of a covariate that hardly matters; otherwise it is 1


@dataclass(frozen=True)
class EffectPrior:
    """The coefficients are `factors` @ effects, which are independent normals.

    `owners` numbers each effect's covariate from 0. The first effect is the intercept's, and has none.
    """

    factors: FloatArray
    owners: IntArray

    @cached_property
    def covariates(self) -> int:
        return int(self.owners.max(initial=-1)) + 1

    @cached_property
    def widest(self) -> FloatArray:
        """The coefficients' precision where every covariate matters."""
        return np.linalg.inv(self.factors @ self.factors.T).astype(np.float64, copy=False)

    @cached_property
    def to_effects(self) -> FloatArray:
        """The matrix that takes coefficients to their most likely effects, if every covariate matters."""
        return self.factors.T @ self.widest

    def precisions(self, choices: BoolArray) -> FloatArray:
        """Of the coefficients, for `choices` of shape (n_choices, n_covariates)."""
        variances = np.ones((len(choices), 1, 1 + len(self.owners)))
        variances[:, 0, 1:] = np.where(choices, 1.0, SLIGHT_SD**2)[:, self.owners]
        return np.linalg.inv((self.factors * variances) @ self.factors.T).astype(np.float64, copy=False)


def log_probability(choices: BoolArray) -> FloatArray:
    """Any number of covariates is as likely to matter as any other, and so is any set of that many."""
    matter = choices.sum(axis=1)
    return np.asarray(betaln(1 + matter, 1 + choices.shape[1] - matter))
