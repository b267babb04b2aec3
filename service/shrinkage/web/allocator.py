"""Keeps freed memory for the next request.

By default glibc gives every large buffer back to the kernel and faults it in again, page by page,
which can take as long as the rest of a small request.
"""

import ctypes
import platform

_M_TOP_PAD = -2
_M_MMAP_THRESHOLD = -3


def keep_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_TOP_PAD, 32 * 2**20)  # how much the heap keeps spare
        mallopt(_M_MMAP_THRESHOLD, 4 * 2**20)  # larger buffers are still given back at once
