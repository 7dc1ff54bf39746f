"""Frozen linear layers, packed once for the fastest product at each precision."""

from typing import Literal, Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.errors import InputError
from lasyn.models.int8 import Int8Linear, best_kernel
from lasyn.models.kernels.library import suits
from lasyn.models.kernels.products import FloatProduct, Int8Product, beats_torch
from lasyn.models.products import PackedLinear

Precision = Literal["fp32", "int8", "bf16", "fp16"]
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class Linear(Protocol):
    """(..., in) -> (..., out), both in fp32 whatever the precision of the product."""

    def __call__(self, x: Tensor) -> Tensor: ...


def checked_device(name: str) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {name} is not available") from error


def make_linear(
    weight: Tensor,
    bias: Tensor | None,
    precision: Precision,
    device: torch.device,
    sparse: bool = False,
) -> Linear:
    """`weight` is (out, in). If the inputs are `sparse`, skipping zeros beats wider vectors."""
    onednn = device.type == "cpu" and torch.backends.mkldnn.is_available()
    if precision == "int8":
        if device.type != "cpu":
            raise InputError("--precision int8 needs a CPU; on a GPU, use bf16 or fp16")
        if beats_torch(weight := weight.float()):
            return Int8Product(weight, bias)
        return Int8Linear(weight, None if bias is None else bias.float(), *best_kernel())
    if precision == "fp16" and device.type == "cpu":
        raise InputError("--precision fp16 needs a GPU; on a CPU, use int8 or bf16")
    weight = weight.to(device, DTYPES[precision])
    bias = None if bias is None else bias.to(weight)
    if suits(weight) if sparse else beats_torch(weight):
        return FloatProduct(weight, bias)
    if onednn and (precision == "fp32" or torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        return PackedLinear(weight, bias)
    return lambda x: F.linear(x.to(weight.dtype), weight, bias).float()
