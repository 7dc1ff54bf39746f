"""Giving up hypotheses that will hardly win. S sentences, with W hypotheses each."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from lasyn.models.packing import Packing
from lasyn.options import SearchOptions
from lasyn.search.pieces.candidates import Candidates, Propose, Rows
from lasyn.search.pieces.selection import FIRST_OFFER


class Pruning(NamedTuple):
    """How much a search for the one best translation may leave out."""

    margin: float  # nats that a hypothesis may trail its sentence's best

    @classmethod
    def of(cls, options: SearchOptions) -> "Pruning | None":
        """For a free search. A wider beam asks for a more thorough one."""
        if options.raw or options.nbest > 1 or not 1 < options.beam <= FIRST_OFFER:
            return None
        return cls(math.log2(options.beam))

    def cut_ends(self, ends: Tensor, total: Tensor) -> None:
        """Unlikely endings would fill the list of finished ones, and so stop the search."""
        ends.masked_fill_(ends < total.amax(1, keepdim=True) - self.margin, -math.inf)

    def cut(self, total: Tensor, to_beat: Tensor) -> None:
        """`total` is (S, W), and `to_beat` (S,) is that of the best finished translation."""
        # One that trails a finished translation seldom passes it, except by filler words.
        least = torch.maximum(total.amax(1) - self.margin, to_beat - self.margin / 2)
        total.masked_fill_(total < least[:, None], -math.inf)


def propose_packed(propose: Propose, real: Packing, rows: Rows, kept: int) -> Candidates:
    """`propose`, which spends nothing on the hypotheses that were given up."""
    if real.full:
        return propose(rows, kept)
    found = propose(rows.select(real.places), kept)
    return Candidates(*(each.index_select(0, real.rows) for each in found))
