import os
import signal
import socket

import pytest

from benchmarks.service import answers, running_service, wait_until
from tests.web.calls import LARGE, SMALL, frozen_workers, get, has_ended, head_of_post, post, problem_of


@pytest.fixture(scope="module")
def pair():
    with running_service(workers=2, max_queue=1, max_queue_bytes=5 * len(LARGE) // 2) as service:
        yield service


@pytest.fixture
def idle(pair):
    wait_until(lambda: pair.metric("shrinkage_workers") == 2 and pair.metric("shrinkage_queue_bytes") == 0)
    return pair


def wait_for(service, *, busy, queued=0):
    names = ("shrinkage_workers_busy", "shrinkage_queue_requests")
    wait_until(lambda: tuple(map(service.metric, names)) == (busy, queued))


@pytest.mark.parametrize("body", [SMALL, LARGE], ids=["small", "large"])
def test_a_killed_worker_costs_only_its_own_request_and_is_replaced(idle, body):
    victim, replaced = idle.workers()[0], idle.metric("shrinkage_workers_replaced_total")
    with frozen_workers(idle) as send:
        calls = [send(body), send()]
        wait_for(idle, busy=2)
        victim.kill()
    lost, kept = sorted((call.result() for call in calls), key=lambda response: -response.status_code)
    assert "lost" in problem_of(lost, 503).detail
    assert kept.status_code == 200
    wait_until(lambda: idle.metric("shrinkage_workers") == 2)
    assert idle.metric("shrinkage_workers_replaced_total") == replaced + 1


def test_workers_killed_while_idle_cost_no_request(idle):
    workers = idle.workers()
    for worker in workers:
        worker.kill()
    wait_until(lambda: not any(worker.is_running() for worker in workers))
    assert post(idle).status_code == 200


def test_a_full_queue_answers_503_and_those_in_it_are_served(idle):
    with frozen_workers(idle) as send:
        calls = [send(), send(), send()]
        wait_for(idle, busy=2, queued=1)
        assert "SHRINKAGE_MAX_QUEUE" in problem_of(post(idle), 503).detail
        assert get(idle, "/healthz").json() == get(idle, "/readyz").json() == {"status": "ok"}
    assert [call.result().status_code for call in calls] == [200] * 3


def test_large_requests_leave_a_worker_and_memory_for_small_ones(idle):
    with frozen_workers(idle) as send:
        calls = [send(LARGE), send(LARGE)]
        wait_for(idle, busy=1, queued=1)
        assert "SHRINKAGE_MAX_QUEUE_BYTES" in problem_of(post(idle, LARGE), 503).detail
        calls.append(send())
        wait_for(idle, busy=2, queued=1)
    assert [call.result().status_code for call in calls] == [200] * 3


def test_a_request_whose_caller_has_gone_loses_its_worker(idle):
    workers = idle.workers()
    with frozen_workers(idle):
        with socket.create_connection((idle.host, idle.port)) as caller:
            caller.sendall(head_of_post(len(SMALL)) + SMALL)
            wait_for(idle, busy=1)
        wait_until(lambda: any(map(has_ended, workers)))
    assert sum(map(has_ended, workers)) == 1
    assert post(idle).status_code == 200


def test_a_caller_who_leaves_halfway_through_a_body_is_no_error(idle):
    with socket.create_connection((idle.host, idle.port)) as caller:
        caller.sendall(head_of_post(1000) + b"{")
        wait_until(lambda: idle.metric("shrinkage_queue_bytes") == 1)
    wait_until(lambda: idle.metric("shrinkage_queue_bytes") == 0)
    assert '"level":"error"' not in idle.log.read_text()


def test_a_request_past_its_deadline_gets_504_and_loses_its_worker():
    with running_service(deadline_seconds=1) as service:
        [worker] = service.workers()
        with frozen_workers(service):
            assert "SHRINKAGE_DEADLINE_SECONDS" in problem_of(post(service), 504).detail
            wait_until(lambda: not worker.is_running())
        wait_until(lambda: answers(f"{service.url}/readyz"))
        assert post(service).status_code == 200


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_every_process_finishes_requests_in_flight_and_leaves_nothing(stop):
    with running_service() as service:
        family = service.family()
        with frozen_workers(service) as send:
            calls = [send(), send()]
            wait_for(service, busy=1, queued=1)
            os.killpg(service.process.pid, stop)
            wait_until(lambda: not answers(f"{service.url}/healthz"))
        assert [call.result().status_code for call in calls] == [200, 200]
        assert service.process.wait(60) == 0
        wait_until(lambda: all(map(has_ended, family)))


def test_workers_do_not_outlive_a_killed_server():
    with running_service() as service:
        family = service.family()
        assert len(family) > 1
        service.process.kill()
        wait_until(lambda: all(map(has_ended, family)))
