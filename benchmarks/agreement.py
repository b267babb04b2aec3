"""The largest gaps to answers found another way: python -m benchmarks.agreement [FOLDER]

The cases and the oracles are the tests'. FOLDER holds `reference/`, with more sets of answers from R than the
two in tests/data.
"""

import argparse
import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from benchmarks.studies import print_head, print_row
from shrinkage.limits import Limits
from shrinkage.operations import run
from tests.accuracy import test_full_posterior, test_plug_in_ranks
from tests.accuracy.support import DATA, METHODS, REFERENCE_SETS, field, reference_set
from tests.oracles import full_posterior, maximum_likelihood, plug_in_ranks


def ask(body):
    return json.loads(run("estimates", json.dumps(body).encode(), "application/json", "json", Limits()).body)


def unit_gaps(answer, expected):
    gaps = {
        name: abs(field(answer, name) - expected[name]).max()
        for name in ("estimate", "lower", "upper", "shrinkage_weight")
    }
    return {
        "estimate": gaps["estimate"],
        "interval end": max(gaps["lower"], gaps["upper"]),
        "weight": gaps["shrinkage_weight"],
    }


def rank_gaps(answer, ranks):
    ends = ranks.gap(*(field(answer, name) for name in ("rank", "rank_lower", "rank_upper")))
    tails = [field(answer, "prob_bottom") - ranks.prob_bottom(), field(answer, "prob_top") - ranks.prob_top()]
    return {"rank end, in ranks": ends.max(), "tail probability": np.abs(tails).max()}


def to_r(name, method, folder):
    body, answers = reference_set(name, SimpleNamespace(getfixturevalue=lambda _: folder))
    answer, expected = ask({**body, "method": method}), answers[method]
    gap = abs(answer["fits"][0]["log_likelihood"] - expected["log_likelihood"])
    return unit_gaps(answer, expected["units"]) | {"log-likelihood": gap}


def to_brute_force(body):
    answer, posterior = ask(body), full_posterior(body)
    ranked = [rank_gaps(answer, posterior.ranks())] + [
        rank_gaps(ask({**body, "rank_within": name}), posterior.ranks(rank_within=name))
        for name in body.get("groups", [])
    ]
    return unit_gaps(answer, posterior.summary()) | _largest(ranked)


def to_joint_draws(body):
    body = {**body, "uncertainty": "plug_in"}
    return rank_gaps(ask(body), plug_in_ranks(maximum_likelihood(body)))


def _largest(gaps):
    return {name: max(each[name] for each in gaps) for name in gaps[0]}


def report(folder):
    def by(compare):
        return lambda body, method: compare({**body, "method": method})

    sets = [name for name in REFERENCE_SETS if folder or (DATA / name).is_dir()]
    plug_in = [body for body in test_plug_in_ranks.CASES.values() if len(body["units"]) <= 640]
    print_head(
        "Largest absolute gap", "comparison", "cases", "quantity", *(f"`{method}`" for method in METHODS)
    )
    for title, cases, compare in (
        ("`plug_in` to R", sets, lambda name, method: to_r(name, method, folder)),
        ("default to brute force", test_full_posterior.CASES.values(), by(to_brute_force)),
        ("the same with groups", test_full_posterior.NESTED.values(), by(to_brute_force)),
        ("`plug_in` to joint draws", plug_in, by(to_joint_draws)),
    ):
        gaps = [_largest([compare(case, method) for case in cases]) for method in METHODS]
        for name in gaps[0]:
            print_row(title, len(cases), name, *(f"{each[name]:.2g}" for each in gaps))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    report(parser.parse_args().folder)
