"""Run a parser in a child process with capped memory.

Calamine allocates whatever a workbook claims (a range, a repeat count, one long text in every cell) and
aborts the process if it cannot. Here that costs a child, and the caller gets to say why.
"""

import ctypes
import faulthandler
import os
import pickle
import signal
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from shrinkage.errors import Refusal

_PR_SET_PDEATHSIG = 1


def isolated(produce: Callable[[], Iterator[Any]], memory: int) -> Generator[Any, None, None]:
    """Yield what `produce` yields, and raise its Refusal, or MemoryError if it needs over `memory` bytes."""
    if sys.platform != "linux":  # only Linux both forks safely and enforces the cap
        yield from produce()
        return
    libc = ctypes.CDLL(None)
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        _serve(produce, memory, writing, libc)
    os.close(writing)
    try:
        with open(reading, "rb") as pipe:
            while (item := pickle.load(pipe)) is not None:
                if isinstance(item, Refusal):
                    raise item
                yield item
    except (EOFError, pickle.UnpicklingError):
        raise MemoryError from None
    finally:
        os.kill(child, signal.SIGKILL)
        with suppress(ChildProcessError):
            os.waitpid(child, 0)


def _serve(produce: Callable[[], Iterator[Any]], memory: int, writing: int, libc: ctypes.CDLL) -> NoReturn:
    try:
        libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # a worker that is stopped takes its child with it
        _confine(memory, writing)
        with open(writing, "wb") as pipe:
            try:
                for item in produce():
                    pickle.dump(item, pipe)
                pickle.dump(None, pipe)
            except Refusal as refusal:
                pickle.dump(refusal, pipe)
    finally:
        os._exit(0)


def _confine(memory: int, keep_open: int) -> None:
    import resource  # not on Windows

    faulthandler.disable()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # a panic prints, and may quote the file
    os.closerange(3, keep_open)
    os.closerange(keep_open + 1, 1024)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + memory
    current = resource.getrlimit(resource.RLIMIT_AS)[0]
    if current == resource.RLIM_INFINITY or cap < current:
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
