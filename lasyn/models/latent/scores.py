"""One step's scores, for one model or the mean of several.

P (row, set of tags) pairs, C candidate pieces, Z tags, V pieces.
"""

import math
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.kernels.library import suits
from lasyn.models.latent.head import Head, cut_exp, row_chunks

# For some rows and a count, the largest masses and their pieces.
Top = Callable[[Tensor | slice, int], tuple[Tensor, Tensor]]


def log_sum(x: Tensor, largest: Tensor) -> Tensor:
    """`x.logsumexp(-1)`, given x's finite maxima, without exp's slow path for tiny results."""
    return (x - largest[..., None]).clamp_min_(-70).exp_().sum(-1).log_().add_(largest)


def log_mean(log_probabilities: list[Tensor]) -> Tensor:
    if len(log_probabilities) == 1:
        return log_probabilities[0]
    return torch.stack(log_probabilities).logsumexp(0) - math.log(len(log_probabilities))


def _mass(head: Head, mix: Tensor, exp_a: Tensor, rows: Tensor | None) -> Tensor:
    """(mix @ exp(B)) * exp_a[rows]: (P, Z), (R, V) -> (P, V)"""
    if rows is None:
        return head.sum_over_tags.times(mix, exp_a)
    x = head.sum_over_tags(mix)
    # Rows are gathered in chunks that fit a CPU's cache.
    for part in row_chunks(len(rows), 8 * x.size(1), x.device):
        x[part].mul_(exp_a.index_select(0, rows[part]))
    return x


class StepScores:
    """The distribution over the next piece and tag of R hypotheses."""

    def __init__(self, heads: Sequence[Head], states: Sequence[Tensor]) -> None:
        self.heads = heads
        self.states = [h.to(head.dtype) for head, h in zip(heads, states, strict=True)]
        self.normalised = [head.normalise(h) for head, h in zip(heads, self.states, strict=True)]
        priors = [
            head.log_prior(head.prior_logits(h), norm.log_s)
            for head, h, norm in zip(heads, self.states, self.normalised, strict=True)
        ]
        self.log_prior = log_mean(priors)  # (R, Z)
        self.weights = [p - n.log_s for p, n in zip(priors, self.normalised, strict=True)]

    def log_joint(self, rows: Tensor, pieces: Tensor) -> Tensor:
        """Exact log P(y, z): (P,), (P, C) -> (P, C, Z)"""
        return log_mean(
            [
                F.embedding(pieces, head.b_by_word)
                .add_(F.embedding(pieces, head.output).mul_(h[rows, None]).sum(-1, keepdim=True))
                .add_(weights[rows, None])
                for head, h, weights in zip(self.heads, self.states, self.weights, strict=True)
            ]
        )

    def mass(self, rows: Tensor | None = None, tags: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Σ P(y, z) over `tags` (P, Z), for every piece, as (P, V) times exp of (P, 1).

        Without arguments, for every row and over all tags. Tiny entries may underflow to zero.
        """
        mixes, scale = self._mixes(rows, tags)
        first, *others = (
            _mass(head, mix, norm.exp_a, rows)
            for head, norm, mix in zip(self.heads, self.normalised, mixes, strict=True)
        )
        return sum(others, first), scale

    @property
    def finds_top(self) -> bool:
        """Whether `top_mass` works."""
        return len(self.heads) == 1 and suits(self.normalised[0].exp_a)

    def top_mass(self, factors: Tensor) -> tuple[Top, Tensor]:
        """As `mass` without arguments, times `factors` (V,), and only where it is large."""
        ((mix,), scale), exp_a = self._mixes(None, None), self.normalised[0].exp_a
        top = self.heads[0].top_over_tags
        return lambda rows, count: top(exp_a[rows], factors, mix[rows], count), scale

    def _mixes(self, rows: Tensor | None, tags: Tensor | None) -> tuple[list[Tensor], Tensor]:
        """Each head's weights for the rows of exp B, (P, Z), and their common log scale (P, 1)."""
        mixes = []
        for head, norm, weights in zip(self.heads, self.normalised, self.weights, strict=True):
            mix = weights + norm.shift + head.b_shift - math.log(len(self.heads))
            mixes.append(mix if tags is None else mix[rows].masked_fill_(~tags, -math.inf))
        scale = torch.stack(mixes).amax((0, 2))[:, None]
        return [cut_exp(each - scale) for each in mixes], scale
