"""The best next pieces of each hypothesis, exhaustive over tags.

R hypotheses, G moves each, K pieces kept for each move, Z tags, V pieces.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.kernels.rows import top_k
from lasyn.models.latent.head import row_chunks
from lasyn.models.latent.network import Network
from lasyn.models.latent.scores import StepScores, Top, log_sum
from lasyn.options import SearchOptions
from lasyn.search.automata.automaton import DEAD
from lasyn.search.automata.moves import FIRST_PIECE, LATER_PIECE, Constraint, Moves
from lasyn.text.tagset import CONTINUE, END

FULL_STOPS = (".", "$.")  # in the Penn and the German tag sets
Exact = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]]  # pairs, pieces -> scores, tags


class Rows(NamedTuple):
    """R hypotheses, as the input of a `Proposer`."""

    states: Sequence[Tensor]  # (R, d) from each model's decoder
    places: Tensor  # (R,) automaton states
    sentences: Tensor  # (R,) in the batch
    forced: Tensor | None = None  # (R,) the piece that must come, or padding where any may
    banned: Tensor | None = None  # (R, V) bool
    wanted: Tensor | None = (
        None  # (R, E) pieces that must be among the candidates; padding is ignored
    )

    def select(self, rows: Tensor | slice) -> "Rows":
        forced, banned, wanted = (None if each is None else each[rows] for each in self[3:])
        states = [h[rows] for h in self.states]
        return Rows(states, self.places[rows], self.sentences[rows], forced, banned, wanted)


class Candidates(NamedTuple):
    """Each hypothesis's best next pieces, with their scores and tags."""

    score: Tensor  # (R, G·K + 1) of this step alone; the last column is the end marker's
    piece: Tensor
    tag: Tensor
    wants_end: Tensor  # (R,) the model gives a full stop or the end marker over half its mass

    def by_sentence(self, shape: torch.Size) -> "Candidates":
        """(R, ...) -> (S, W, ...)"""
        return Candidates(*(each.unflatten(0, shape) for each in self))

    def replace_rows(self, rows: Tensor, more: "Candidates", count: int) -> "Candidates":
        """Put the `count` best of `more` into `rows`, and pad the other rows to that width."""
        added = max(0, count + 1 - self.score.size(1))
        best = more.score[:, :-1].topk(self.score.size(1) - 1 + added).indices
        columns = []
        for own, other, fill in zip(self, more, (-math.inf, 0, 0), strict=False):
            wide = F.pad(own, (added, 0), value=fill)
            wide[rows, :-1] = other.gather(1, best)
            columns.append(wide)
        return Candidates(columns[0], columns[1], columns[2], self.wants_end)


Propose = Callable[[Rows, int], Candidates]  # hypotheses, and K


class Proposer:
    """Turns decoder states into `Candidates`, by the latent head."""

    def __init__(
        self, networks: Sequence[Network], options: SearchOptions, control: Constraint | None
    ) -> None:
        self.network, self.options, self.control = networks[0], options, control
        self.specials = specials = self.network.backbone.specials
        self.heads = [network.head for network in networks]
        starts, tagset = self.network.word_starts, self.network.tagset
        self.moves = control and Moves.of(control, tagset, starts is None, self.network.device)
        self.size = len(self.heads[0].output)
        self.by_word = control is not None and not control.by_piece
        self.fidelity = options.tag_fidelity if self.by_word else 0.0
        self.prior = options.template_prior if self.by_word else 0.0
        self.bias = self.heads[0].output.new_zeros(3, self.size)  # a row for each kind of move
        self.bias[:, specials.unk] = -options.unkpen
        self.bias[:, [*specials.never, specials.eos]] = -math.inf
        if starts is not None:
            self.bias[FIRST_PIECE, ~starts] = self.bias[LATER_PIECE, starts] = -math.inf
        self.like = self.bias  # has the scores' type and device
        self.factor = self.bias.exp()
        self.penalised = self.bias[0].nonzero()[:, 0]
        stops = [z for z, name in enumerate(tagset.names) if name in FULL_STOPS]
        self.stops = self.bias.new_tensor(stops, dtype=torch.long)

    def __call__(self, rows: Rows, kept: int) -> Candidates:
        parts = row_chunks(len(rows.places), self.size, rows.places.device, least=320)
        chunks = [self._propose(rows.select(part), min(kept, self.size)) for part in parts]
        return Candidates(*map(torch.cat, zip(*chunks, strict=True)))

    def _propose(self, hypotheses: Rows, kept: int) -> Candidates:
        states, places, _, forced, banned, wanted = hypotheses
        scores = StepScores(self.heads, states)
        every = torch.arange(len(places), device=places.device)
        if self.moves is None:
            rows, tags, kinds = every, None, torch.zeros_like(every)
        else:
            rows, move = (self.moves.next[places] != DEAD).nonzero().T
            tags, kinds = self.moves.tags[places[rows], move], self.moves.pieces[places[rows], move]

        def exact(pairs: Tensor, pieces: Tensor) -> tuple[Tensor, Tensor]:
            joint = scores.log_joint(rows[pairs], pieces)
            score, tag = self._reduce(joint, None if tags is None else tags[pairs, None])
            score += self.bias[kinds[pairs, None], pieces]
            if banned is not None:
                score.masked_fill_(banned[rows[pairs, None], pieces], -math.inf)
            return score, tag

        score, piece, tag = self._best(*self._top(scores, rows, tags, kinds, banned), exact, kept)
        if wanted is not None:
            extra_score, extra_tag = exact(every, wanted)
            extra_score.masked_fill_((wanted[..., None] == piece[:, None]).any(-1), -math.inf)
            both = (score, extra_score), (piece, wanted), (tag, extra_tag)
            score, piece, tag = (torch.cat(pair, 1) for pair in both)
        if forced is not None:
            pairs = (forced[rows] != self.specials.pad).nonzero()[:, 0]
            score[pairs], piece[pairs] = -math.inf, forced[rows[pairs], None]
            score[pairs, :1], tag[pairs, :1] = exact(pairs, piece[pairs, :1])

        end = torch.full_like(every, self.specials.eos)[:, None]
        end_joint = scores.log_joint(every, end)
        end_score, end_tag = self._reduce(end_joint, None)
        if self.moves is not None and self.control is not None and tags is not None:
            if self.control.given:
                opens = self.moves.opens[places[rows], move]
                score += (self._given_tag_offset(scores.log_prior[rows], tags) * opens)[:, None]
                end_score, end_tag = self._given_end(scores, end_joint)
            shape = (len(places), self.moves.next.size(1), kept)
            score, piece, tag = (
                x.new_full(shape, fill).index_put_((rows, move), x).flatten(1)
                for x, fill in ((score, -math.inf), (piece, self.specials.pad), (tag, 0))
            )
        return Candidates(
            torch.cat([score, end_score], 1),
            torch.cat([piece, end], 1),
            torch.cat([tag, end_tag], 1),
            end_joint[:, 0].exp().sum(-1) + scores.log_prior[:, self.stops].exp().sum(-1) > 0.5,
        )

    def _top(
        self,
        scores: StepScores,
        rows: Tensor,
        tags: Tensor | None,
        kinds: Tensor,
        banned: Tensor | None,
    ) -> tuple[Top, Tensor]:
        """The pieces with the most mass for each (row, move) pair, and that mass's log scale."""
        if tags is None and banned is None and scores.finds_top:
            return scores.top_mass(self.factor[0])
        mass, scale = scores.mass() if tags is None else scores.mass(rows, tags)
        if tags is None or self.network.word_starts is None:
            mass[:, self.penalised] *= self.factor[0, self.penalised]
        else:
            mass *= self.factor[kinds]
        if banned is not None:
            mass.masked_fill_(banned[rows], 0)
        return lambda pairs, count: top_k(mass[pairs], count), scale

    def _reduce(self, joint: Tensor, tags: Tensor | None) -> tuple[Tensor, Tensor]:
        """A score and a best tag for each candidate: (P, C, Z) -> (P, C) each"""
        allowed = joint if tags is None else joint.masked_fill(~tags, -math.inf)
        best, tag = allowed.max(-1)
        score = best if self.options.latent_score == "joint" else log_sum(allowed, best)
        if self.fidelity and tags is not None:
            score = score + self.fidelity * (score - log_sum(joint, joint.amax(-1)))
        return score, tag

    def _best(
        self, top: Top, scale: Tensor, exact: Exact, kept: int
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The K best pieces of each of P (row, move) pairs: score, piece and tag, (P, K) each.

        A piece's mass bounds its score from above. So only the top-k by mass are scored
        exactly, and k grows until the K-th score beats the mass of every piece left out.
        """
        shape = (len(scale), kept)
        score = scale.new_empty(shape)
        piece, tag = (scale.new_empty(shape, dtype=torch.long) for _ in range(2))
        pairs = torch.arange(len(scale), device=scale.device)
        loose = self.options.latent_score == "joint" or self.fidelity
        count = min(kept + (max(4, kept // 2) if loose else 1), self.size)
        while len(pairs):
            uncertain = []
            for part in row_chunks(len(pairs), count * 64, scale.device):
                some = pairs[part]
                bound, pieces = top(slice(None) if len(some) == len(scale) else some, count)
                values, tags = exact(some, pieces)
                score[some], order = values.topk(kept)
                piece[some], tag[some] = pieces.gather(1, order), tags.gather(1, order)
                ceiling = bound.amin(1).clamp_min(self.heads[0].floor).log() + scale[some, 0]
                uncertain.append(some[score[some, -1] < ceiling - 1e-5])
            # The fidelity penalty puts scores far below this bound, so k would grow to V.
            if count == self.size or self.fidelity:
                break
            pairs, count = torch.cat(uncertain), min(4 * count, self.size)
        return score, piece, tag

    def _given_tag_offset(self, log_prior: Tensor, tags: Tensor) -> Tensor:
        """What turns log P(y, z) into log P(y|z) + `prior` × log π(z), when z is given: (P,)"""
        offset = -log_prior.masked_fill(~tags, -math.inf).logsumexp(-1)
        inside = self.network.tagset.ids.get(CONTINUE)
        if inside is not None and self.by_word:
            # A template does not say where words end, so P(a new word starts) stays in the score.
            others = torch.cat([log_prior[:, :inside], log_prior[:, inside + 1 :]], 1)
            offset += others.logsumexp(-1)
        return (1 - self.prior) * offset

    def _given_end(self, scores: StepScores, joint: Tensor) -> tuple[Tensor, Tensor]:
        names = self.network.tagset.names
        tags = joint.new_tensor([name == END or END not in names for name in names]).bool()
        score, tag = self._reduce(joint, tags)
        return score + self._given_tag_offset(scores.log_prior, tags)[:, None], tag


def repeats(history: Tensor, size: int, pieces: int) -> Tensor | None:
    """Pieces that would complete an n-gram already in `history`: (R, t) -> (R, V) bool"""
    if not 0 < size <= history.size(1):
        return None
    grams = history.unfold(1, size, 1)  # (R, n-grams, size)
    matches = (grams[..., :-1] == history[:, None, history.size(1) - size + 1 :]).all(-1)
    counts = history.new_zeros(len(history), pieces, dtype=torch.int16)
    return counts.scatter_add_(1, grams[..., -1], matches.to(counts)) > 0
