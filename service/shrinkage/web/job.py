"""What runs inside a worker process.

Bodies cross between processes in pieces. Pickling one of 100 MB whole holds the server's GIL, and so
every other request, for as long as the copies take.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from isal import igzip

from shrinkage.errors import Refusal, TooLarge
from shrinkage.limits import Limits
from shrinkage.web.allocator import keep_freed_memory
from shrinkage.web.logs import Crash

PIECE_BYTES = 2**20
GZIP_FROM_BYTES = 1024

_inbox: list[bytes] = []
_outbox: deque[memoryview] = deque()


@dataclass(frozen=True)
class Job:
    operation: str
    content_type: str
    output: str
    gzip: bool
    limits: Limits


@dataclass(frozen=True)
class Answer:
    media_type: str
    headers: dict[str, str]
    size: int
    pieces: deque[bytes]


def prepare() -> int:
    """Tie this process's life to the server's, and return its id."""
    # Ctrl+C and systemd signal every process, but the requests in flight must finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_exit_with_the_server, daemon=True).start()
    return os.getpid()


def _exit_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(1)


def warm_up() -> None:
    """Pay for imports and first calls before a caller does."""
    from shrinkage.operations.rehearsal import rehearse

    keep_freed_memory()
    with suppress(Exception):  # a fault in one format must not take all of the others out of service
        rehearse()
    # From here on, whatever a library prints may quote a request, and must not reach the log.
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())
        os.dup2(nowhere.fileno(), sys.stderr.fileno())
    gc.collect()
    gc.freeze()


def receive_piece(piece: bytes) -> None:
    _inbox.append(piece)


def send_piece() -> bytes:
    return bytes(_outbox.popleft())


def compute(job: Job, last_piece: bytes) -> Answer | Refusal | Crash:
    """Answer the body received so far. The answer holds its first piece; `send_piece` gives the others."""
    try:
        return _answer(job, last_piece)
    except Refusal as refusal:
        return refusal.with_traceback(None)
    except MemoryError:
        return TooLarge.at(
            "body", "The request needs more memory than this service has. Send fewer units at a time."
        )
    except BaseException as error:  # a panic in a Rust library is not an Exception
        return Crash.of(error)


def _answer(job: Job, last_piece: bytes) -> Answer:
    from shrinkage import operations  # here, so that the server's own process never loads SciPy

    body = b"".join([*_inbox, last_piece])
    _inbox.clear()
    reply = operations.run(job.operation, body, job.content_type, job.output, job.limits)
    content, headers = reply.body, dict(reply.headers)
    if job.gzip and len(content) >= GZIP_FROM_BYTES:
        # zlib, even at level 1, takes about as long as the analysis.
        content = igzip.compress(content, compresslevel=1, mtime=0)
        headers["Content-Encoding"] = "gzip"
    view = memoryview(content)
    _outbox.extend(view[start : start + PIECE_BYTES] for start in range(PIECE_BYTES, len(view), PIECE_BYTES))
    return Answer(reply.media_type, headers, len(content), deque([content[:PIECE_BYTES]]))
