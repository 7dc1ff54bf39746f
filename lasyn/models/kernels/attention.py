"""Attention of R single queries, each over keys of its own. H heads of width e."""

from typing import NamedTuple

from torch import Tensor

from lasyn.models.kernels.library import call, suits


class Reach(NamedTuple):
    """The keys that each query sees. All but `bias` are contiguous and of type long."""

    firsts: Tensor  # (R,) the first key's place; with `slots`, where its place stands in them
    counts: Tensor  # (R,)
    slots: Tensor | None = None
    bias: Tensor | None = None  # (H, most keys) adds to the logits; a last key has its last column


def can_attend(like: Tensor, width: int) -> bool:
    return suits(like) and width % 8 == 0


def attend(query: Tensor, memory: Tensor, reach: Reach) -> Tensor:
    """(R, H, e), (k|v, places, H, e) -> (R, H, e). Only rows may lie apart."""
    (rows, heads, width), (keys, values) = query.shape, memory
    if not all(x[:1].is_contiguous() for x in (query, keys)):
        raise ValueError("the heads of a query, a key or a value must lie side by side")
    out, bias = query.new_empty(query.shape), reach.bias
    bias = None if bias is None else bias.float().contiguous()
    call(
        "attend",
        *(query, query.stride(0), keys, values, keys.stride(0)),
        *(reach.firsts, reach.counts, reach.slots),
        *(bias, 0 if bias is None else bias.size(1)),
        *(out, rows, heads, width),
        work=128 * query.numel(),
    )
    return out
