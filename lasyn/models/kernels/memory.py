"""Memory for large tensors."""

import math

import numpy as np
import torch
from torch import Tensor

CACHE_LINE = 64


def large_empty(like: Tensor, *shape: int) -> Tensor:
    """`like.new_empty`. NumPy asks Linux for huge pages, which spare most faults on first use."""
    if not like.is_cpu:
        return like.new_empty(shape)
    size = math.prod(shape) * like.element_size()
    memory = torch.from_numpy(np.empty(size + CACHE_LINE, np.uint8))
    start = -memory.data_ptr() % CACHE_LINE
    return memory[start : start + size].view(like.dtype).view(shape)


def large_copy(x: Tensor) -> Tensor:
    return large_empty(x, *x.shape).copy_(x)
