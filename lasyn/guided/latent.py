"""One of our own models as a `Steerable`. Z tags, V pieces."""

from collections.abc import Sequence

import torch
from torch import Tensor

from lasyn.backbones.batches import padded
from lasyn.backbones.network import Network
from lasyn.guided.interface import Reading
from lasyn.guided.recorder import Recorder
from lasyn.search.options import SearchOptions
from lasyn.search.rescoring import rescore
from lasyn.search.scores import StepScores
from lasyn.text.lexicon import Lexicon
from lasyn.text.vocabulary import Vocabulary
from lasyn.text.words import Boundaries, Joiners

TINY = 1e-30


class LatentModel:
    """A word's tag is the posterior at its first piece, over the tags that words can have."""

    tags_every_piece = False

    def __init__(self, network: Network, vocabulary: Vocabulary, joiners: Joiners) -> None:
        self.network, self.vocabulary, self.lexicon = network, vocabulary, Lexicon()
        self.backbone, self.tagset, self.device = network.backbone, network.tagset, network.device
        self.specials = self.backbone.specials
        self.boundaries = Boundaries(vocabulary, len(network.head.output), joiners)
        self.is_word_tag = network.head.output.new_zeros(len(self.tagset))
        self.is_word_tag[list(self.tagset.word_tags.values())] = 1

    def step(self, states: Tensor) -> "LatentStep":
        return LatentStep(self, states)

    def closing(self, before: Tensor, after: Tensor, words: list[str]) -> Tensor | None:
        return None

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
