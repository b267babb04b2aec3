"""One worker process, as the server sees it."""

import asyncio
import multiprocessing
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.process import BaseProcess
from typing import TypeVar, TypeVarTuple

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
        self._process = self._executor._processes[pid]
        # While this end is open too, the executor waits for ever for the rest of a result whose
        # sender was killed halfway through it.
        self._executor._result_queue._writer.close()  # type: ignore[attr-defined]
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
