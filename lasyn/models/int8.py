"""Linear layers in 8 bits, by whichever of torch's private operations this torch still has."""

import warnings
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor

from lasyn.errors import InputError
from lasyn.models.products import TYPICAL_ROWS

STEP, ZERO_POINT = 1 / 127, 128  # of an input's levels
# From whole-number weights (out, in) and their scales (out,), to the product with rows in [-1, 1].
Kernel = Callable[[Tensor, Tensor], Callable[[Tensor], Tensor]]


class Int8Linear:
    """8-bit weights with a scale for each output, and 8-bit inputs with a scale for each row.

    One scale for a whole batch would let a sentence change its neighbours' translations.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, kernel: Kernel, levels: int) -> None:
        scales = weight.abs().amax(1).clamp_min_(1e-12) / levels
        self.product = kernel((weight / scales[:, None]).round_().to(torch.int8), scales)
        self.bias = bias

    def __call__(self, x: Tensor) -> Tensor:
        if x.dim() != 2:
            return self(x.reshape(-1, x.size(-1))).view(*x.shape[:-1], -1)
        scale = x.abs().amax(1, keepdim=True).clamp_min_(1e-12)
        out = self.product(x / scale).mul_(scale)
        return out if self.bias is None else out.add_(self.bias)


def fbgemm(weight: Tensor, scales: Tensor) -> Callable[[Tensor], Tensor]:
    """The faster for few rows, since it rounds its input itself and sets nothing up for a shape."""
    zeros, quantized = torch.zeros(len(weight), dtype=torch.long), torch.ops.quantized
    if torch.backends.quantized.engine not in ("x86", "fbgemm"):
        raise RuntimeError("no FBGEMM")
    with warnings.catch_warnings(action="ignore"):  # deprecated: hence the second kernel
        whole = torch._make_per_channel_quantized_tensor(weight, scales.double(), zeros, 0)
        packed = quantized.linear_prepack(whole, None)
    multiply = quantized.linear_with_input_q_dq_qweight_dq_output_fp32.op
    return lambda x: multiply(x, STEP, ZERO_POINT, packed)


def onednn(weight: Tensor, scales: Tensor) -> Callable[[Tensor], Tensor]:
    packed = torch.ops.onednn.qlinear_prepack(weight, [TYPICAL_ROWS, weight.size(1)])
    zeros = torch.zeros(len(weight), dtype=torch.long)
    # Adding a half before the cast, which truncates, rounds to the nearest level.
    middle = torch.tensor(ZERO_POINT + 0.5)

    def product(x: Tensor) -> Tensor:
        levels = middle.add(x, alpha=1 / STEP).to(torch.int16).to(torch.uint8)
        return torch.ops.onednn.qlinear_pointwise(
            *(levels, STEP, ZERO_POINT, packed, scales, zeros),
            *(None, 1.0, 0, torch.float32, "none", [], ""),
        )

    return product


KERNELS: tuple[Kernel, ...] = (fbgemm, onednn)


def weight_levels(kernel: Kernel) -> int | None:
    """The most with which the kernel gives the right product, or None if it does not work.

    CPUs without VNNI add pairs of products in 16 bits, which 127 levels overflow.
    """
    ones = torch.ones(16, 64)
    for levels in (127, 63):
        try:
            if abs(Int8Linear(ones, None, kernel, levels)(ones)[0, 0] - 64) < 0.1:
                return levels
        except (AttributeError, RuntimeError, TypeError):
            break
    return None


@cache
def best_kernel() -> tuple[Kernel, int]:
    for kernel in KERNELS:
        if levels := weight_levels(kernel):
            return kernel, levels
    raise InputError(
        f"--precision int8 needs 8-bit products, which torch {torch.__version__} lacks here; "
        "use fp32, or install torch 2.14 on an x86 CPU"
    )
