"""Predict a later term's pass rates from an earlier one: python -m benchmarks.back_test utd_sections.csv

The file holds the grades of course sections at the University of Texas at Dallas: six terms of `raw_data` in
github.com/acmutd/utd-grades at 16facf5, joined, with a `Term` column. MIT licence, copyright (c) 2022 The
Association for Computing Machinery at UTD.
"""

import argparse
import json
from pathlib import Path

import httpx
import numpy as np

from benchmarks.studies import print_head, print_row
from shrinkage.limits import Limits
from shrinkage.operations import run

PAIRS = [("Fall 2023", "Fall 2024"), ("Fall 2024", "Spring 2025")]
_COLUMNS = {
    "id": "Subject,Catalog Nbr,Section",
    "successes": "A+,A,A-,B+,B,B-,C+,C,C-,CR,P",
    "failures": "D+,D,D-,F,I,NC,W",
}
_GROUPS = {"groups": "Subject,Catalog Nbr"}
_MODELS = {
    "no groups": {},
    "no groups, `plug_in`": {"uncertainty": "plug_in"},
    "groups": _GROUPS,
    "groups, `plug_in`": _GROUPS | {"uncertainty": "plug_in"},
}


def sections(path, term, **options):
    """Upload the file as a user would, and return the term's sections that have students, by id."""
    fields = _COLUMNS | {"where": f"Term={term}"} | options
    upload = httpx.Request("POST", "/", data=fields, files={"file": (path.name, path.read_bytes())})
    reply = run("estimates", upload.read(), upload.headers["Content-Type"], "json", Limits())
    return {unit["id"]: unit for unit in json.loads(reply.body)["units"] if unit["trials"]}


def back_test(path, earlier, later):
    """How many sections are in both terms, and each predictor's RMSE on them, in points."""
    fitted = {name: sections(path, earlier, **options) for name, options in _MODELS.items()}
    before, after = fitted["no groups"], sections(path, later)
    matched = [key for key in before if key in after]

    def column(units, name, keys=matched):
        return np.array([units[key][name] for key in keys])

    predictions = {
        "pooled rate": column(before, "successes", before).sum() / column(before, "trials", before).sum(),
        "raw rate": column(before, "raw_rate"),
        **{name: column(units, "estimate") for name, units in fitted.items()},
    }
    outcome = column(after, "raw_rate")
    return len(matched), {
        name: 100 * np.mean((rates - outcome) ** 2) ** 0.5 for name, rates in predictions.items()
    }


def report(path):
    counts, errors = zip(*(back_test(path, *pair) for pair in PAIRS), strict=True)
    print_head("RMSE in points", "predictor", *(" to ".join(pair) for pair in PAIRS))
    print_row("sections in both terms", *(f"{count:,}" for count in counts))
    for name in errors[0]:
        print_row(name, *(f"{each[name]:.3f}" for each in errors))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path, help="utd_sections.csv")
    report(parser.parse_args().path)
