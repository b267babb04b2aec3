"""Runs deploy/nginx.conf in front of two local replicas, for tests and benchmarks.

Only addresses and paths are changed. As under Docker, the replicas share a port, and nginx finds them
by asking a name server.
"""

import os
import shutil
import socket
import socketserver
import struct
import subprocess
import tempfile
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.service import Service, answers, free_port, running_service, wait_until

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
CONFIGURATION = Path(__file__).parents[1] / "deploy" / "nginx.conf"
ADDRESSES = ("127.0.0.2", "127.0.0.3")


@dataclass(frozen=True)
class Proxy:
    url: str
    replicas: list[Service]
    log: Path


class NameServer(socketserver.BaseRequestHandler):
    """Answers every question with both replicas' addresses, even once one of them has stopped."""

    def handle(self):
        query, connection = self.request
        header = query[:2] + struct.pack("!5H", 0x8180, 1, len(ADDRESSES), 0, 0)
        record = struct.pack("!HHHIH", 0xC00C, 1, 1, 60, 4)  # the name asked for, A, IN, lifetime, length
        records = b"".join(record + socket.inet_aton(address) for address in ADDRESSES)
        connection.sendto(header + query[12:] + records, self.client_address)


@contextmanager
def running_proxy(**settings):
    with ExitStack() as stack:
        replica_port, port = free_port(), free_port()
        replicas = [
            stack.enter_context(running_service(host=address, port=replica_port, **settings))
            for address in ADDRESSES
        ]
        names = stack.enter_context(socketserver.UDPServer(("127.0.0.1", 0), NameServer))
        threading.Thread(target=names.serve_forever, args=[0.05], daemon=True).start()
        stack.callback(names.shutdown)

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o755)  # started by root, nginx works as another user
        configuration = CONFIGURATION.read_text()
        for deployed, local in {
            " /tmp/": f" {folder}/",
            "/dev/stdout": f"{folder}/log",
            "resolver 127.0.0.11": f"resolver 127.0.0.1:{names.server_address[1]}",
            "listen 8080": f"listen 127.0.0.1:{port}",
            "shrinkage:8000": f"shrinkage:{replica_port}",
        }.items():
            assert deployed in configuration, deployed
            configuration = configuration.replace(deployed, local)
        (folder / "nginx.conf").write_text(configuration)

        command = [NGINX, "-c", folder / "nginx.conf", "-e", "stderr", "-g", "daemon off;"]
        log = stack.enter_context((folder / "log").open("ab"))
        nginx = stack.enter_context(subprocess.Popen(command, stderr=log))
        stack.callback(nginx.terminate)
        proxy = Proxy(f"http://127.0.0.1:{port}", replicas, folder / "log")
        wait_until(lambda: nginx.poll() is not None or answers(f"{proxy.url}/healthz"))
        if nginx.poll() is not None:
            raise RuntimeError(f"nginx did not start:\n{proxy.log.read_text()}")
        yield proxy
