"""What the machine offers: a device, bf16, and memory."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from imagetrans.errors import ImagetransError


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where there is one."""
    available = torch.cuda.is_available()
    if name == "cuda" and not available:
        raise ImagetransError("--device cuda: torch finds no CUDA device")
    return torch.device("cuda" if available and name != "cpu" else "cpu")


def has_fast_bf16(device: torch.device) -> bool:
    """Whether the hardware computes in bf16. Emulated, it is slower than 32 bits."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def machine_memory() -> int | None:
    """In bytes, or None where the system does not say, as on Windows."""
    try:
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except (AttributeError, ValueError, OSError):
        return None


@contextmanager
def memory_advice(advice: str) -> Iterator[None]:
    """Turn a failed allocation into one line that says what to lower."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # The CPU's allocator raises a plain RuntimeError.
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate" in str(error):
            raise ImagetransError(f"out of memory; {advice}") from None
        raise
