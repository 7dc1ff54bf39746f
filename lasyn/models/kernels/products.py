"""Fixed weights (out, in), packed for the compiled products. `product.h` has the layout."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.kernels.library import call, suits
from lasyn.models.kernels.memory import large_copy

PANEL, BLOCK, RAISED = 16, 64, 128
# In 8 bits, a lane sums 32 products. Rounding can lengthen a vector of that many by ROUNDING, and
# the two norms must multiply to less than 2¹⁵.
ROUNDING = math.sqrt(32) / 2
WEIGHT_NORM = 150
INPUT_NORM = (2**15 - 1) // WEIGHT_NORM
AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
WIDE = AVX512 and bool(torch.cpu.get_capabilities().get("avx512_vnni"))  # for wide.c


def beats_torch(weight: Tensor) -> bool:
    """With AVX-512 but no VNNI, torch's own products have vectors twice as wide as these."""
    return suits(weight) and (WIDE or not AVX512)


class Packed:
    """(..., in) -> (..., out)"""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.columns, self.inputs = weight.shape
        self.spare = -self.columns % (2 * PANEL)
        bias = weight.new_zeros(self.columns) if bias is None else bias.float()
        self.bias = F.pad(bias, (0, self.spare)).contiguous()

    def _run(self, name: str, x: Tensor, *tensors: Tensor | None, last: tuple = ()) -> Tensor:
        if x.size(-1) != self.inputs:
            raise ValueError(f"a layer of {self.inputs} inputs was given {x.size(-1)}")
        x = x.float().contiguous()
        out = x.new_empty(*x.shape[:-1], self.columns)
        sizes = x.numel() // self.inputs, self.inputs, self.columns
        # Few rows wait for memory as long as eight would compute.
        work = max(sizes[0], 8) * self.inputs * self.columns
        call(name, x, *tensors, out, *sizes, *last, WIDE, work=work)
        return out


class FloatProduct(Packed):
    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(weight, bias)
        weight = F.pad(weight, (0, 0, 0, self.spare)) if self.spare else weight
        self.panels = large_copy(weight.unflatten(0, (-1, PANEL)).mT)  # (panels, in, PANEL)

    def __call__(self, x: Tensor) -> Tensor:
        return self._run("float_product", x, self.panels, self.bias, None)

    def times(self, x: Tensor, factors: Tensor) -> Tensor:
        """The product times `factors`, element by element, in the same pass."""
        factors = factors.float().expand(*x.shape[:-1], self.columns).contiguous()
        return self._run("float_product", x, self.panels, self.bias, factors)


class Int8Product(Packed):
    """Weights have a scale for each output, and inputs one for each row."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__(weight, bias)
        weight = F.pad(weight, (0, -self.inputs % BLOCK, 0, self.spare)).contiguous()
        levels, self.scales = quantised(weight)
        # (panels, blocks, steps, PANEL, 4 bytes), as one int32 for each column and step
        lines = levels.to(torch.int8).view(torch.int32).view(-1, PANEL, weight.size(1) // BLOCK, 16)
        lowered = _lane_sums(levels).mul_(-RAISED).int().to(torch.int16).view(torch.int32)
        self.lowered = levels.sum(1).mul_(-RAISED).int()  # the same for a whole row, in 32 bits
        first = lowered.view(*lines.shape[:3], 1)
        self.panels = large_copy(torch.cat([first, lines], 3).permute(0, 2, 3, 1))

    def __call__(self, x: Tensor) -> Tensor:
        tensors = self.panels, self.scales, self.bias, self.lowered
        return self._run("int8_product", x, *tensors, last=(INPUT_NORM - ROUNDING,))


def quantised(weight: Tensor) -> tuple[Tensor, Tensor]:
    """The finest levels (out, in) at which no 16-bit sum can overflow, and their scales (out,)."""
    sizes = weight.abs()
    # Two neighbours' products are added with saturation, and an input may be 255.
    pairs = (sizes[:, ::2] + sizes[:, 1::2]).amax(1) / 127
    norms = _lane_sums(sizes.square_()).amax((1, 2)).sqrt_() / (WEIGHT_NORM - ROUNDING)
    scales = torch.maximum(pairs, norms).clamp_min_(1e-14)
    return torch.div(weight, scales[:, None], out=sizes).round_(), scales


def _lane_sums(x: Tensor) -> Tensor:
    """(out, in) -> (out, blocks, 2). The two lanes take turns at pairs of a block's inputs."""
    lanes = F.one_hot(torch.arange(BLOCK) // 2 % 2).to(x)
    return x.unflatten(1, (-1, BLOCK)) @ lanes
