"""The form of an error, and the limits that a JSON request can pass."""

import json
from dataclasses import replace

import pytest

from shrinkage import operations
from shrinkage.errors import TooLarge
from shrinkage.limits import Limits
from shrinkage.schema.options import MAX_NAMES
from tests.contract.calls import answer, refusal, send, units

COMPUTING = ["estimates", "comparisons", "funnel", "plots/funnel", "plots/ranks", "plots/shrinkage"]


@pytest.mark.parametrize("path", COMPUTING)
def test_every_endpoint_refuses_with_the_same_problem(client, path):
    response = send(client, {"units": units(successes=51)}, path)
    message = "Unit 'F' has successes=51 but trials=50. Successes cannot exceed trials: check both counts."
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json() == {
        "type": "about:blank",
        "title": "Unprocessable Content",
        "status": 422,
        "detail": message,
        "errors": [{"location": "units[5].successes", "message": message}],
    }


@pytest.mark.parametrize(("successes", "rest"), [(11, "2,999 more"), ("six", "Over 50 faults")])
def test_the_first_fifty_faults_are_listed(client, successes, rest):
    problem = refusal(
        client, {"units": [{"id": i, "successes": successes, "trials": 10} for i in range(3000)]}
    )
    assert [fault.location for fault in problem.errors] == [f"units[{i}].successes" for i in range(50)]
    assert rest in problem.detail


def test_a_fault_is_found_at_the_end_of_a_long_request(client):
    many = [{"id": index, "successes": 1, "trials": 2} for index in range(2500)]
    [fault] = refusal(client, {"units": [*many, *units(trials="50")]}).errors
    assert fault.location == "units[2505].trials"


def test_the_request_is_not_echoed(client):
    long = "x" * 100_000
    sent = units(id=long, successes=long, labels={"teacher": "PRIVATEWORD"}, **{long: 1})
    for body in ({"units": sent}, {"units": sent, long: 1, "method": long}):
        response = send(client, body)
        assert response.status_code == 422
        assert len(response.content) < 2000
        assert "PRIVATEWORD" not in response.text


def test_the_most_trials_are_taken_and_one_more_is_not(client):
    assert answer(client, {"units": units(trials=10**9)})["units"][-1]["trials"] == 10**9
    problem = refusal(client, {"units": units(trials=10**9 + 1)}, 413)
    assert "1,000,000,000 (SHRINKAGE_MAX_TRIALS)" in problem.detail
    assert problem.errors[0].location == "units[5].trials"


def _with(extra, **options):
    return json.dumps({"units": [unit | extra(i) for i, unit in enumerate(units())], **options}).encode()


AT_THE_LIMIT = {
    "max_body_bytes": (_with(lambda _: {}), len(_with(lambda _: {}))),
    "max_units": (_with(lambda _: {}), 6),
    "max_cohorts": (_with(lambda i: {"cohort": i % 3}), 3),
    "max_coefficients": (_with(lambda i: {"covariates": {"mode": "abc"[i % 3]}}), 3),
    "max_group_levels": (_with(lambda i: {"covariates": {"a": i // 4, "b": i // 2}}, groups=["a", "b"]), 2),
}


@pytest.mark.parametrize("limit", AT_THE_LIMIT)
def test_a_limit_is_the_most_that_is_taken(limit):
    body, size = AT_THE_LIMIT[limit]
    reply = operations.run("estimates", body, "", "json", replace(Limits(), **{limit: size}))
    assert len(json.loads(reply.body)["units"]) == 6
    with pytest.raises(TooLarge, match=f"SHRINKAGE_{limit.upper()}"):
        operations.run("estimates", body, "", "json", replace(Limits(), **{limit: size - 1}))


SWELLING = {
    "empty objects": (lambda: b'{"units":[' + b"{}," * 2_100_000 + b"{}]}", "objects and lists"),
    "small values": (lambda: b'{"groups":[' + b"1," * 11_200_000 + b"1]}", "values"),
    "one huge object": (lambda: b"{" + b'"a":1,' * 500_001 + b'"a":1}', "keys"),
    "a name for each unit": (
        lambda: {"units": [units(id=i, labels={str(i): ""})[-1] for i in range(MAX_NAMES + 1)]},
        "differently named labels",
    ),
    "one wide unit": (lambda: {"units": units(**dict.fromkeys(map(str, range(3 * MAX_NAMES))))}, "fields"),
}


@pytest.mark.parametrize(("build", "words"), SWELLING.values(), ids=SWELLING)
def test_a_body_that_would_swell_in_memory_is_refused(client, build, words):
    assert words in refusal(client, build(), 413).detail
