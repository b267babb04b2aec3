"""Starts the real service on a free loopback port, for tests and benchmarks."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

SERVE = [sys.executable, "-c", "from shrinkage.web.server import serve; serve()"]


@dataclass(frozen=True)
class Service:
    host: str
    port: int
    process: subprocess.Popen
    log: Path

    @property
    def url(self):
        return f"http://{self.host}:{self.port}"

    def family(self):
        """The server's process and all that it has started."""
        server = psutil.Process(self.process.pid)
        return [server, *server.children(recursive=True)]

    def workers(self):
        found = []
        for process in self.family():
            with suppress(psutil.Error):
                if "--multiprocessing-fork" in process.cmdline():
                    found.append(process)
        return found

    def metric(self, name):
        lines = httpx.get(f"{self.url}/metrics", trust_env=False).text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith((f"{name} ", f"{name}{{")))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    """Return the first true value of `condition()`. The time limit only turns a hang into an error."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > give_up:
            raise TimeoutError(f"Still false after {seconds} s: {condition}")
        time.sleep(0.02)
    return value


def connect(url, timeout=130, **settings):
    """A client that waits past the default deadline, and goes through no proxy."""
    return httpx.Client(base_url=url, timeout=timeout, trust_env=False, **settings)


def answers(url):
    try:
        return httpx.get(url, trust_env=False).is_success
    except httpx.TransportError:
        return False


@contextmanager
def running_service(command=SERVE, **settings):
    """`settings` are the SHRINKAGE_* settings by their field names. No others are inherited."""
    settings = {"host": "127.0.0.1", "port": free_port(), "workers": 1, **settings}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SHRINKAGE_")}
    environment |= {f"SHRINKAGE_{name.upper()}": str(value) for name, value in settings.items()}
    with tempfile.NamedTemporaryFile(suffix=".log") as log:
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True)
        service = Service(settings["host"], settings["port"], process, Path(log.name))
        try:
            wait_until(lambda: process.poll() is not None or answers(f"{service.url}/readyz"))
            if process.poll() is not None:
                raise RuntimeError(f"The service did not start:\n{service.log.read_text()}")
            yield service
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()
