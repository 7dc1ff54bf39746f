"""Matrix products at inference, by the faster of the two libraries that torch has on a CPU.

In fp32, `F.linear` takes MKL, which is the faster on Intel's cores. On AMD's, oneDNN is.
"""

from functools import cached_property
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.kernels.library import suits
from lasyn.models.kernels.products import FloatProduct, beats_torch

# Multiplications below which building oneDNN's kernel for a new shape costs more than it saves.
LARGE = 1 << 25
LARGE_IF_PACKED = 1 << 22
TYPICAL_ROWS = 128  # oneDNN picks a weight layout for this many
CPU_INFO = Path("/proc/cpuinfo")
AMD = CPU_INFO.exists() and b"AuthenticAMD" in CPU_INFO.read_bytes()
ONEDNN = AMD and torch.backends.mkldnn.is_available()


def _suits_onednn(x: Tensor, weight: Tensor, least: int) -> bool:
    if not ONEDNN or x.numel() * weight.size(0) < least or torch.is_grad_enabled():
        return False
    return x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`."""
    if _suits_onednn(x, weight, LARGE):
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return F.linear(x, weight, bias)


class PackedLinear:
    """oneDNN's product. torch's default repacks the weights in every call."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.weight = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), TYPICAL_ROWS)
        self.bias, self.dtype = bias, weight.dtype

    def __call__(self, x: Tensor) -> Tensor:
        x = x.to(self.dtype).contiguous()
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "").float()

    def times(self, x: Tensor, factors: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise.binary(x, factors, self.weight, self.bias, "mul")


class Product:
    """`x @ weight.T` for a large, fixed weight, which is packed once and not in every call."""

    def __init__(self, weight: Tensor) -> None:
        self.weight, self.compiled = weight, beats_torch(weight)

    @cached_property
    def packed(self) -> FloatProduct | PackedLinear:
        return (FloatProduct if self.compiled else PackedLinear)(self.weight, None)

    def __call__(self, x: Tensor) -> Tensor:
        return self.packed(x) if self._packs(x) else F.linear(x, self.weight)

    def times(self, x: Tensor, factors: Tensor) -> Tensor:
        """The product times `factors`, element by element, in the same pass."""
        if self._packs(x):
            return self.packed.times(x, factors)
        return F.linear(x, self.weight).mul_(factors)

    def _packs(self, x: Tensor) -> bool:
        return suits(x) if self.compiled else _suits_onednn(x, self.weight, LARGE_IF_PACKED)
