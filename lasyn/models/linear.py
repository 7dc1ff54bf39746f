"""Frozen linear layers, packed once for the fastest product at each precision."""

from functools import cache
from typing import Literal, Protocol

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.errors import InputError
from lasyn.models.products import TYPICAL_ROWS, PackedLinear

Precision = Literal["fp32", "int8", "bf16", "fp16"]
DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
ZERO_POINT = 128


class Linear(Protocol):
    """(..., in) -> (..., out), both in fp32 whatever the precision of the product."""

    def __call__(self, x: Tensor) -> Tensor: ...


def checked_device(name: str) -> torch.device:
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {name} is not available") from error


def make_linear(
    weight: Tensor, bias: Tensor | None, precision: Precision, device: torch.device
) -> Linear:
    """`weight` is (out, in)."""
    onednn = device.type == "cpu" and torch.backends.mkldnn.is_available()
    if precision == "int8":
        if not onednn:
            raise InputError("--precision int8 needs a CPU, and a torch with oneDNN")
        return Int8Linear(weight.float(), None if bias is None else bias.float())
    if precision == "fp16" and device.type == "cpu":
        raise InputError("--precision fp16 needs a GPU; on a CPU, use int8 or bf16")
    weight = weight.to(device, DTYPES[precision])
    bias = None if bias is None else bias.to(weight)
    if onednn and (precision == "fp32" or torch.ops.mkldnn._is_mkldnn_bf16_supported()):
        return PackedLinear(weight, bias)
    return lambda x: F.linear(x.to(weight.dtype), weight, bias).float()


class Int8Linear:
    """8-bit weights with a scale for each output, and 8-bit inputs with a scale for each row.

    One scale for a whole batch would let a sentence change its neighbours' translations.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, levels: int | None = None) -> None:
        self.scales = weight.abs().amax(1).clamp_min_(1e-12) / (levels or _weight_levels())
        rounded = (weight / self.scales[:, None]).round_().to(torch.int8)
        self.weight = torch.ops.onednn.qlinear_prepack(rounded, [TYPICAL_ROWS, weight.size(1)])
        self.zeros, self.bias = torch.zeros(len(weight), dtype=torch.long), bias

    def __call__(self, x: Tensor) -> Tensor:
        rows = x.reshape(-1, x.size(-1))
        scale = rows.abs().amax(1, keepdim=True).clamp_min_(1e-12).div_(127)
        # Adding a half before the cast, which truncates, rounds to the nearest level.
        levels = torch.addcdiv(rows.new_tensor(ZERO_POINT + 0.5), rows, scale)
        out = torch.ops.onednn.qlinear_pointwise(
            *(levels.to(torch.int16).to(torch.uint8), 1.0, ZERO_POINT),
            *(self.weight, self.scales, self.zeros),
            *(None, 1.0, 0, torch.float32, "none", [], ""),
        ).mul_(scale)
        return (out if self.bias is None else out.add_(self.bias)).view(*x.shape[:-1], -1)


@cache
def _weight_levels() -> int:
    """127, or 63 on CPUs without VNNI, which add pairs of products in 16 bits and saturate."""
    ones = torch.ones(16, 64)
    return 127 if abs(Int8Linear(ones, None, 127)(ones)[0, 0] - 64) < 0.1 else 63
