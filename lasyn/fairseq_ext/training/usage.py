"""Which pieces each tag is used for in training. `lasyn tags` prints them."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

KEPT_PIECES = 30
DECAY = 0.998  # for each batch, so that the tally reflects late training


class Usage:
    """A running total of each piece's posterior over tags."""

    def __init__(self) -> None:
        self.mass: Tensor | None = None  # (V, Z) summed posteriors
        self.tags: Sequence[str] = ()
        self.restored: dict[str, Any] = {}

    def add(self, words: Tensor, posterior: Tensor, tags: Sequence[str], pieces: int) -> None:
        if self.mass is None:
            self.mass, self.tags = posterior.new_zeros(pieces, len(tags)), tags
        self.mass.mul_(DECAY).index_add_(0, words, posterior)

    def summary(self, pieces: Sequence[str]) -> dict[str, Any]:
        if self.mass is None:
            return self.restored
        shares = (self.mass.sum(0) / self.mass.sum()).tolist()
        masses, ids = (each.tolist() for each in self.mass.T.topk(min(KEPT_PIECES, len(pieces))))
        return {
            tag: {
                "share": round(shares[z], 6),
                "pieces": [
                    pieces[i]
                    for i, m in zip(ids[z], masses[z], strict=True)
                    if m > masses[z][0] / 200
                ],
            }
            for z, tag in enumerate(self.tags)
        }
