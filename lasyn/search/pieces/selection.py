"""Choosing the next beam. S sentences, with W hypotheses of M candidates each."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.options import SearchOptions
from lasyn.search.automata.moves import Moves
from lasyn.search.pieces.candidates import Candidates, Propose, Rows

# If every hypothesis gave as many candidates as the beam is wide, time would grow with the square
# of the beam. In a free search each gives this many, and more only if all of them make the beam.
FIRST_OFFER = 32
STEERED_OFFER = 64  # under a control: the most candidates for each hypothesis and move


class Beam(NamedTuple):
    """The hypotheses that are still open."""

    total: Tensor  # (S, W) summed step scores; -inf marks an empty place
    row: Tensor  # (S, W) the row of the last step that each extends
    piece: Tensor  # (S, W)
    state: Tensor  # (S, W) in the constraint's automaton
    prefix_id: Tensor  # (S, W) equal for hypotheses with equal pieces
    history: Tensor  # (S, W, t) the pieces, kept only to block repeats


class Selection(NamedTuple):
    """Which hypotheses end at this step, and which candidates form the next beam."""

    ends: Tensor  # (S, W) the total with the end marker, or -inf for one that does not end
    chosen: Tensor  # (S, next W) indices into a sentence's W·M candidates
    total: Tensor  # (S, next W), like the rest
    state: Tensor
    prefix_id: Tensor

    def take(self, values: Tensor) -> Tensor:
        """(S, W, M) -> (S, next W)"""
        return values.flatten(1).gather(1, self.chosen)


class Selector:
    """Plain beam search: the best candidates go on. Subclasses choose by other rules."""

    def __init__(self, options: SearchOptions) -> None:
        self.options, self.size = options, options.beam

    def start(self, zero: Tensor) -> Tensor:
        """Each sentence's first state: (S, 1) -> (S, 1)"""
        return zero

    def constrained(self, live: Tensor) -> Tensor | None:
        """(S,) bool: the sentences under a constraint, if any may be."""
        return None

    def candidates(self, propose: Propose, rows: Rows, beam: Beam) -> Candidates:
        """Every candidate that is among its sentence's best, and some more: (S, W, M)"""
        shape = beam.total.shape
        if self.size <= FIRST_OFFER or shape[1] * FIRST_OFFER < self.size:
            return propose(rows, self.size).by_sentence(shape)
        found = propose(rows, FIRST_OFFER)
        total = beam.total.flatten()[:, None] + found.score[:, :-1]
        cut = kth_best(total.view(shape[0], -1), self.size).repeat_interleave(shape[1], 0)
        # A hypothesis can have more candidates in the beam only if its worst so far is in it.
        cut_short = (total > cut).all(1).nonzero()[:, 0]
        if len(cut_short):
            more = propose(rows.select(cut_short), self.size)
            useful = beam.total.flatten()[cut_short, None] + more.score[:, :-1] >= cut[cut_short]
            found = found.replace_rows(cut_short, more, int(useful.sum(1).max()))
        return found.by_sentence(shape)

    def choose(
        self, live: Tensor, beam: Beam, found: Candidates, total: Tensor, room: Tensor
    ) -> Selection:
        """`total` (S, W, M) may be changed. `room` (S,) is how many more pieces may follow."""
        # As in fairseq, a hypothesis ends only if ending is among the beam's best candidates.
        ends = take_ends(total, kth_best(total.flatten(1), self.size))
        total, index = total.flatten(1).topk(self.width(total))
        unused = torch.zeros_like(index)
        return Selection(ends, index, total, unused, unused)

    def width(self, total: Tensor) -> int:
        """The next beam's width: `size`, or less while there are too few candidates."""
        return min(self.size, total.size(1) * (total.size(2) - 1))


class SteeredSelector(Selector):
    """Under a pattern or a template: only hypotheses that its automaton accepts may end."""

    def __init__(self, options: SearchOptions, moves: Moves, given: bool, stops: Tensor) -> None:
        super().__init__(options)
        self.moves, self.given, self.stops = moves, given, stops

    def start(self, zero: Tensor) -> Tensor:
        return self.moves.start[:, None]

    def constrained(self, live: Tensor) -> Tensor:
        return torch.ones_like(live, dtype=torch.bool)

    def candidates(self, propose: Propose, rows: Rows, beam: Beam) -> Candidates:
        offer = min(self.size, max(STEERED_OFFER, 2 * self.size // beam.total.size(1)))
        return propose(rows, offer).by_sentence(beam.total.shape)

    def choose(
        self, live: Tensor, beam: Beam, found: Candidates, total: Tensor, room: Tensor
    ) -> Selection:
        targets = self.moves.next[beam.state].clamp_min(0)  # (S, W, moves)
        state = F.pad(targets.repeat_interleave((total.size(2) - 1) // targets.size(2), 2), (0, 1))
        distance, unmet = self.moves.distance[state], self.moves.distance[beam.state] > 0
        drop_late(total, distance, unmet, room)
        # Candidates with equal pieces and an equal state have the same future, so they are merged.
        parent_id = beam.prefix_id[..., None].expand_as(state).flatten(1)
        prefix_id = number_equal(parent_id, found.piece.flatten(1))
        same = number_equal(prefix_id, state.flatten(1))
        total = merge(total.flatten(1), same, self.options.latent_score != "joint").view_as(state)
        ends, width = take_ends(total), self.width(total)
        if self.given:
            index = total.flatten(1).topk(width).indices
        else:
            # A hypothesis that goes on where the model would stop is adding words only to satisfy
            # the pattern, so it ranks last. The exception is a full stop that completes it.
            closes = torch.isin(found.tag, self.stops) & (distance == 0)
            last = (found.wants_end & unmet)[..., None] & ~closes
            index = share_by_distance(total.flatten(1), distance.flatten(1), last.flatten(1), width)
        taken = (each.flatten(1).gather(1, index) for each in (total, state, prefix_id))
        return Selection(ends, index, *taken)


def kth_best(total: Tensor, count: int) -> Tensor:
    """(S, candidates) -> (S, 1)"""
    return total.topk(min(count, total.size(1)), sorted=False).values.amin(1, keepdim=True)


def take_ends(total: Tensor, cut: Tensor | float = -math.inf) -> Tensor:
    """Move the end marker's totals out of `total`. Those below `cut` become -inf: (S, W)"""
    ends = total[..., -1].masked_fill(total[..., -1] < cut, -math.inf)
    total[..., -1] = -math.inf
    return ends


def drop_late(total: Tensor, distance: Tensor, unmet: Tensor, room: Tensor) -> None:
    """Drop candidates that cannot meet the constraint in time, and ends where it is `unmet`."""
    late = distance > room[:, None, None]
    late[..., -1] = unmet
    total.masked_fill_(late, -math.inf)


def number_equal(*columns: Tensor) -> Tensor:
    """Give the same small number to candidates of a sentence that agree in every column."""
    key = torch.arange(len(columns[0]), device=columns[0].device)[:, None]
    for column in columns:
        key = key * (column.max() + 1) + column
    return key.unique(return_inverse=True)[1]


def merge(score: Tensor, same: Tensor, summed: bool) -> Tensor:
    """Keep the best of each group that `same` numbers, with its own score or the group's sum."""
    flat, same = score.flatten(), same.flatten()
    best = torch.full_like(flat, -math.inf).scatter_reduce_(0, same, flat, "amax")[same]
    places = torch.arange(len(flat), device=flat.device)
    winners = torch.where(flat == best, places, len(flat))
    first = torch.full_like(places, len(flat)).scatter_reduce_(0, same, winners, "amin")[same]
    if summed:
        shares = (flat - best).exp_().nan_to_num_(0.0)
        best = best + torch.zeros_like(flat).index_add_(0, same, shares)[same].log_()
    return best.masked_fill_(places != first, -math.inf).view_as(score)


def share_by_distance(score: Tensor, distance: Tensor, last: Tensor, beam: int) -> Tensor:
    """Indices of the next beam, whose places go in turn to each distance from acceptance.

    Chosen by score alone, a beam puts off the required tags and tacks them on at the end.
    Candidates marked `last` get only the places that are left over. Tensors are (S, candidates).
    """
    size = score.size(1)
    score, by_score = score.sort(dim=1, descending=True, stable=True)
    span = int(distance.max()) + 1
    own = (2 * distance + last).gather(1, by_score)
    best = score.new_full((len(score), 2 * span), -math.inf).scatter_reduce_(1, own, score, "amax")
    # Candidates are grouped by distance. A group whose best score is below that of a nearer group
    # is merged into it. Otherwise a bad hypothesis could keep its place by never ending a word.
    joined = best.cummax(1).indices.gather(1, own)
    # 0 for ordinary candidates, 1 for those that come last, 2 for empty places.
    behind = ((own | joined) % 2).masked_fill_(score.isinf(), 2)
    group, by_group = (behind * span + joined // 2).sort(dim=1, stable=True)
    places = torch.arange(size, device=score.device)
    opens = group != group.roll(1, 1)
    rank = places - (places * opens).cummax(1).values
    # The best of each group comes first, nearest group first; then the second best of each.
    turn = (group // span * size + rank) * span + group % span
    # The best of all keeps its place even when there are more distances than places.
    turn.masked_fill_((by_group == 0) & (group < span), -1)
    return by_score.gather(1, by_group.gather(1, turn.topk(beam, largest=False).indices))
