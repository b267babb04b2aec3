"""The service against other programs."""

from contextlib import contextmanager

import numpy as np

from benchmarks.speed.data import nested_term
from benchmarks.speed.markdown import duration, table
from benchmarks.speed.peers import MissingPeer
from benchmarks.speed.peers.gpboost import DRAWS, GPBoost
from benchmarks.speed.peers.model import fit_gap
from benchmarks.speed.peers.r import RPackage
from benchmarks.speed.targets import at_least, verdict
from tests.accuracy.support import fall_2024, field

# How far answers may lie apart. Laplace's approximation is up to 0.04 off on the real term.
_SAME_MODEL, _LAPLACE, _SIMULATED = 0.005, 0.05, 0.02


def fits(bench):
    """Fits against the peers."""
    print("\nThe service's `plug_in` fit is the `fit` phase of Server-Timing; a peer's is its fitting call.")
    print("The gap is the largest difference in a spread or a linear predictor.")
    rows = []
    with _optional(bench, "the fit against GPBoost"):
        for data in bench.colleges(640, 10_000, 100_000, quick=(640, 10_000)):
            target = at_least(2 if len(data) < 10_000 else 4)
            rows.append(_fit_row(bench, data, "logit_normal", GPBoost(data), "Laplace", target, _LAPLACE))
    for method, package, setting, target, sizes in (
        ("logit_normal", "lme4", "glmer, nAGQ = 11", at_least(200), (640, 5000)),
        ("beta_binomial", "glmmTMB", "betabinomial", at_least(50), (640, 5000)),
        ("fay_herriot", "metafor", "rma, ML", at_least(50), (640,)),  # its time grows with the cube
    ):
        with _optional(bench, f"the fit against {package}"):
            for data in bench.colleges(*sizes):
                peer = RPackage(bench.r, package, data)
                rows.append(_fit_row(bench, data, method, peer, setting, target, _SAME_MODEL))
    table(rows)


def requests(bench):
    """Whole requests against GPBoost and simulated ranks."""
    print("\nThe default request with a threshold, against a fit and draws that pay for no HTTP or JSON.")
    print("The gap is the largest mean difference in estimates, probabilities or rank ends as a share of K.")
    rows = []
    with _optional(bench, "requests against GPBoost"):
        for data in bench.colleges(640, 10_000):
            rows.append(_request_row(bench, data, GPBoost(data)))
    table(rows)


def nested(bench):
    """A real term, nested in courses and subjects."""
    try:
        data = nested_term(fall_2024(bench.shared)[0]["units"])
    except FileNotFoundError as error:
        reason = f"{error.filename} is not there. The data are not part of the project: see --shared."
        return bench.score.skip("the real term", reason)
    print("\nFall 2024 at UT Dallas. The gap is between the peer's fit and the service's `plug_in` one.")
    rows = []
    with _optional(bench, "the nested fit against GPBoost"):
        peer = GPBoost(data)
        rows.append(_fit_row(bench, data, "logit_normal", peer, "Laplace, Cholesky", at_least(3), _LAPLACE))
    with _optional(bench, "the nested request against lme4"):
        peer = RPackage(bench.r, "lme4", data)
        gap = _gap(data, bench.post(data.request(uncertainty="plug_in")), peer)
        runs = {
            "default request": bench.post(data.request(threshold=None)).whole,
            f"{peer.name} (glmer, Laplace), fit alone": lambda: peer.fit().milliseconds,
        }
        rows.append(_row(bench, data, runs, at_least(5), gap, _LAPLACE))
    table(rows)


@contextmanager
def _optional(bench, what):
    try:
        yield
    except MissingPeer as missing:
        bench.score.skip(what, missing)


def _gap(data, post, peer):
    return fit_gap(data, post.answer()["fits"][0], peer.fit())


def _fit_row(bench, data, method, peer, setting, target, tolerance):
    post = bench.post(data.request(method=method, uncertainty="plug_in"))
    runs = {f"`{method}` fit": post.fit, f"{peer.name} ({setting})": lambda: peer.fit().milliseconds}
    return _row(bench, data, runs, target, _gap(data, post, peer), tolerance)


def _request_row(bench, data, peer):
    post = bench.post(data.request())
    answer, (results, _) = post.answer(), peer.fit_and_rank()
    gap = max(
        np.abs(field(answer, name) - values).mean() / (len(data) if name.startswith("rank") else 1)
        for name, values in results.items()
    )
    runs = {
        "default request": post.whole,
        f"{peer.name}, then {DRAWS:,} draws": lambda: peer.fit_and_rank()[1],
    }
    return _row(bench, data, runs, at_least(15), gap, _SIMULATED)


def _row(bench, data, runs, target, gap, tolerance):
    """`runs` holds the service's run and then the peer's, by name."""
    (what, ours), (against, theirs) = bench.race(runs).items()
    name, agree = f"{what} against {against}, {data.name}", gap <= tolerance
    # Beating a program that found something else meets no target.
    ratio = bench.score.judge(name, theirs / ours, target if agree else None)
    if not agree:
        bench.score.disagreements.append(name)
    return {
        "What": what,
        "Against": against,
        "Units": data.name,
        "Service": duration(ours),
        "Peer": duration(theirs),
        "Times as fast": ratio,
        "Target": target,
        "Result": verdict(ratio) if agree else "answers differ",
        "Gap": f"{gap:.1g}" if gap >= 1e-4 else "< 0.0001",
    }
