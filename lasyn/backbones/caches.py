"""Self-attention over the positions decoded so far.

L layers, S sentences with W hypotheses each in R rows, H heads of width e, t positions.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

FIRST_CAPACITY = 24  # positions; length limits are far above the usual length
WIDEST_SHARED = 12  # past this beam, copying keys is cheaper than masking them


def keep_rows(x: Tensor, kept: Tensor) -> Tensor:
    """`x[kept]` in x's own memory. Rows that keep their place are not copied."""
    moved = (kept != torch.arange(len(kept), device=kept.device)).nonzero()[:, 0]
    return x.index_copy_(0, moved, x.index_select(0, kept[moved]))[: len(kept)]


def survivors(going: Tensor) -> Tensor:
    """Indices where `going` is true, ordered so that `keep_rows` copies the fewest."""
    found = going.nonzero()[:, 0]
    kept, stays = found.clone(), going[: len(found)]
    kept[stays], kept[~stays] = found[found < len(found)], found[found >= len(found)]
    return kept


def make_cache(
    like: Tensor, beam: int, layers: int, heads: int, width: int, capacity: int = FIRST_CAPACITY
) -> "SharedCache | CopiedCache":
    """`like` has a row for each sentence, and the cache's type and device."""
    kind = SharedCache if beam <= WIDEST_SHARED else CopiedCache
    return kind(like, beam, layers, heads, width, capacity)


class SharedCache:
    """Each key stays where it was written, and a mask shows a hypothesis only its ancestors'.

    Nothing is copied when the beam is reordered, but attention grows with the beam's square.
    """

    def __init__(
        self, like: Tensor, beam: int, layers: int, heads: int, width: int, capacity: int
    ) -> None:
        sentences = len(like)
        # (L, k|v, S, H, places, e)
        self.store = like.new_empty(layers, 2, sentences, heads, capacity * beam, width)
        self.mask = like.new_empty(sentences, 1, 1, 0)  # (S, 1, W, places in use)
        self.owners = like.new_empty(0, dtype=torch.long)  # each place's position

    def keep_sentences(self, kept: Tensor) -> None:
        keep_rows(self.store[..., : self.mask.size(3), :].movedim(2, 0), kept)
        self.store = self.store[:, :, : len(kept)]

    def advance(self, parents: Tensor, bias: Tensor | None = None) -> None:
        """Open a position for each of `parents` (S, W). `bias` (H, t) adds to attention logits."""
        sentences, beam = parents.shape
        own = self.mask.new_full((beam, beam), -math.inf).fill_diagonal_(0)
        inherited = self.mask.flatten(0, 2)[parents]
        self.mask = torch.cat([inherited, own.expand(sentences, -1, -1)], 2)[:, None]
        self.biased = self.mask
        if bias is not None:
            self.owners = F.pad(self.owners, (0, beam), value=bias.size(1) - 1)
            self.biased = self.mask + bias[:, None, self.owners]
        if self.mask.size(3) > self.store.size(4):
            self.store = F.pad(self.store, (0, 0, 0, self.store.size(4) // 2))

    def attend(self, layer: int, projected: Tensor) -> Tensor:
        """(S, W, q|k|v, H, e) -> (S, W, H, e)"""
        used = self.store[layer, ..., : self.mask.size(3), :]
        projected = projected.permute(2, 0, 3, 1, 4)
        used[..., -self.mask.size(2) :, :] = projected[1:]
        mixed = F.scaled_dot_product_attention(projected[0], used[0], used[1], self.biased)
        return mixed.transpose(1, 2)


class CopiedCache:
    """Each hypothesis has its own keys, copied from its parent's at every step."""

    def __init__(
        self, like: Tensor, beam: int, layers: int, heads: int, width: int, capacity: int
    ) -> None:
        self.slot = (layers, 2, heads, width)
        size = capacity * len(like) * beam * math.prod(self.slot)
        self.buffers = [like.new_empty(size) for _ in range(2)]
        self.store = like.new_empty(0, len(like), *self.slot)  # (t, R, L, k|v, H, e)

    def keep_sentences(self, kept: Tensor) -> None:
        """Nothing to do: `advance` copies only the rows that are still parents."""

    def advance(self, parents: Tensor, bias: Tensor | None = None) -> None:
        self.bias = None if bias is None else bias[None, :, None]
        shape = torch.Size((len(self.store) + 1, parents.numel(), *self.slot))
        self.buffers.reverse()
        if shape.numel() > len(self.buffers[0]):
            self.buffers[0] = self.store.new_empty(2 * shape.numel())
        store = self.buffers[0][: shape.numel()].view(shape)
        torch.index_select(self.store, 1, parents.flatten(), out=store[:-1])
        self.store = store

    def attend(self, layer: int, projected: Tensor) -> Tensor:
        rows = projected.flatten(0, 1)
        self.store[-1, :, layer] = rows[:, 1:]
        keys, values = self.store[:, :, layer].permute(2, 1, 3, 0, 4)  # (R, H, t, e) each
        return F.scaled_dot_product_attention(rows[:, 0, :, None], keys, values, self.bias)
