"""What counts of (tag, piece) in the training data say about each piece."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor

from lasyn.text.subwords import EOS, SPACE
from lasyn.text.tagset import CONTINUE, END, TagSet

PSEUDO_COUNT = 0.5
# Finite, so that sums stay differentiable, and far too small to be chosen.
IMPOSSIBLE = 1e-11


def lexical_table(
    counts: Tensor, counted: Sequence[str], tagset: TagSet, pieces: Sequence[str]
) -> Tensor:
    """A smoothed log P̂(z|y): (Z, V). Rows of `counts` are named by `counted`."""
    counts = counts[[counted.index(tag) for tag in tagset.names]]
    totals = counts.sum(0)
    # Smoothing backs off to the tags that many different pieces have.
    backoff = (counts / totals.clamp_min(1)).sum(1, keepdim=True) + 1e-3
    table = counts + PSEUDO_COUNT * backoff / backoff.sum()
    table[tagset.ids[CONTINUE], [piece.startswith(SPACE) for piece in pieces]] = 0
    table[tagset.ids[END]] = 0
    table[:, EOS] = 0
    table[tagset.ids[END], EOS] = 1
    return (table / table.sum(0)).clamp_min(IMPOSSIBLE).log().float()


def word_starts(counts: Tensor, counted: Sequence[str], pieces: Sequence[str]) -> Tensor:
    """Which pieces start a word, for models that have no continuation tag: (V,) bool."""
    starts = torch.tensor([p.startswith(SPACE) or not p[0].isalnum() for p in pieces])
    # Byte fallback spells one character in several pieces, of which these are never the first.
    starts &= torch.tensor([not re.fullmatch("<0x[89AB].>", p) for p in pieces])
    if not counted:
        return starts
    totals = counts.sum(0)
    return torch.where(totals > 0, 2 * counts[counted.index(CONTINUE)] < totals, starts)
