"""Nested group effects, integrated on a fine grid of their sum."""

import numpy as np
from scipy.special import softmax


class Tree:
    """The group effects given the coefficients and spreads. The grid must resolve every spread but 0."""

    def __init__(self, case, fixed, spreads, *, step=0.04, reach=7):
        self.case = case
        self.grid = step * np.arange(-round(reach / step), round(reach / step) + 1)
        gaps = self.grid[:, None] - self.grid
        # kernels[depth][parent's sum, own sum]
        self.kernels = [softmax(-((gaps / spread) ** 2) / 2, axis=1) for spread in spreads[1:]]
        self.evidence = []  # for each depth: (groups, grid), the likelihood of the units below, scaled

        message = case.method.log_likelihood(fixed + self.grid[:, None], spreads[0], 40).T
        members = np.arange(len(case.units))
        for codes, kernel in zip(case.group_codes[::-1], self.kernels[::-1], strict=True):
            below = np.zeros((codes.max() + 1, len(self.grid)))
            np.add.at(below, codes[members], message)
            peak = below.max(axis=1, keepdims=True)
            self.evidence.insert(0, np.exp(below - peak))
            message = peak + np.log(self.evidence[0] @ kernel.T + 1e-300)
            members = np.unique(codes, return_index=True)[1]
        self.log_likelihood = message[:, len(self.grid) // 2].sum()

    def draw(self, draws, random):
        """Joint draws of the sum of each unit's group effects, from the top down: shape (draws, units)."""
        cells = np.full((draws, len(self.case.units)), len(self.grid) // 2)
        rows = np.arange(len(self.grid))[:, None]
        for codes, kernel, evidence in zip(self.case.group_codes, self.kernels, self.evidence, strict=True):
            for group, likelihood in enumerate(evidence):
                parent = cells[:, np.argmax(codes == group)]
                below = (kernel * likelihood + 1e-300).cumsum(axis=1)
                # Adding the row's number lays the distribution functions end to end, for one search.
                found = np.searchsorted((rows + below / below[:, -1:]).ravel(), parent + random.random(draws))
                cells[:, codes == group] = (found % len(self.grid))[:, None]
        return self.grid[cells]
