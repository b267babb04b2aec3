"""How many workers the machine, or the container's share of it, can carry."""

import math
import os
from pathlib import Path

# What one request at the default limits needs, and what the rest of the service needs beside it.
_BYTES_PER_WORKER = 1536 * 2**20
_BYTES_FOR_THE_SERVER = 512 * 2**20


def default_workers(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    by_memory = (_memory_bytes(cgroup) - _BYTES_FOR_THE_SERVER) // _BYTES_PER_WORKER
    return max(1, min(_cores(cgroup), by_memory))


def _cores(cgroup: Path) -> int:
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    match _numbers(cgroup, "cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"):
        case [quota, period]:
            return min(visible, math.ceil(quota / period))
        case _:
            return visible


def _memory_bytes(cgroup: Path) -> int:
    installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([installed, *_numbers(cgroup, "memory.max", "memory/memory.limit_in_bytes")])


def _numbers(cgroup: Path, *names: str) -> list[int]:
    """The numbers in those files that exist (cgroup v2's, then v1's). "max" and -1 mean no limit."""
    words = [
        word for name in names if (cgroup / name).exists() for word in (cgroup / name).read_text().split()
    ]
    return [int(word) for word in words if word.isdigit()]
