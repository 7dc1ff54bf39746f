"""Attention over the source, whose keys and values a sentence's hypotheses share.

S sentences with W hypotheses each. H heads of width e.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.backbone import Encoded, Seen
from lasyn.models.caches import Attend, keep_rows, short_softmax
from lasyn.models.kernels.attention import Reach, attend, can_attend
from lasyn.models.packing import Packing


class SourceKeys(NamedTuple):
    """One layer's keys and values of the source's N positions."""

    keys: Tensor  # (S, H, N, e)
    values: Tensor

    @classmethod
    def of(cls, projected: Tensor) -> "SourceKeys":
        """From (S, N, k|v, H, e). A CPU multiplies faster by keys that are stored transposed."""
        keys, values = projected.permute(2, 0, 3, 1, 4)
        keys = keys.mT.contiguous().mT if keys.is_cpu else keys.contiguous()
        return cls(keys, values.contiguous())

    def attend(self, query: Tensor, mask: Tensor) -> Tensor:
        """(S, H, W, e) -> (S, H, W, e). For few queries, plain products beat a CPU's fused ones."""
        if not query.is_cpu:
            return F.scaled_dot_product_attention(query, self.keys, self.values, mask)
        logits = torch.add(mask, query @ self.keys.mT, alpha=query.size(-1) ** -0.5)
        return short_softmax(logits, query.dtype) @ self.values


class PaddedSource:
    """Each layer's keys and values, for torch's products."""

    def __init__(self, projected: Iterable[Tensor], real: Packing, mask: Tensor) -> None:
        """Each of `projected` is (n, k|v, H, e), for the source's `real` places."""
        self.layers, self.mask = [SourceKeys.of(real.unpack(each)) for each in projected], mask

    def keep(self, kept: Tensor) -> None:
        self.mask = self.mask[kept]
        self.layers = [SourceKeys(*(keep_rows(x, kept) for x in each)) for each in self.layers]

    def attention(self, real: Packing, seen: Seen | None = None) -> Attend:
        """For queries at the `real` places of a grid (S, W)."""

        def by_products(layer: int, query: Tensor) -> Tensor:
            query, source = real.unpack(query).transpose(1, 2), self.layers[layer]
            if seen is not None:
                seen.append((query, source.keys))
            return real.pack(source.attend(query, self.mask).transpose(1, 2))

        return by_products


class PackedSource:
    """The same for the kernel, which reads no padding and needs nothing moved."""

    def __init__(self, projected: Iterable[Tensor], counts: Tensor) -> None:
        """`counts` (S,) are the sentences' lengths."""
        self.layers, self.counts, self.firsts = list(projected), counts, counts.cumsum(0) - counts

    def keep(self, kept: Tensor) -> None:
        self.firsts, self.counts = self.firsts[kept], self.counts[kept]

    def attention(self, real: Packing, seen: Seen | None = None) -> Attend:
        assert seen is None
        sentences = real.places // real.shape[1]
        reach = Reach(self.firsts[sentences], self.counts[sentences])
        return lambda layer, query: attend(query, self.layers[layer].transpose(0, 1), reach)


def source_cache(
    encoded: Encoded,
    projections: Iterable[Callable[[Tensor], Tensor]],  # each layer's, to k|v
    heads: int,
    width: int,
    padded: bool = False,
) -> PaddedSource | PackedSource:
    real = Packing(encoded.mask[:, 0, 0] == 0)
    states = real.pack(encoded.states)
    projected = (each(states).view(-1, 2, heads, width) for each in projections)
    if can_attend(states, width) and not padded:
        return PackedSource(projected, real.counts)
    return PaddedSource(projected, real, encoded.mask)
