"""Keeping memory flat in a long run whose batches have ever new shapes."""

import ctypes
import os
import sys
from functools import cache

C_LIBRARY = ctypes.CDLL(None) if sys.platform == "linux" else None
# oneDNN and torch each keep a kernel for every shape of matrix product, by default 1,024 of them.
KERNEL_CACHES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")


def bound_kernel_caches() -> None:
    """Call it before the first product."""
    for name in KERNEL_CACHES:
        os.environ.setdefault(name, "128")


@cache
def reuse_large_blocks() -> None:
    """Let glibc keep a step's freed matrices for the next step, which spares their page faults.

    It keeps blocks up to the size of the largest that it has seen freed, at most 32 MiB.
    """
    bytes(31 << 20)


def release_memory() -> None:
    """Hand back the freed memory that glibc would keep."""
    if trim := getattr(C_LIBRARY, "malloc_trim", None):
        trim(0)
