"""One of our own models as a `Model`. Z tags, V pieces."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import torch
from torch import Tensor

from lasyn.models.backbone import Finished
from lasyn.models.batches import in_batches, padded
from lasyn.models.interface import Model, Profile, Reading, Source
from lasyn.models.latent.network import Network
from lasyn.models.latent.rescoring import rescore
from lasyn.models.latent.scores import StepScores
from lasyn.models.recorder import Recorder
from lasyn.options import SearchOptions
from lasyn.text.lexicon import Lexicon
from lasyn.text.vocabulary import Vocabulary
from lasyn.text.words import Boundaries

TINY = 1e-30


class LatentModel(Model):
    """A word's tag is the posterior at its first piece, over the tags that words can have."""

    tags_every_piece = False

    def __init__(self, network: Network, vocabulary: Vocabulary, profile: Profile) -> None:
        super().__init__(network.backbone, vocabulary, network.tagset, profile)
        self.network, self.lexicon, self.device = network, Lexicon(), network.device
        self.width = network.width
        self.boundaries = Boundaries(vocabulary, len(network.head.output), self.language.words)
        self._word = lru_cache(1 << 14)(vocabulary.decode)
        self.is_word_tag = network.head.output.new_zeros(len(self.tagset))
        self.is_word_tag[list(self.tagset.word_tags.values())] = 1

    def step(self, states: Tensor) -> "LatentStep":
        return LatentStep(self, states)

    def read(
        self, source: Tensor, pieces: list[list[int]], rows: list[int], recorder: Recorder | None
    ) -> list[Reading]:
        found, shares = rescore([self.network], source[rows], padded(pieces, self), SearchOptions())
        log_tags = self.among_words(shares).clamp_min_(TINY).log_().cpu().numpy()
        readings = []
        for ids, each, table in zip(pieces, found, log_tags, strict=True):
            spans, words = self.boundaries.spans(ids[:-1]), self.boundaries.words(ids[:-1])
            table, steps = table[[span.start for span in spans]], each.step_scores
            tags = table.argmax(1).tolist()
            readings.append(Reading(ids, spans, words, tags, steps, sum(steps), table))
        return readings

    def reading(self, found: Finished) -> Reading:
        """The exact search's output, in the words and tags that it chose."""
        spans = self.network.word_spans(found.pieces, found.tags)
        words = [self._word(tuple(found.pieces[span])) for span in spans]
        tags = [found.tags[span.start] for span in spans]
        return Reading(found.pieces, spans, words, tags, found.step_scores, found.score)

    def for_editing(self, sources: list[Source], drafts: list[Reading]) -> list[Reading]:
        results: dict[int, Reading] = {}
        for rows, source in in_batches(sources, 3, self):
            pieces = [drafts[row].pieces for row in rows]
            results |= zip(rows, self.read(source, pieces, [*range(len(rows))], None), strict=True)
        return [results[row] for row in range(len(sources))]

    def with_posteriors(self, source: Source, reading: Reading) -> Reading:
        sides = padded([source], self), padded([reading.pieces], self)
        (marginal,), (shares,) = rescore([self.network], *sides, SearchOptions())
        table = shares[[span.start for span in reading.spans]].double().log().cpu().numpy()
        return replace(reading, step_scores=marginal.step_scores, log_posteriors=table)

    def score(self, source: Source, target: list[int], options: SearchOptions) -> Reading:
        sides = padded([source], self), padded([target], self)
        return self.reading(rescore([self.network], *sides, options)[0][0])

    def among_words(self, shares: Tensor) -> Tensor:
        shares = (shares + TINY) * self.is_word_tag
        return shares / shares.sum(-1, keepdim=True)


class LatentStep:
    """The latent head's marginal and posterior."""

    def __init__(self, model: LatentModel, states: Tensor) -> None:
        self.model, self.scores = model, StepScores([model.network.head], [states])
        self.rows = torch.arange(len(states), device=states.device)
        self.log_probs = _log(self.scores.mass())

    def tags(self, pieces: Tensor) -> Tensor:
        return self.model.among_words(self.scores.log_joint(self.rows, pieces).softmax(-1))

    def tag_mass(self, wanted: Tensor) -> Tensor:
        return _log(self.scores.mass(self.rows, wanted > 0)) - self.log_probs


def _log(mass: Sequence[Tensor]) -> Tensor:
    return mass[0].clamp_min_(TINY).log_().add_(mass[1])
