"""Medians of interleaved runs."""

from statistics import median
from time import perf_counter

_TURN_SECONDS = 0.03


def timed(call, *arguments, **keywords):
    """The call's result, and its milliseconds."""
    started = perf_counter()
    result = call(*arguments, **keywords)
    return result, 1000 * (perf_counter() - started)


def race(contenders, *, least_rounds, seconds):
    """The median milliseconds of each contender: a function that runs once and returns its own time.

    They take turns, so that a busy moment slows them all. The first round only warms them up, unless it
    takes longer than `seconds`: beside so much work, a cold start is too small to matter.
    """
    first, milliseconds = timed(_round, contenders)
    rounds = [first] if milliseconds > 1000 * seconds else []
    end = perf_counter() + seconds
    while len(rounds) < least_rounds or perf_counter() < end:
        rounds.append(_round(contenders))
    return {name: median(time for each in rounds for time in each[name]) for name in contenders}


def _round(contenders):
    """A quick one runs several times, or it would always meet the caches that its rival left behind."""
    times = {}
    for name, run in contenders.items():
        end_of_turn = perf_counter() + _TURN_SECONDS
        times[name] = [run()]
        while perf_counter() < end_of_turn:
            times[name].append(run())
    return times
