"""Candidates from a frozen model's own softmax, for searches in which tags play no part."""

import math

import torch

from lasyn.models.grafted.frozen import FrozenModel
from lasyn.models.latent.scores import top_k
from lasyn.options import SearchOptions
from lasyn.search.pieces.candidates import Candidates, Rows


class SoftmaxProposer:
    """Like `Proposer`, but without tags, forced pieces or wanted ones. R hypotheses, V pieces."""

    def __init__(self, model: FrozenModel, options: SearchOptions) -> None:
        self.model, self.options = model, options
        self.size = len(model.embeddings)
        self.like = torch.zeros(0, device=model.device)  # has the scores' type and device

    def __call__(self, rows: Rows, kept: int) -> Candidates:
        specials, banned = self.model.specials, rows.banned
        logits = self.model.logits(rows.states[0])  # (R, V)
        # As in transformers, pieces that may not be written still count in the softmax's sum.
        special = sorted({specials.eos, specials.unk, *specials.never})
        saved = logits[:, special]
        logits[:, [specials.eos, *specials.never]] = -math.inf
        logits[:, specials.unk] -= self.options.unkpen
        allowed = logits if banned is None else logits.masked_fill(banned, -math.inf)
        score, piece = top_k(allowed, min(kept, self.size))
        logits[:, special] = saved
        end = torch.full_like(piece[:, :1], specials.eos)
        score, piece = torch.cat([score, logits.gather(1, end)], 1), torch.cat([piece, end], 1)
        shift = logits.amax(1, keepdim=True)
        # The clamp keeps exp off its slow path for results that underflow.
        total = logits.sub_(shift).clamp_min_(-70).exp_().sum(1, keepdim=True)
        unused = torch.zeros_like(piece)
        return Candidates(score - shift - total.log_(), piece, unused, unused[:, 0].bool())
