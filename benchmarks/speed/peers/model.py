"""The model as the peers take it, and how far their answers lie from the service's."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Arrays:
    """`design` is (n_units, n_coefficients). `levels` numbers the groups, outermost first, then the units."""

    names: list[str]
    design: np.ndarray
    scaled_design: np.ndarray
    levels: np.ndarray


@dataclass(frozen=True)
class PeerFit:
    """`spreads` follow `Arrays.levels`, and `coefficients` are those of the scaled design."""

    milliseconds: float
    spreads: np.ndarray
    coefficients: np.ndarray


def arrays_of(data):
    """Numbers are standardised for the peers, which converge sooner that way."""
    columns = {"intercept": np.ones(len(data))}
    scaled = {}
    for name, values in data.sample.covariates.items():
        if values.dtype.kind == "f":
            columns[name], scaled[name] = values, (values - values.mean()) / values.std()
        elif name not in data.groups:
            columns |= {f"{name}={level}": values == level for level in np.unique(values)[1:]}
    paths = [data.sample.covariates[name] for name in data.groups]
    groups = [
        np.unique(np.column_stack(paths[: depth + 1]), axis=0, return_inverse=True)[1].ravel()
        for depth in range(len(paths))
    ]
    design, scaled_design = (np.column_stack(list(each.values())) for each in (columns, columns | scaled))
    return Arrays(list(columns), design, scaled_design, np.column_stack([*groups, np.arange(len(data))]))


def fit_gap(data, fit, peer):
    """The largest difference between the service's `fit` and a peer's, in a spread or a linear predictor.

    The beta-binomial's spread is taken as 1 / sqrt(1 + prior_trials).
    """
    arrays = arrays_of(data)
    own = (1 + fit["prior_trials"]) ** -0.5 if fit["tau"] is None else fit["tau"]
    spreads = [*(fit["group_taus"][name] for name in data.groups), own]
    predictor = arrays.design @ [fit["coefficients"][name] for name in arrays.names]
    gaps = np.concatenate([spreads - peer.spreads, predictor - arrays.scaled_design @ peer.coefficients])
    return np.abs(gaps).max()
