"""One worker process, as the server sees it."""

import asyncio
import fcntl
import multiprocessing
import os
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar, TypeVarTuple

from shrinkage.web import job
from shrinkage.web.job import Answer, Job

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")

_THREAD_SETTINGS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class Worker:
    """Each has an executor to itself, because an executor that loses one process fails all of its work."""

    def __init__(self) -> None:
        # BLAS reads these as it loads, which may be before any code of ours runs in the new process.
        os.environ.update(dict.fromkeys(_THREAD_SETTINGS, "1"))
        self._executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._process: BaseProcess | None = None

    async def start(self) -> None:
        pid = await self._call(job.prepare)
        self._process = next(child for child in multiprocessing.active_children() if child.pid == pid)
        _tune_pipes(self._executor)
        await self._call(job.warm_up)

    async def run(self, task: Job, body: deque[bytes]) -> Answer:
        """Empties `body` as it goes. Raises BrokenProcessPool if the process dies."""
        while len(body) > 1:
            await self._call(job.receive_piece, body.popleft())
        answer = await self._call(job.compute, task, body.pop())
        if isinstance(answer, Exception):
            raise answer
        while len(answer.pieces) * job.PIECE_BYTES < answer.size:
            answer.pieces.append(await self._call(job.send_piece))
        return answer

    async def ended(self) -> None:
        assert self._process
        loop, gone = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._process.sentinel, gone.set)
        try:
            await gone.wait()
        finally:
            loop.remove_reader(self._process.sentinel)

    def kill(self) -> None:
        if self._process:
            self._process.kill()

    async def close(self) -> None:
        self.kill()
        await asyncio.to_thread(self._executor.shutdown)

    async def _call(self, function: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
        return await asyncio.wrap_future(self._executor.submit(function, *arguments))


def _tune_pipes(executor: Any) -> None:
    """Two things for which ProcessPoolExecutor has no option."""
    calls, results = executor._call_queue._writer, executor._result_queue._writer
    if sys.platform == "linux":
        # Passing a request and its answer 64 kB at a time takes twice as long.
        with suppress(PermissionError):
            for pipe in (calls, results):
                fcntl.fcntl(pipe.fileno(), fcntl.F_SETPIPE_SZ, job.PIECE_BYTES)
    # While the server holds this end too, it waits for ever for the rest of a result whose worker was
    # killed halfway through sending it.
    results.close()
