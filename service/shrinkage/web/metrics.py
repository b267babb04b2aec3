"""What /metrics reports. No label holds anything that a caller wrote."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from shrinkage.web.admission import Admission
from shrinkage.web.pool import Pool

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics(Collector):
    def __init__(self, pool: Pool, admission: Admission) -> None:
        self._pool = pool
        self._admission = admission
        self.registry = registry = CollectorRegistry()
        self._requests = Counter(
            "shrinkage_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "shrinkage_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS, registry=registry
        )
        ProcessCollector(registry=registry)
        registry.register(self)

    def count(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        pool, admission = self._pool, self._admission
        waiting = admission.small.waiting + admission.large.waiting
        yield GaugeMetricFamily("shrinkage_workers", "Workers that are warm.", len(pool.alive))
        yield GaugeMetricFamily("shrinkage_workers_busy", "Workers that are computing.", len(pool.busy))
        yield CounterMetricFamily("shrinkage_workers_replaced", "Workers lost or stopped.", pool.replaced)
        yield GaugeMetricFamily("shrinkage_queue_requests", "Requests in the queue.", waiting)
        yield GaugeMetricFamily("shrinkage_queue_bytes", "Bodies and answers in hand.", admission.held_bytes)
