"""Well-formed requests from the far ends of what the contract allows."""

_TRIALS = ([1], [0, 1, 2], [10], [5, 30, 120], [0, 3, 40, 10**4], [1, 10, 10**9], [10**9])
_RATES = ([0], [1], [0, 1], [0.5], [0.4, 0.6, 0.7, 0.75], [0, 1e-9, 1e-3], [0, 0.01, 0.5, 0.99, 1])
_NUMBERS = (
    [7],
    [0, 1],
    [48.5, 55, 61.5, 70],
    [1e-300, 0, 5e-324],
    [-1e308, 0, 1e308],
    [1e15, 1e15 + 1],
    [0, 1, 1e9],
)
_TEXTS = (["a"], ["a", "b"], [True, False, None], ["", "=1", "<b>", "\x00", "😀" * 200, "intercept", None])
_SHARES = (5e-324, 1e-9, 0.01, 0.5, 0.6, 0.9, 0.999999, 1 - 2**-53)
_OPTIONS = {
    "level": _SHARES,
    "higher_is_better": [False],
    "threshold": _SHARES,
    "flag_probability": _SHARES,
    "tail": _SHARES[:4],
    "hide_below": [1, 2, 11],
    "include": [["explanation"], ["explanation", "model"]],
}


def extreme_request(draw):
    """`draw` is a random.Random."""
    trials, rates = draw.choice(_TRIALS), draw.choice(_RATES)
    kinds = {"x": _NUMBERS, "y": _NUMBERS, "mode": _TEXTS, "subject": [range(3)], "course": [range(9)]}
    covariates = {name: draw.choice(kind) for name, kind in kinds.items() if draw.random() < 0.35}
    cohorts = draw.choice([[None], [None], [None, "May", "June"]])
    units = []
    for index in range(draw.choice([2, 3, 5, 12, 40, 150])):
        count = draw.choice(trials)
        units.append(
            {
                "id": f"{draw.choice(_TEXTS[-1])}{index}",
                "successes": round(count * draw.choice(rates)),
                "trials": count,
                "cohort": draw.choice(cohorts),
                "covariates": {name: draw.choice(values) for name, values in covariates.items()},
            }
        )
    groups = [name for name in ("subject", "course") if name in covariates]
    return {
        "units": units,
        "method": draw.choice(["logit_normal", "beta_binomial", "fay_herriot"]),
        "uncertainty": draw.choice(["full", "plug_in"]),
        "groups": groups,
        "rank_within": draw.choice([None, *groups]),
        **{name: draw.choice(values) for name, values in _OPTIONS.items() if draw.random() < 0.3},
    }
