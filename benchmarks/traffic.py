"""Requests of any size, and callers who send them without pause."""

import math
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle

import httpx
import msgspec

from benchmarks.service import connect


def sections(units, seed=0):
    """A JSON request of simulated sections, with a category and a number as covariates."""
    draw = random.Random(seed)
    rows = []
    for index in range(units):
        trials, mark, evening = draw.randint(5, 120), draw.gauss(60, 8), draw.random() < 0.3
        rate = 1 / (1 + math.exp(-draw.gauss(0.8 + 0.03 * (mark - 60) - 0.4 * evening, 0.5)))
        successes = min(trials, max(0, round(draw.gauss(trials * rate, (trials * rate * (1 - rate)) ** 0.5))))
        covariates = {"mode": "evening" if evening else "day", "entry_mark": round(mark, 1)}
        rows.append({"id": f"S{index}", "successes": successes, "trials": trials, "covariates": covariates})
    return msgspec.json.encode({"units": rows})


def outcome(client, body, expected):
    try:
        with client.stream("POST", "/v1/estimates", content=body) as response:
            try:
                response.read()
            except httpx.TransportError:
                return "cut off while being sent"
    except httpx.TransportError as error:
        return type(error).__name__
    if response.status_code == 200:
        return "correct" if response.content == expected else "wrong answer"
    if response.status_code == 503 and "retry-after" in response.headers:
        return "503 with Retry-After"
    return str(response.status_code)


@contextmanager
def steady_load(url, bodies, connections):
    """Posts `bodies` in turn on each connection. Yields a running count of the outcomes."""
    outcomes, counting, stop = Counter(), threading.Lock(), threading.Event()
    with connect(url) as client:
        cases = [
            (body, client.post("/v1/estimates", content=body).raise_for_status().content) for body in bodies
        ]

    def call(first):
        with connect(url) as client:
            for body, expected in cycle(cases[first:] + cases[:first]):
                if stop.is_set():
                    return
                result = outcome(client, body, expected)
                with counting:
                    outcomes[result] += 1
                if result != "correct":
                    time.sleep(0.05)

    with ThreadPoolExecutor(connections) as callers:
        calls = [callers.submit(call, index % len(cases)) for index in range(connections)]
        try:
            yield outcomes
        finally:
            stop.set()
    for finished in calls:
        finished.result()
