"""Operations on the last axis, in one pass where the kernels suit and by torch otherwise."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.kernels.library import call, suits

LOG2_E = math.log2(math.e)
BLOCK = 8
CHIEF = 4  # with so many tags summed exactly, a bound leaves about 40 of 6,000 pieces


def layer_norm(x: Tensor, gain: Tensor, bias: Tensor | None, epsilon: float = 1e-5) -> Tensor:
    """Without a bias it is T5's, which does not centre."""
    if suits(x) and suits(gain) and gain.shape == x.shape[-1:]:
        x, out = x.contiguous(), x.new_empty(x.shape)
        call("normalise", x, gain, bias, out, *_sizes(x), epsilon, work=4 * x.numel())
        return out
    if bias is not None:
        return F.layer_norm(x, gain.shape, gain, bias, epsilon)
    # This takes fewer passes than torch's `rms_norm` does on a CPU.
    squares = torch.linalg.vector_norm(x, dim=-1, keepdim=True).square_()
    return x.mul(squares.div_(len(gain)).add_(epsilon).rsqrt_()).mul_(gain)


def shifted_exp2_(x: Tensor) -> Tensor:
    """Turn x (R, V) into 2 ** (x - shift), and give each row's shift, its maximum: (R, 1)"""
    if not (suits(x) and x.is_contiguous()):
        shift = x.amax(1, keepdim=True)
        x.sub_(shift).exp2_()
        return shift
    shift = x.new_empty(len(x), 1)
    call("shifted_exp2", x, shift, *_sizes(x), work=16 * x.numel())
    return shift


def log_sum_exp(x: Tensor) -> Tensor:
    """(R, V) -> (R, 1). Each row must have a finite entry."""
    if suits(x):
        x, out = x.contiguous(), x.new_empty(len(x), 1)
        call("log_sum_exp", x, out, *_sizes(x), work=16 * x.numel())
        return out
    shift = x.amax(1, keepdim=True)
    # exp2 is twice as fast as exp. The clamp keeps it off its slow path for tiny results.
    powers = torch.add(-LOG2_E * shift, x, alpha=LOG2_E).clamp_min_(-100).exp2_()
    return powers.sum(1, keepdim=True).log_().add_(shift)


def top_k(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """An unsorted `topk` of (R, V)."""
    blocks = values.size(1) // BLOCK
    if values.is_cuda or blocks < 4 * count or not count:
        return values.topk(count, sorted=False)
    if suits(values):
        top = values.new_empty(len(values), count)
        columns = torch.empty_like(top, dtype=torch.long)
        sizes = *values.shape, count
        call("top_k", values.contiguous(), top, columns, *sizes, work=4 * values.numel())
        return top, columns
    # Only the blocks with the largest maxima are read. Block j holds columns j, j + blocks, ...,
    # so that the maximum vectorises.
    maxima = values[:, : blocks * BLOCK].unflatten(1, (BLOCK, blocks)).amax(1)
    _, best = top_k(maxima, count)
    columns = (best[..., None] + torch.arange(BLOCK) * blocks).flatten(1)
    rest = torch.arange(blocks * BLOCK, values.size(1)).expand(len(values), -1)
    columns = torch.cat([columns, rest], 1)
    top, places = values.gather(1, columns).topk(count, sorted=False)
    return top, columns.gather(1, places)


class TopProducts:
    """`top_k` of `x * factors * (left @ right.T)`, where nothing is negative. Only by the kernel.

    With a weight u for each of the Z terms, a sum is at most max(left · u) times Σ right / u.
    That bounds all but the few terms with the largest left · u, which are taken as they are.
    """

    def __init__(self, right: Tensor) -> None:
        self.right, self.by_term = right.contiguous(), right.T.contiguous()  # (V, Z), (Z, V)
        self.weights = right.mean(0).clamp_min_(1e-30)  # the tightest of the simple choices
        self.caps = (right / self.weights).sum(1)

    def __call__(
        self, x: Tensor, factors: Tensor, left: Tensor, count: int
    ) -> tuple[Tensor, Tensor]:
        """(R, V), (V,), (R, Z) -> values and columns, (R, count) each"""
        if (x.size(1), left.size(1)) != self.right.shape or not 0 < count <= x.size(1):
            raise ValueError(f"cannot take {count} from {x.shape} and {left.shape}")
        top = x.new_empty(len(x), count)
        columns = torch.empty_like(top, dtype=torch.long)
        # With too few terms, one is taken twice, which only loosens the bound.
        largest, terms = F.pad(left * self.weights, (0, CHIEF)).topk(CHIEF + 1)
        chief, limits = terms[:, :-1].clamp_max(left.size(1) - 1), largest[:, -1]
        inputs = x, factors, left, self.right, self.by_term, chief, self.caps, limits
        sizes = *x.shape, left.size(1), count
        tensors = (each.contiguous() for each in inputs)
        call("top_products", *tensors, top, columns, *sizes, work=8 * x.numel())
        return top, columns


def _sizes(x: Tensor) -> tuple[int, int]:
    return x.numel() // x.size(-1), x.size(-1)
