"""The resident memory of a service's processes, added up."""

import threading
from contextlib import contextmanager, suppress

import psutil


def megabytes(processes):
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


@contextmanager
def watching_memory(service):
    """Yields a list that gains a reading in MB every 10 ms."""
    family, done = service.family(), threading.Event()
    readings = [megabytes(family)]

    def watch():
        while not done.wait(0.01):
            readings.append(megabytes(family))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield readings
    finally:
        done.set()
        watcher.join()
