"""Giving up hypotheses that will hardly win. S sentences, with W hypotheses each."""

import math
from typing import NamedTuple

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

    def cut_ends(self, ends: Tensor, total: Tensor, to_beat: Tensor) -> None:
        """Unlikely endings would fill the list of finished ones, and so stop the search.

        `ends` and `total` are (S, W). `to_beat` (S,) is the total of the best finished translation.
        """
        least = total.amax(1).sub_(self.margin).masked_fill_(to_beat.isfinite(), -math.inf)
        ends.masked_fill_(ends < least[:, None], -math.inf)

    def cut(self, total: Tensor, to_beat: Tensor) -> None:
        """Once a translation has finished, the beam goes on whole or not at all.

        It must be full to stop where a plain search does, before filler words raise the score.
        """
        best = total.amax(1)
        least = (best - self.margin).masked_fill_(to_beat.isfinite(), -math.inf)
        least.masked_fill_(best < to_beat - self.margin / 2, math.inf)
        total.masked_fill_(total < least[:, None], -math.inf)


def propose_packed(propose: Propose, real: Packing, rows: Rows, kept: int) -> Candidates:
    """`propose`, which spends nothing on the hypotheses that were given up."""
    if real.full:
        return propose(rows, kept)
    found = propose(rows.select(real.places), kept)
    return Candidates(*(each.index_select(0, real.rows) for each in found))
