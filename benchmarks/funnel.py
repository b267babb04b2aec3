"""The funnel's calibration and speed: python -m benchmarks.funnel [calibration] [speed]"""

import json
import sys
import time
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from shrinkage.analysis.dataset import Dataset
from shrinkage.analysis.examples import units_of
from shrinkage.analysis.funnel import funnel
from shrinkage.analysis.stopwatch import Stopwatch
from shrinkage.core.simulation import college
from shrinkage.limits import Limits
from shrinkage.operations import run
from shrinkage.schema.options import Options

METHODS = ("logit_normal", "beta_binomial", "fay_herriot")


class Setting(NamedTuple):
    """Cohorts of `units` sections, with a median of 45 trials and pass rates near 78%."""

    units: int
    structure: str  # "alike", "covariates" or "groups"


SETTINGS = [
    Setting(10, "alike"),
    Setting(30, "alike"),
    Setting(640, "alike"),
    Setting(30, "covariates"),
    Setting(640, "covariates"),
    Setting(30, "groups"),
    Setting(640, "groups"),
]


def simulate(setting, *, tau, total, seed):
    """About `total` units in independent cohorts. `tau` is the spread that covariates and groups leave."""
    random = np.random.default_rng(seed)
    cohorts = max(1, total // setting.units)
    size = cohorts * setting.units
    trials = np.maximum(random.lognormal(np.log(45), 0.88, size).round(), 5).astype(np.int64)
    log_odds, covariates = random.normal(1.3, tau, size), {}
    if setting.structure == "covariates":
        evening, mark = random.random(size) < 0.35, random.normal(62, 8, size)
        log_odds += -0.4 * evening + 0.025 * (mark - 62)
        covariates = {"mode": np.where(evening, "evening", "day").tolist(), "entry_mark": mark.tolist()}
    if setting.structure == "groups":
        course = np.arange(size) // 5
        log_odds += random.normal(0, 0.4, size)[course]
        covariates = {"course": course.astype(str).tolist()}
    names = (np.arange(size) // setting.units).astype(str).tolist()
    successes = random.binomial(trials, expit(log_odds))
    return Dataset([f"u{unit}" for unit in range(size)], successes, trials, names, covariates)


def shares_outside(setting, yardstick, *, total, seed=1, **options):
    """The shares of units outside the 95% and the 99.8% limits. Chance is tried without real spread."""
    dataset = simulate(setting, tau=0.5 if yardstick == "peers" else 0.0, total=total, seed=seed)
    groups = ["course"] if setting.structure == "groups" else []
    results = funnel(dataset, Options(groups=groups, **options), Limits(), Stopwatch())
    return np.array(results.observed_outside[yardstick]) / len(results.judged)


def calibration(total=10_000):
    print(f"Percent outside the 95% / 99.8% limits, about {total:,} units in each cell\n")
    print("| yardstick | units | structure |", " | ".join(METHODS), "|")
    for yardstick in ("peers", "chance"):
        for setting in SETTINGS:
            shares = (
                100 * shares_outside(setting, yardstick, total=total, method=method) for method in METHODS
            )
            cells = " | ".join(f"{inner:.1f} / {outer:.2f}" for inner, outer in shares)
            print(f"| {yardstick} | {setting.units} | {setting.structure} | {cells} |", flush=True)


def speed():
    outputs = {"estimates": "json", "funnel": "json"}
    outputs |= {f"plots/{plot}": "svg" for plot in ("funnel", "ranks", "shrinkage")}
    print("Time as a multiple of the JSON estimates', in processor time\n")
    print("| method | units | estimates, ms |", " | ".join(list(outputs)[1:]), "|")
    for method in METHODS:
        for sections, repeats in ((10, 21), (640, 21), (10_000, 7), (100_000, 3)):
            units = units_of(college(1, sections=sections, entry_mark=True)[0])
            body = json.dumps({"units": units, "threshold": 0.6, "method": method}).encode()
            rounds = [
                [_seconds(name, body, output) for name, output in outputs.items()] for _ in range(repeats)
            ]
            base, *others = map(median, zip(*rounds, strict=True))
            ratios = " | ".join(f"{other / base:.1f}" for other in others)
            print(f"| {method} | {sections:,} | {1000 * base:.1f} | {ratios} |", flush=True)


def _seconds(operation, body, output):
    start = time.thread_time()
    run(operation, body, "application/json", output, Limits())
    return time.thread_time() - start


if __name__ == "__main__":
    studies = {"calibration": calibration, "speed": speed}
    for name in sys.argv[1:] or studies:
        studies[name]()
