"""The one interface of a model. R hypotheses, K candidates each, Z tags, V pieces."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from lasyn.languages.schema import Language
from lasyn.models.backbone import Backbone, Seen
from lasyn.models.batches import USUAL_WIDTH
from lasyn.models.recorder import EncoderCache, Recorder
from lasyn.options import SearchOptions
from lasyn.results import Tag
from lasyn.text.lexicon import Lexicon
from lasyn.text.syntax import Parses
from lasyn.text.tagset import TagSet
from lasyn.text.vocabulary import Specials, Vocabulary
from lasyn.text.words import Boundaries

Source = list[int]  # a sentence as the encoder reads it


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
    invented: bool = False  # it hardly depends on its source
    trace: Any = None  # what its model kept of the search, for `Model.read_edited`

    def of_words(self, places: Sequence[int]) -> "Reading":
        """With only these words, and all its pieces."""
        table = self.log_posteriors
        return replace(
            self,
            spans=[self.spans[at] for at in places],
            words=[self.words[at] for at in places],
            tags=[self.tags[at] for at in places],
            log_posteriors=None if table is None else table[list(places)],
        )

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


class Profile(NamedTuple):
    """What a model's folder says about it."""

    source_lang: str | None = None
    target_lang: str | None = None
    language: Language | None = None  # in place of the package's file for `target_lang`
    tags: Sequence[Tag] = ()
    defaults: Mapping[str, Any] = {}  # for `SearchOptions`


class Model(ABC):
    """A translation model that can tag its words."""

    boundaries: Boundaries
    lexicon: Lexicon
    device: torch.device
    parser: Parses | None = None
    width = USUAL_WIDTH  # what the size of a batch goes by
    improvises = False  # its base was also trained to continue text
    tags_every_piece: bool  # otherwise `Step.tags` holds only for a word's first piece

    def __init__(
        self, backbone: Backbone, vocabulary: Vocabulary, tagset: TagSet, profile: Profile
    ) -> None:
        self.backbone, self.vocabulary, self.tagset = backbone, vocabulary, tagset
        self.specials = backbone.specials
        self.source_lang, self.target_lang, language, self.tags, self.defaults = profile
        self.language = language or Language.shipped(self.target_lang, tagset)

    @abstractmethod
    def step(self, states: Tensor) -> Step:
        """`states` is (R, d)."""

    def closing(self, before: Tensor, after: Tensor, words: list[str]) -> Tensor | None:
        """Whole words' tags (R, Z), from the states around them. None if the early ones hold."""
        return None

    @abstractmethod
    def read(
        self, source: Tensor, pieces: list[list[int]], rows: list[int], recorder: Recorder | None
    ) -> list[Reading]:
        """Tag translations of `source[rows]`. `recorder` has watched the search that found them."""

    def force(
        self, source: Tensor, pieces: list[list[int]], scored: list[slice], recorder: Recorder
    ) -> list[Reading]:
        """Read a given translation of each row of `source`. Pieces outside `scored` score zero."""
        readings = self.read(source, pieces, list(range(len(pieces))), None)
        for each, window in zip(readings, scored, strict=True):
            kept = range(len(each.pieces))[window]
            each.step_scores[:] = [x * (at in kept) for at, x in enumerate(each.step_scores)]
        return readings

    def read_edited(self, drafts: list[Reading], pieces: list[list[int]]) -> list[Reading]:
        """Read changed `drafts`, which have a `trace`. They are scored as their search would."""
        raise NotImplementedError

    def for_editing(self, sources: list[Source], drafts: list[Reading]) -> list[Reading]:
        """A drafter's translations, split and tagged as `read` does it."""
        return drafts

    def with_posteriors(self, source: Source, reading: Reading) -> Reading:
        """The same, with `log_posteriors` and with log P(y) as each step's score."""
        return reading

    def attention(
        self, source: Tensor, target: Tensor, cache: EncoderCache | None = None
    ) -> Tensor:
        """Where each of the decoder's A heads looks as it predicts each piece of `target`.

        (B, N), (B, T), both padded on the right -> (B, A, T, N)
        """
        previous, encoded = target.roll(1, 1), Recorder(self.backbone, cache).encode(source)
        previous[:, 0] = self.specials.start
        seen: Seen = []
        self.backbone.decode(previous, encoded, seen)
        logits = [q[:, :, -target.size(1) :] @ k.mT * q.size(-1) ** -0.5 for q, k in seen]
        return torch.cat(logits, 1).float().add_(encoded.mask).softmax(-1)

    @abstractmethod
    def score(self, source: Source, target: list[int], options: SearchOptions) -> Reading:
        """What a search with these options would report for `target`."""
