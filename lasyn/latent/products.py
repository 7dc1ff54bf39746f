"""Matrix products at inference, by the faster of the two libraries that torch has on a CPU."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

# Multiplications below which building oneDNN's kernel for a new shape costs more than it saves.
LARGE = 1 << 23
CPU_INFO = Path("/proc/cpuinfo")
AMD = CPU_INFO.exists() and b"AuthenticAMD" in CPU_INFO.read_bytes()
ONEDNN = AMD and torch.backends.mkldnn.is_available()


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`. In fp32 that takes MKL: faster on Intel's cores, but half as fast on AMD's."""
    plain = x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if ONEDNN and plain and not torch.is_grad_enabled() and x.numel() * len(weight) >= LARGE:
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return F.linear(x, weight, bias)
