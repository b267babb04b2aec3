"""Keeps a little freed memory for the next request, and gives back the rest.

By default glibc gives every large buffer back to the kernel and faults it in again, page by page,
which can take as long as the rest of a small request.
"""

import ctypes
import platform

SPARE_BYTES = 32 * 2**20

_M_TOP_PAD = -2
_M_MMAP_THRESHOLD = -3
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def keep_freed_memory() -> None:
    if _GLIBC:
        _GLIBC.mallopt(_M_TOP_PAD, SPARE_BYTES)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 4 * 2**20)  # larger buffers are still given back at once


def release_freed_memory() -> None:
    """Left alone, one live object above the pieces of a large body keeps them all resident."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)
