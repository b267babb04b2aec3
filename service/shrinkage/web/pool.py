"""Keeps a number of workers warm, and lends them to requests."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import asynccontextmanager

from shrinkage.web.job import Answer, Job
from shrinkage.web.logs import log
from shrinkage.web.problems import Unavailable
from shrinkage.web.worker import Worker

_SECONDS_BETWEEN_FAILED_STARTS = 1


class Pool:
    def __init__(self, size: int) -> None:
        self.size = size
        self.alive: set[Worker] = set()
        self.replaced = 0
        self._idle: asyncio.LifoQueue[Worker] = asyncio.LifoQueue()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        first = [Worker() for _ in range(self.size)]
        await asyncio.gather(*(worker.start() for worker in first))
        keepers = [asyncio.create_task(self._keep(worker)) for worker in first]
        try:
            yield
        finally:
            for keeper in keepers:
                keeper.cancel()
            await asyncio.wait(keepers)

    async def _keep(self, worker: Worker) -> None:
        while True:
            self.alive.add(worker)
            self._idle.put_nowait(worker)
            try:
                await worker.ended()
            finally:
                self.alive.discard(worker)
                await worker.close()
            self.replaced += 1
            log.warning("Replacing a worker")
            worker = Worker()
            await worker.start()

    async def run(self, job: Job, body: deque[bytes]) -> Answer:
        while (worker := await self._idle.get()) not in self.alive:
            pass
        try:
            return await worker.run(job, body)
        except BrokenProcessPool:
            self.alive.discard(worker)
            raise Unavailable("The worker was lost. Send the request again.") from None
        except asyncio.CancelledError:
            self.alive.discard(worker)
            worker.kill()
            raise
        finally:
            self._idle.put_nowait(worker)
