"""Candidates from a frozen model's own softmax, for searches in which tags play no part."""

import math

import torch

from lasyn.models.grafted.frozen import FrozenModel
from lasyn.models.grafted.output import BatchShortlist
from lasyn.models.kernels.rows import log_sum_exp, top_k
from lasyn.options import SearchOptions
from lasyn.search.pieces.candidates import Candidates, Rows


class SoftmaxProposer:
    """Like `Proposer`, but without tags, forced pieces or wanted ones.

    R hypotheses. The softmax has C columns: all pieces, or those of the batch's shortlist.
    """

    def __init__(
        self, model: FrozenModel, options: SearchOptions, shortlist: BatchShortlist | None = None
    ) -> None:
        self.model, self.options, self.shortlist = model, options, shortlist
        self.size, specials = len(model.embeddings), model.specials
        self.like = torch.zeros(0, device=model.device)  # has the scores' type and device
        every = torch.arange(self.size, device=model.device)
        self.pieces = shortlist.pieces if shortlist else every  # (C,)
        special = every.new_tensor([specials.unk, specials.eos, *specials.never])
        self.special = (self.pieces == special[:, None]).byte().argmax(1)  # their columns

    def __call__(self, rows: Rows, kept: int) -> Candidates:
        (states,), banned, special = rows.states, rows.banned, self.special
        short = self.shortlist
        logits = short(states, rows.sentences) if short else self.model.logits(states)  # (R, C)
        # As in transformers, pieces that may not be written still count in the softmax's sum.
        saved = logits[:, special]
        logits[:, special[:1]] = saved[:, :1] - self.options.unkpen
        logits[:, special[1:]] = -math.inf
        allowed = (
            logits if banned is None else logits.masked_fill(banned[:, self.pieces], -math.inf)
        )
        score, column = top_k(allowed, min(kept, logits.size(1)))
        logits[:, special] = saved
        score = torch.cat([score, saved[:, 1:2]], 1)
        piece = self.pieces[torch.cat([column, special[1:2].expand(len(column), 1)], 1)]
        unused = torch.zeros_like(piece)
        return Candidates(score - log_sum_exp(logits), piece, unused, unused[:, 0].bool())
