"""A frozen base with its tag head, as a `Model`. R hypotheses, Z tags, V pieces."""

from dataclasses import replace
from functools import cached_property
from itertools import accumulate

import torch
from torch import Tensor

from lasyn.models.batches import padded
from lasyn.models.grafted.frozen import FrozenModel
from lasyn.models.grafted.output import BatchShortlist, Shortlist
from lasyn.models.grafted.tag_head import TagHead
from lasyn.models.grafted.traces import Trace, edited_states, kept_keys
from lasyn.models.interface import Model, Profile, Reading, Source
from lasyn.models.kernels.rows import log_sum_exp
from lasyn.models.latent.network import teacher_forced
from lasyn.models.products import linear
from lasyn.models.recorder import Recorder
from lasyn.options import SearchOptions
from lasyn.text.lexicon import Lexicon
from lasyn.text.syntax import Parses
from lasyn.text.tagset import TagSet
from lasyn.text.vocabulary import Vocabulary
from lasyn.text.words import Boundaries, Joiners

TINY = 1e-15  # products of two such factors are still normal numbers
SCORED_ROWS = 192


class GraftedModel(Model):
    """P(y, z) = P_base(y) q(z | y, h), so the marginal over tags is the base exactly."""

    tags_every_piece = True
    shortlist: Shortlist | None = None  # for free searches

    def __init__(
        self,
        frozen: FrozenModel,
        vocabulary: Vocabulary,
        head: TagHead,
        tagset: TagSet,
        joiners: Joiners,
        lexicon: Lexicon,
        profile: Profile,
        parser: Parses | None = None,
    ) -> None:
        super().__init__(frozen, vocabulary, tagset, profile)
        self.frozen, self.lexicon, self.device = frozen, lexicon, frozen.device
        self.head, self.parser = head.to(self.device), parser
        self.boundaries = Boundaries(vocabulary, len(frozen.embeddings), joiners)

    @cached_property
    def piece_factors(self) -> Tensor:
        """exp B: (V, Z), each row scaled to a maximum of one."""
        embeddings, head = self.frozen.embeddings, self.head
        parts = zip(embeddings.split(4096), head.entries(len(embeddings)).split(4096), strict=True)
        return _factors(torch.cat([head.piece_logits(*part) for part in parts]))

    def step(self, states: Tensor) -> "GraftedStep":
        return GraftedStep(self, states)

    def closing(self, before: Tensor, after: Tensor, words: list[str]) -> Tensor | None:
        return self.head.closing(self._word_vectors(before, after, words)).softmax(-1)

    def read(
        self, source: Tensor, pieces: list[list[int]], rows: list[int], recorder: Recorder | None
    ) -> list[Reading]:
        target = padded(pieces, self)
        if recorder:
            states = recorder.states(recorder.paths(rows, target))
            scores = [[0.0] * len(each) for each in pieces]
        else:
            states = teacher_forced(self.frozen, source[rows], target)
            scores = [self._scores(h, each) for h, each in zip(states, pieces, strict=True)]
        return self._tagged(states, pieces, scores)

    def traced(
        self,
        sources: list[Source],
        drafts: list[Reading],
        rows: list[int],
        recorder: Recorder,
        shortlisted: bool,
    ) -> list[Reading]:
        """The drafts of `sources[rows]` with their traces, if the recorded search left them."""
        paths = recorder.paths(rows, padded([each.pieces for each in drafts], self))
        lengths = [len(each.pieces) for each in drafts]
        keys = kept_keys(recorder, paths, lengths, rows, list(map(len, sources)))
        if keys is None:
            return drafts
        return [
            replace(x, trace=Trace(sources[row], x.pieces, x.step_scores, h, *own, shortlisted))
            for x, row, h, own in zip(drafts, rows, recorder.states(paths), keys, strict=True)
        ]

    def read_edited(self, drafts: list[Reading], pieces: list[list[int]]) -> list[Reading]:
        traces: list[Trace] = [each.trace for each in drafts]
        states, target = edited_states(self.frozen, traces, pieces), padded(pieces, self)
        firsts = [trace.shared(each) for trace, each in zip(traces, pieces, strict=True)]
        windows = [slice(first, None) for first in firsts]
        shortlist = None
        if self.shortlist and all(each.shortlisted for each in traces):
            shortlist = BatchShortlist(self.shortlist, [x.source for x in traces], pieces)
        table = self._window_scores(states, target, pieces, windows, shortlist)
        scores = [
            x.step_scores[:at] + y[at:] for x, y, at in zip(traces, table, firsts, strict=True)
        ]
        return self._tagged(states, pieces, scores)

    def force(
        self, source: Tensor, pieces: list[list[int]], scored: list[slice], recorder: Recorder
    ) -> list[Reading]:
        target = padded(pieces, self)
        states = teacher_forced(recorder, source, target)
        return self._tagged(states, pieces, self._window_scores(states, target, pieces, scored))

    def _window_scores(
        self,
        states: Tensor,  # (B, T, d)
        target: Tensor,  # (B, T) the `pieces`
        pieces: list[list[int]],
        windows: list[slice],
        shortlist: BatchShortlist | None = None,
    ) -> list[list[float]]:
        """Zero outside the windows, since the output layer costs as much as half the decoder."""
        wanted = torch.zeros_like(target, dtype=torch.bool)
        for row, each, window in zip(wanted, pieces, windows, strict=True):
            row[: len(each)][window] = True
        table = torch.zeros_like(target, dtype=torch.float)
        for part in wanted.nonzero().split(SCORED_ROWS) if wanted.any() else ():
            rows, at = part.T
            h, y = states[rows, at], target[rows, at, None]
            logits = shortlist(h, rows) if shortlist else self.frozen.logits(h).float()
            own = logits.gather(1, shortlist.columns(y) if shortlist else y)
            table[rows, at] = (own - log_sum_exp(logits))[:, 0]
        return [row[: len(each)] for row, each in zip(table.tolist(), pieces, strict=True)]

    def _tagged(
        self, states: Tensor, pieces: list[list[int]], scores: list[list[float]]
    ) -> list[Reading]:
        """`states` (B, T, d) predict the `pieces`."""
        spans = [self.boundaries.spans(each[:-1]) for each in pieces]
        words = [self.boundaries.words(each[:-1]) for each in pieces]
        places = [(at, span.start, span.stop) for at, each in enumerate(spans) for span in each]
        sentence, start, stop = states.new_tensor(places, dtype=torch.long).view(-1, 3).T
        flat = [word for each in words for word in each]
        x = self._word_vectors(states[sentence, start], states[sentence, stop], flat)
        log_tags = self.head.final_logits(x, sentence).log_softmax(-1).cpu().numpy()
        ends = accumulate(map(len, words))
        tables = [log_tags[end - len(each) : end] for end, each in zip(ends, words, strict=True)]
        return [
            Reading(ids, own, spelled, table.argmax(1).tolist(), steps, sum(steps), table)
            for ids, own, spelled, table, steps in zip(
                pieces, spans, words, tables, scores, strict=True
            )
        ]

    def score(self, source: Source, target: list[int], options: SearchOptions) -> Reading:
        (found,) = self.read(padded([source], self), [target], [0], None)
        return found.normalised(options.lenpen, self.specials)

    def _scores(self, states: Tensor, pieces: list[int]) -> list[float]:
        log_probs = self.frozen.logits(states[: len(pieces)]).log_softmax(-1)
        return log_probs[range(len(pieces)), pieces].tolist()

    def _word_vectors(self, before: Tensor, after: Tensor, words: list[str]) -> Tensor:
        head = self.head
        return head.word_vectors(
            head.standardise(before), head.standardise(after), head.spell(words)
        )


class GraftedStep:
    """The base's softmax, and the early head softmax_z(U h + B[z, y]) in factored form."""

    def __init__(self, model: GraftedModel, states: Tensor) -> None:
        self.log_probs = model.frozen.logits(states).log_softmax(-1)
        self.by_state = _factors(model.head.early_state(model.head.standardise(states)))  # (R, Z)
        self.by_piece = model.piece_factors

    def tags(self, pieces: Tensor) -> Tensor:
        shares = self.by_piece[pieces].mul_(self.by_state[:, None])
        return shares.div_(shares.sum(-1, keepdim=True))

    def tag_mass(self, wanted: Tensor) -> Tensor:
        mass = linear(self.by_state * wanted, self.by_piece)
        return mass.div_(linear(self.by_state, self.by_piece)).clamp_min_(TINY).log_()


def _factors(logits: Tensor) -> Tensor:
    return (logits - logits.amax(-1, keepdim=True)).exp_().clamp_min_(TINY)
