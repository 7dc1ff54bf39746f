"""Attention in a search, over the positions decoded so far.

S sentences with W hypotheses each, of which R are not dropped.
H heads of width e, t positions.
"""

import warnings
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.memory import reuse_large_blocks
from lasyn.models.backbone import DROPPED
from lasyn.models.kernels.attention import Reach, attend, can_attend
from lasyn.models.kernels.memory import large_empty
from lasyn.models.packing import Packing

FIRST_CAPACITY = 24  # the cache starts with room for this many positions of a full beam
MOST_FIRST_SLOTS = 1 << 14
Attend = Callable[[int, Tensor], Tensor]  # a layer, and its n rows' projections -> (n, H, e)

warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta state")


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


def short_softmax(logits: Tensor, dtype: torch.dtype) -> Tensor:
    """Softmax over the last axis. torch's own is slow on an axis shorter than a SIMD vector."""
    if logits.size(-1) >= 16:
        return logits.softmax(-1).to(dtype)
    return logits.movedim(-1, 0).softmax(0).to(dtype).movedim(0, -1).contiguous()


class KeyCache:
    """A key-value cache whose entries never move: each hypothesis has a list of its slots.

    So nothing is copied when the beam is reordered, and the work is linear in the beam.
    """

    def __init__(
        self,
        like: Tensor,  # has a row for each sentence, and the cache's type and device
        beam: int,
        layers: int,
        heads: int,
        width: int,
        capacity: int = FIRST_CAPACITY,
    ) -> None:
        reuse_large_blocks()
        slots = min(capacity * len(like) * beam, MOST_FIRST_SLOTS)
        shape = 2, slots, heads, width  # k|v
        self.stores = [large_empty(like, *shape, recycled=True) for _ in range(layers)]
        self.used, self.heads = 0, heads
        self.written: list[Tensor] | None = []  # each step's slots (S·W,), unless renumbered
        self.slots = like.new_empty(len(like), 0, dtype=torch.long)  # (R, t)
        self.rows = torch.arange(len(like), device=like.device)  # (S·W,) each one's among the R
        self.compiled = can_attend(like, width)
        # torch's sparse product lacks 16-bit floats, and is untested on a GPU.
        self.sparse = like.is_cpu and like.dtype in (torch.float32, torch.float64)

    def advance(self, parents: Tensor, bias: Tensor | None = None) -> Packing:
        """Add a position after each of `parents` (S, W). `bias` (H, t) adds to attention logits."""
        real = Packing(parents != DROPPED)
        slots, self.rows = self.slots[self.rows[real.pack(parents)]], real.rows
        rows = len(slots)
        if self.used + rows > self.stores[0].size(1):
            slots = self._make_room(slots, rows)
        if self.written is not None:
            self.written.append(self.used + real.rows)
        new = torch.arange(self.used, self.used + rows, device=slots.device)
        self.slots, self.used = torch.cat([slots, new[:, None]], 1), self.used + rows
        self.bias = bias
        if self.compiled:
            length = self.slots.size(1)
            firsts = torch.arange(0, rows * length, length)
            self.reach = Reach(firsts, torch.full_like(firsts, length), self.slots, bias)
        elif self.sparse:
            # A sparse matrix: a row for each query and head, a column for each key and head.
            self.columns = torch.arange(self.heads)[:, None].add(
                self.slots[:, None], alpha=self.heads
            )
            values = self.stores[0].new_zeros(self.columns.shape)
            self.starts = torch.arange(0, values.numel() + 1, values.size(2))
            self.biases = torch.sparse_csr_tensor(
                self.starts,
                self.columns.flatten(),
                (values if bias is None else values.add_(bias)).flatten(),
                (rows * self.heads, self.used * self.heads),
                check_invariants=False,
            )
        return real

    def attend(self, layer: int, rows: Tensor) -> Tensor:
        """(R, q|k|v, H, e) -> (R, H, e)"""
        store = self.stores[layer][:, : self.used]
        store[:, -len(rows) :] = rows[:, 1:].transpose(0, 1)
        query = rows[:, 0]
        if self.compiled:
            return attend(query, store, self.reach)
        if self.sparse:
            keys, values = store.flatten(1, 2)
            scale = query.size(2) ** -0.5
            logits = torch.sparse.sampled_addmm(
                self.biases, query.flatten(0, 1), keys.T, alpha=scale
            )
            weights = short_softmax(logits.values().view(-1, self.slots.size(1)), values.dtype)
            mixed = F.embedding_bag(
                self.columns.flatten(),
                values,
                self.starts[:-1],
                mode="sum",
                per_sample_weights=weights.flatten(),
            )
        else:
            keys, values = store[:, self.slots].transpose(2, 3)  # (R, H, t, e) each
            bias = None if self.bias is None else self.bias[None, :, None]
            mixed = F.scaled_dot_product_attention(query[:, :, None], keys, values, bias)
        return mixed.reshape(query.shape)

    def _make_room(self, slots: Tensor, rows: int) -> Tensor:
        """Drop the slots that no hypothesis lists, grow if that is too little, and renumber."""
        needed = slots.new_zeros(self.used, dtype=torch.bool).index_fill_(0, slots.flatten(), True)
        kept = needed.nonzero()[:, 0]
        self.used, self.written = len(kept), None
        size = max(self.stores[0].size(1), self.used + self.used // 4 + 2 * rows)
        for layer, old in enumerate(self.stores):  # one at a time, to keep the peak low
            self.stores[layer] = new = large_empty(old, 2, size, *old.shape[2:])
            for part in range(2):
                torch.index_select(old[part], 0, kept, out=new[part, : self.used])
        return (needed.cumsum(0) - 1)[slots]
