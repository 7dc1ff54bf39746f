"""What the guided search needs of a model. R hypotheses, K candidates each, Z tags, V pieces."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from lasyn.backbones.interface import Backbone
from lasyn.guided.recorder import Recorder
from lasyn.text.lexicon import Lexicon
from lasyn.text.tagset import TagSet
from lasyn.text.vocabulary import Specials, Vocabulary
from lasyn.text.words import Boundaries


@dataclass(frozen=True, eq=False)
class Reading:
    """A finished translation of one sentence, split into n words and tagged."""

    pieces: list[int]  # with the end marker
    spans: list[slice]  # each word's pieces
    words: list[str]
    tags: list[int]
    step_scores: list[float]  # for each piece
    score: float
    log_posteriors: np.ndarray | None = None  # (n, Z)

    def normalised(self, lenpen: float, specials: Specials) -> "Reading":
        """With the score that a free search would give it."""
        length = len(self.pieces) + len(specials.lead)
        return replace(self, score=sum(self.step_scores) / length**lenpen)


class Step(Protocol):
    """The distribution over the next piece of each hypothesis."""

    log_probs: Tensor  # (R, V)

    def tags(self, pieces: Tensor) -> Tensor:
        """An early estimate of the tag of each piece's word: (R, K) -> (R, K, Z)"""

    def tag_mass(self, wanted: Tensor) -> Tensor:
        """The log of that estimate's mass on `wanted` tags, for every piece: (R, Z) -> (R, V)"""


class Steerable(Protocol):
    """A translation model that can tag its words."""

    backbone: Backbone
    vocabulary: Vocabulary
    specials: Specials
    tagset: TagSet
    boundaries: Boundaries
    lexicon: Lexicon
    device: torch.device
    tags_every_piece: bool  # otherwise `Step.tags` holds only for a word's first piece

    def step(self, states: Tensor) -> Step:
        """`states` is (R, d)."""

    def closing(self, before: Tensor, after: Tensor, words: list[str]) -> Tensor | None:
        """Whole words' tags (R, Z), from the states around them. None if the early ones hold."""

    def read(
        self, source: Tensor, pieces: list[list[int]], rows: list[int], recorder: Recorder | None
    ) -> list[Reading]:
        """Tag translations of `source[rows]`. `recorder` has watched the search that found them."""
