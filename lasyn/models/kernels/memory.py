"""Memory for large tensors."""

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import torch
from torch import Tensor

CACHE_LINE = 64
_spare: ContextVar[list[np.ndarray] | None] = ContextVar("spare", default=None)


@contextmanager
def recycling() -> Iterator[None]:
    """Inside it, a batch's caches take the memory of the last one's, which is not cleared again."""
    token = _spare.set([])
    try:
        yield
    finally:
        _spare.reset(token)


def recycle_from_now() -> None:
    """`recycling` with no end, for a process that does nothing but translate."""
    _spare.set([])


def large_empty(like: Tensor, *shape: int, recycled: bool = False) -> Tensor:
    """`like.new_empty`. NumPy asks Linux for huge pages, which spare most faults on first use."""
    if not like.is_cpu:
        return like.new_empty(shape)
    size = math.prod(shape) * like.element_size()
    memory = torch.from_numpy(_bytes(size + CACHE_LINE, _spare.get() if recycled else None))
    start = -memory.data_ptr() % CACHE_LINE
    return memory[start : start + size].view(like.dtype).view(shape)


def large_copy(x: Tensor) -> Tensor:
    return large_empty(x, *x.shape).copy_(x)


def _bytes(size: int, spare: list[np.ndarray] | None) -> np.ndarray:
    """They return to `spare` when the last tensor on them is freed."""
    block = spare.pop() if spare else None
    if block is None or len(block) < size:
        block = np.empty(size, np.uint8)
    lent = block[:size]
    if spare is not None:
        weakref.finalize(lent, spare.append, block)
    return lent
