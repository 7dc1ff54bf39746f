"""Other ways to fill a beam: fairseq's diverse searches and required phrases, and our variants'.

S sentences, with W hypotheses of M candidates each. As in fairseq, the scores of its diverse
searches include their penalties.
"""

import math
from collections.abc import Sequence
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.options import SearchOptions
from lasyn.search.automata.phrases import Progress
from lasyn.search.pieces.candidates import Candidates, Propose, Rows
from lasyn.search.pieces.selection import (
    Beam,
    Selection,
    Selector,
    drop_late,
    kth_best,
    share_by_distance,
    take_ends,
)
from lasyn.search.variants import ORDER


class FullOffers(Selector):
    """Takes a full top-k from every hypothesis, since penalties may lift a poor one's."""

    def candidates(self, propose: Propose, rows: Rows, beam: Beam) -> Candidates:
        return propose(rows, self.size).by_sentence(beam.total.shape)


class SiblingSelector(FullOffers):
    """Diverse siblings (Li et al. 2016): a hypothesis's k-th best piece pays k times the rate."""

    first_step = True  # as in fairseq, the first step has no penalty

    def choose(
        self, live: Tensor, beam: Beam, found: Candidates, total: Tensor, room: Tensor
    ) -> Selection:
        if not self.first_step:
            rank = total.argsort(dim=2, descending=True).argsort(2) + 1
            total -= rank.to(total) * self.options.diversity_rate
        self.first_step = False
        return super().choose(live, beam, found, total, room)


class GroupSelector(FullOffers):
    """Diverse beam search (Vijayakumar et al. 2018), with fairseq's cumulative penalty.

    G groups of P places choose in turn. A piece that an earlier group took at this step costs the
    strength, times one more than the number of pieces that the two groups have shared so far.
    """

    def start(self, zero: Tensor) -> Tensor:
        groups = self.options.diverse_beam_groups
        self.places = self.size // groups
        self.shared = zero.new_zeros(len(zero), groups, groups)
        # A hypothesis that ends uses up its place, so that every group gives P outputs.
        self.open = zero.new_full((len(zero), groups), self.places)
        return zero

    def choose(
        self, live: Tensor, beam: Beam, found: Candidates, total: Tensor, room: Tensor
    ) -> Selection:
        (sentences, width, offered), groups = total.shape, self.open.size(1)
        shape = (sentences, groups, self.places)
        index, piece = (found.piece.new_zeros(shape) for _ in range(2))
        best = total.new_full(shape, -math.inf)
        for group in range(groups):
            first = group * self.places if width > 1 else 0  # all groups share the start
            own = slice(first, first + self.places)
            pieces = found.piece[:, own].flatten(1)
            cost = (1 + self.shared[live, group, :, None]) * best.isfinite()
            penalty = total.new_zeros(sentences, int(found.piece.max()) + 1)
            penalty.scatter_add_(1, piece.flatten(1), cost.flatten(1).to(total))
            penalty = self.options.diverse_beam_strength * penalty.gather(1, pieces)
            count = min(self.places, pieces.size(1))
            values, chosen = (total[:, own].flatten(1) - penalty).topk(count)
            closed = torch.arange(count, device=live.device) >= self.open[live, group, None]
            best[:, group, :count] = values.masked_fill(closed, -math.inf)
            index[:, group, :count] = chosen + first * offered
            piece[:, group, :count] = pieces.gather(1, chosen)
        taken = best.isfinite()
        same = (piece[:, :, None] == piece[:, None]) & taken[:, :, None] & taken[:, None]
        self.shared[live] += same.sum(-1)
        ended = taken & (index % offered == offered - 1)
        self.open[live] -= ended.sum(-1)
        index, best, ended = index.flatten(1), best.flatten(1), ended.flatten(1)
        ends = torch.full_like(beam.total, -math.inf)
        ends.scatter_reduce_(1, index // offered, best.masked_fill(~ended, -math.inf), "amax")
        unused = torch.zeros_like(index)
        return Selection(ends, index, best.masked_fill(ended, -math.inf), unused, unused)


class OverlapSelector(Selector):
    """Chooses as `inner` does, after a penalty for n-grams shared with earlier translations.

    A piece pays --diversity times the share of the n-grams ending in it that an earlier translation
    has, averaged over those translations. The penalty guides the search but stays out of scores.
    """

    def __init__(self, inner: Selector, earlier: Sequence[Sequence[Sequence[int]]]) -> None:
        """`earlier` has the pieces of K translations for each sentence."""
        super().__init__(inner.options)
        self.inner, longest = inner, max(len(pieces) for own in earlier for pieces in own)
        self.earlier = torch.tensor(  # (S, K, T)
            [[[*pieces, *[-1] * (longest - len(pieces))] for pieces in own] for own in earlier]
        )

    def start(self, zero: Tensor) -> Tensor:
        self.earlier = self.earlier.to(zero.device)
        self.paid = torch.zeros(len(zero), self.size, device=zero.device)
        # (S, W, K, T): how many of a hypothesis's last pieces match, up to each earlier position.
        self.matched = zero.new_zeros(*self.paid.shape, *self.earlier.shape[1:], dtype=torch.int8)
        return self.inner.start(zero)

    def constrained(self, live: Tensor) -> Tensor | None:
        return self.inner.constrained(live)

    def candidates(self, propose: Propose, rows: Rows, beam: Beam) -> Candidates:
        return self.inner.candidates(propose, rows, beam)

    def choose(
        self, live: Tensor, beam: Beam, found: Candidates, total: Tensor, room: Tensor
    ) -> Selection:
        width = total.size(1)
        longer = F.pad(self.matched[live, :width], (1, -1)).add_(1).clamp_max_(ORDER)
        equal = found.piece[..., None, None] == self.earlier[live, None, None]
        matched = equal * longer[:, :, None]  # (S, W, M, K, T)
        shared = matched.amax(-1).float().mean(-1) / ORDER
        penalty = self.paid[live, :width, None] + self.options.diversity * shared
        choice = self.inner.choose(live, beam, found, total - penalty, room)
        paid, width = choice.take(penalty), choice.chosen.size(1)
        self.paid[live, :width] = paid
        sentences = torch.arange(len(live), device=live.device)[:, None]
        self.matched[live, :width] = matched.flatten(1, 2)[sentences, choice.chosen]
        return choice._replace(ends=choice.ends + penalty[..., -1], total=choice.total + paid)


class PhraseSelector(Selector):
    """Dynamic beam allocation (Post and Vilar 2018), by how many required pieces are missing."""

    def __init__(self, options: SearchOptions, starts: Sequence[Progress], pad: int) -> None:
        super().__init__(options)
        self.pad = pad
        self.states: list[Progress] = []  # numbered as the search meets them
        self.number, self.after = cache(self._add), cache(self._after)
        self.starts = [self.number(each) for each in starts]

    def start(self, zero: Tensor) -> Tensor:
        first = zero.new_tensor(self.starts)
        self.has_phrases = self._distance(first) > 0
        return first[:, None]

    def constrained(self, live: Tensor) -> Tensor:
        return self.has_phrases[live]

    def candidates(self, propose: Propose, rows: Rows, beam: Beam) -> Candidates:
        lists = [self.states[state].wanted for state in rows.places.tolist()]
        most = max(1, *map(len, lists))
        wanted = rows.places.new_tensor([each + [self.pad] * (most - len(each)) for each in lists])
        return propose(rows._replace(wanted=wanted), self.size).by_sentence(beam.total.shape)

    def choose(
        self, live: Tensor, beam: Beam, found: Candidates, total: Tensor, room: Tensor
    ) -> Selection:
        before = beam.state[..., None].expand_as(found.piece)
        pairs = zip(before.flatten().tolist(), found.piece.flatten().tolist(), strict=True)
        state = before.new_tensor([self.after(*pair) for pair in pairs]).view_as(before)
        distance, unmet = self._distance(state), self._distance(beam.state) > 0
        drop_late(total, distance, unmet, room)
        complete = total.masked_fill(distance > 0, -math.inf).flatten(1)
        ends = take_ends(total, kth_best(complete, self.size))
        # If the model would stop while a phrase is missing, it could only be tacked on: rank last.
        last = (found.wants_end & unmet)[..., None].expand_as(state)
        width = self.width(total)
        index = share_by_distance(total.flatten(1), distance.flatten(1), last.flatten(1), width)
        total, state = (each.flatten(1).gather(1, index) for each in (total, state))
        return Selection(ends, index, total, state, torch.zeros_like(index))

    def _add(self, state: Progress) -> int:
        self.states.append(state)
        return len(self.states) - 1

    def _after(self, state: int, piece: int) -> int:
        return self.number(self.states[state].after(piece))

    def _distance(self, states: Tensor) -> Tensor:
        return states.new_tensor([each.distance for each in self.states])[states]
