"""How the service holds up under load, on Linux: python -m benchmarks.load [NAME ...]

Each measurement prints its figures and whether they meet the goal in its docstring.
"""

import re
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from http.client import HTTPConnection
from statistics import median

from benchmarks import oversize
from benchmarks.memory import watching_memory
from benchmarks.proxy import running_proxy
from benchmarks.service import connect, running_service
from benchmarks.speed.timing import timed
from benchmarks.traffic import sections, steady_load
from shrinkage.limits import Limits

MEMORY_CAP_MB = 2048
_NO_GZIP = {"Accept-Encoding": "identity"}


def post_sections(url, units):
    with connect(url, headers=_NO_GZIP) as client:
        response, milliseconds = timed(client.post, "/v1/estimates", content=sections(units))
    return response.status_code, milliseconds


def overhead():
    """For 640 units, the queue, the hop to a worker and the transfer add under 1 ms to a bare request."""
    body = sections(640)
    with running_service(workers=2) as service:
        connection = HTTPConnection(service.host, service.port)  # httpx itself takes about as long as the hop
        bare, _ = _medians(connection, "GET", "/healthz")
        whole, outside = _medians(connection, "POST", "/v1/estimates", body)
        _, gzipped = _medians(connection, "POST", "/v1/estimates", body, {"Accept-Encoding": "gzip"})
    print(f"  {whole:.2f} ms, of which {outside:.2f} outside Server-Timing ({gzipped:.2f} with gzip)")
    print(f"  /healthz: {bare:.2f} ms")
    return outside - bare < 1


def _medians(connection, *request):
    """The milliseconds of a whole request, and of the part that Server-Timing does not cover."""

    def work():
        connection.request(*request)
        response = connection.getresponse()
        response.read()
        return sum(map(float, re.findall(r"dur=([\d.]+)", response.headers.get("Server-Timing", ""))))

    calls = [timed(work) for _ in range(400)]
    return median(whole for _, whole in calls), median(whole - inside for inside, whole in calls)


def responsive():
    """While 200,000 units compute on one of two workers, /healthz takes under 100 ms and 640 units 1 s."""
    body, health, small = sections(640), [], []
    # The large request has a process to itself, so that its copying does not hold up this clock.
    with (
        running_service(workers=2) as service,
        ProcessPoolExecutor(1) as other,
        connect(service.url, headers=_NO_GZIP) as client,
    ):
        large = other.submit(post_sections, service.url, 200_000)
        while not large.done():
            for _ in range(10):
                health.append(timed(lambda: client.get("/healthz").raise_for_status())[1])
                time.sleep(0.005)
            small.append(timed(lambda: client.post("/v1/estimates", content=body).raise_for_status())[1])
    status, milliseconds = large.result()
    print(f"  200,000 units: {status} in {milliseconds / 1000:.1f} s")
    print(f"  slowest of {len(health)} /healthz: {max(health):.0f} ms")
    print(f"  slowest of {len(small)} requests of 640 units: {max(small):.0f} ms")
    return status == 200 and max(health) < 100 and max(small) < 1000


def sustained():
    """32 connections for 60 s get only correct answers or 503 with Retry-After, and memory levels off."""
    bodies = [sections(units, seed) for seed, units in enumerate([10, 640, 100, 640, 2000, 640, 30, 10_000])]
    with (
        running_service(workers=2) as service,
        steady_load(service.url, bodies, connections=32) as outcomes,
        watching_memory(service) as readings,
    ):
        time.sleep(60)
    step = len(readings) // 6
    peaks = [round(max(readings[start : start + step])) for start in range(0, 6 * step, step)]
    print(f"  {dict(outcomes)}; peak MB in each 10 s: {peaks}")
    return set(outcomes) <= {"correct", "503 with Retry-After"} and peaks[-1] <= 1.05 * max(peaks[:3])


def replicas():
    """Behind nginx, stopping one of two replicas fails nothing, and killing one only answers on their way."""
    bodies, met = [sections(units) for units in (30, 640, 3000)], True
    for ending, allowed in (("terminate", set()), ("kill", {"cut off while being sent"})):
        with running_proxy() as proxy, steady_load(proxy.url, bodies, connections=16) as outcomes:
            time.sleep(3)
            getattr(proxy.replicas[0].process, ending)()
            time.sleep(4)
        print(f"  {ending}: {dict(outcomes)}")
        met &= set(outcomes) <= {"correct", *allowed}
    return met


def limits():
    """Each input past a limit is refused within 5 s and 2 GB, and the next request succeeds."""
    met = True
    with running_service(workers=2) as service, connect(service.url, headers=_NO_GZIP) as client:
        _cap_memory(service)
        for name, case in oversize.cases(Limits()).items():
            request = case.build()
            with watching_memory(service) as readings:
                response, milliseconds = timed(client.post, "/v1/estimates", **request)
            after = client.post("/v1/estimates", content=sections(10)).status_code
            cost = f"{milliseconds:.0f} ms and {max(readings):.0f} MB"
            print(f"  {name}: {response.status_code} in {cost}, then {after}")
            met &= (response.status_code, after) == (case.status, 200) and case.words in response.text
            met &= milliseconds < 5000 and max(readings) < MEMORY_CAP_MB
    return met


def largest():
    """500,000 units with the default options finish inside the default deadline, in under 2 GB."""
    with running_service(workers=2) as service:
        _cap_memory(service)
        for units in (10_000, 100_000, 500_000):
            with watching_memory(service) as readings:
                status, milliseconds = post_sections(service.url, units)
            memory = f"{readings[0]:.0f} MB before, {max(readings):.0f} at the peak"
            print(f"  {units:,} units: {status} in {milliseconds / 1000:.2f} s; {memory}")
    return status == 200 and max(readings) < MEMORY_CAP_MB


def _cap_memory(service):
    for process in service.family():
        process.rlimit(resource.RLIMIT_AS, (MEMORY_CAP_MB * 2**20,) * 2)


MEASUREMENTS = {run.__name__: run for run in (overhead, responsive, sustained, replicas, limits, largest)}


def main(names):
    if not set(names) <= set(MEASUREMENTS):
        return f"Choose from: {', '.join(MEASUREMENTS)}."
    missed = []
    for name in names or MEASUREMENTS:
        print(f"{name}: {MEASUREMENTS[name].__doc__}", flush=True)
        if not MEASUREMENTS[name]():
            missed.append(name)
    return f"Missed: {', '.join(missed)}." if missed else print("Every goal was met.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
