"""Loading the compiled kernels, and calling them on tensors."""

import ctypes
import os
from functools import cache
from importlib.util import find_spec

import torch
from torch import Tensor

# setup.py builds it outside the package, so that a clone's `lasyn` finds an installed one. The
# number rises with every change to a kernel's arguments or layout.
NAME = "_lasyn_kernels_2"
WORK_PER_THREAD = 1 << 18  # multiplications; for fewer, waking a thread costs more than it saves


@cache
def _library() -> ctypes.CDLL | None:
    if os.environ.get("LASYN_KERNELS") == "0" or not (spec := find_spec(NAME)):
        return None
    has_avx2 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return ctypes.CDLL(spec.origin) if has_avx2 else None


def suits(x: Tensor) -> bool:
    """Whether there are kernels, and they can work on `x`. They pass on no gradients."""
    if not (x.is_cpu and x.dtype == torch.float32 and not x.requires_grad and _library()):
        return False
    return not torch.is_autocast_enabled("cpu")


def call(name: str, *arguments: Tensor | int | float | None, work: int) -> None:
    """A tensor goes as its address, so the caller answers for its type and layout."""
    threads = max(1, min(torch.get_num_threads(), work // WORK_PER_THREAD))
    if getattr(_library(), name)(*map(_for_c, arguments), ctypes.c_int64(threads)):
        raise MemoryError(f"not enough memory for the kernel {name}")


def _for_c(argument: Tensor | int | float | None) -> object:
    if isinstance(argument, int):
        return ctypes.c_int64(argument)
    if isinstance(argument, float):
        return ctypes.c_float(argument)
    return None if argument is None else ctypes.c_void_p(argument.data_ptr())
