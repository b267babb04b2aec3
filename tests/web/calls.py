"""What the tests of the web layer share."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil

from benchmarks.traffic import sections
from shrinkage.schema.problem import Problem

SMALL = sections(20)
LARGE = sections(25_000)  # past the small lane, and more than one piece each way


def post(server, body=SMALL, path="/v1/estimates", **arguments):
    return httpx.post(server.url + path, content=body, trust_env=False, **{"timeout": 60, **arguments})


def get(server, path, **arguments):
    return httpx.get(server.url + path, trust_env=False, timeout=60, **arguments)


def head_of_post(length):
    return b"POST /v1/estimates HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n" % length


def problem_of(response, status):
    assert response.status_code == status, response.text[:300]
    assert response.headers["content-type"] == "application/problem+json"
    assert ("retry-after" in response.headers) == (status == 503)
    problem = Problem.model_validate_json(response.content)
    assert problem.status == status
    return problem


@contextmanager
def frozen_workers(service):
    """Makes each computation last until the block ends, so that no test depends on a timing.

    Yields a function that posts in the background and returns a future of the response.
    """
    workers = service.workers()
    with ThreadPoolExecutor(8) as callers:
        for worker in workers:
            worker.suspend()
        try:
            yield lambda body=SMALL, via=service: callers.submit(post, via, body)
        finally:
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.resume()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
