import json
import socket
from contextlib import closing
from http.client import HTTPConnection

import pytest

from benchmarks import oversize
from benchmarks.service import running_service
from shrinkage.limits import Limits
from tests.web.calls import head_of_post, post, problem_of

LOWERED = Limits(
    max_body_bytes=200_000,
    max_workbook_bytes=2**20,
    max_units=100,
    max_cohorts=5,
    max_coefficients=6,
    max_group_levels=2,
    max_trials=1000,
)
CASES = oversize.cases(LOWERED)


@pytest.fixture(scope="module")
def limited():
    with running_service(**vars(LOWERED)) as service:
        yield service


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_input_past_a_limit_is_refused_by_name_and_the_next_request_succeeds(limited, case):
    request = case.build()
    assert (
        case.words in problem_of(post(limited, request.pop("content", None), **request), case.status).detail
    )
    assert post(limited).status_code == 200


def test_a_body_declared_too_large_is_refused_before_it_is_sent(limited):
    with socket.create_connection((limited.host, limited.port), timeout=60) as caller:
        caller.sendall(head_of_post(10**12))
        assert caller.recv(100).startswith(b"HTTP/1.1 413 ")


@pytest.mark.parametrize(("path", "status"), [("/v1/estimates", 413), ("/nowhere", 404)])
def test_an_early_refusal_reaches_a_caller_who_reads_only_after_sending(limited, path, status):
    with closing(HTTPConnection(limited.host, limited.port, timeout=60)) as caller:
        caller.request("POST", path, bytes(50 * 2**20), {"Connection": "close"})  # as urllib and nginx do
        assert json.load(caller.getresponse())["status"] == status
