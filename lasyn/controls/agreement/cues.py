"""What the source says: whose gender it gives, and which of its words a draft's word is for."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple, Protocol

import numpy as np

from lasyn.controls.agreement.structure import Structure
from lasyn.languages.nominals.cells import FEM, MASC
from lasyn.languages.nominals.tables import CueTable, among, any_of
from lasyn.models.recorder import EncoderCache

WORD = re.compile(r"[^\W\d_]+(?:['’]am\b)?")


class Aligned(Protocol):
    """A source's and a draft's words as places in their strings, and (T, S) weights between."""

    @property
    def source(self) -> list[tuple[int, int]]: ...
    @property
    def target(self) -> list[tuple[int, int]]: ...
    @property
    def weights(self) -> np.ndarray: ...


class Align(Protocol):
    """Aligns sources with their drafts."""

    def __call__(
        self, pairs: Sequence[tuple[str, str]], cache: EncoderCache | None = None
    ) -> Sequence[Aligned]: ...


class GenderCue(NamedTuple):
    """A word of the source that gives a gender."""

    start: int
    end: int
    gender: str
    is_object: bool = False


class SourceCues:
    """One sentence's source. It is aligned with the draft only if a question needs that."""

    def __init__(
        self, text: str, table: CueTable, draft: Structure, align: Callable[[], Aligned]
    ) -> None:
        self.text, self.table, self.draft, self._align = text, table, draft, align
        self.words = list(WORD.finditer(text))
        self._weighed = cache(self._weigh)  # aligning may pause, which a cached_property may not

    def spans(self, words: str) -> list[tuple[int, int]]:
        return [each.span() for each in self.words if among(each[0].lower(), words)]

    @cached_property
    def nouns(self) -> list[GenderCue]:
        """Gendered nouns and titles. A capital inside the sentence is a name's: Whitman."""
        table, found = self.table, []
        for gender, words in ((MASC, table.masculine), (FEM, table.feminine)):
            for start, end in self.spans(words):
                word, short = self.text[start:end], end - start <= 5
                if (
                    word.islower()
                    or short
                    or not word.endswith("man")
                    or among(word.lower(), table.titles)
                ):
                    found.append(GenderCue(start, end, gender))
        return sorted(found)

    @cached_property
    def pronouns(self) -> list[GenderCue]:
        objects, low = any_of(self.table.objects), self.text.lower()
        return sorted(
            GenderCue(start, end, gender, bool((x := objects.match(low, start)) and x.end() == end))
            for gender, words in ((MASC, self.table.he), (FEM, self.table.she))
            for start, end in self.spans(words)
        )

    def has_name(self, word: str) -> bool:
        """Whether the source has the word as it stands, with its capital."""
        return word[0].isupper() and any(each[0] == word for each in self.words)

    def _weigh(self) -> tuple[Aligned, np.ndarray]:
        """The alignment, and its weights for the draft's words: (words, S)"""
        aligned, rows = self._align(), []
        for word in self.draft.words:
            own = [
                a < word.end and word.start < b and self.draft.text[a].isalnum()
                for a, b in aligned.target
            ]
            rows.append(aligned.weights[own].mean(0) if any(own) else np.zeros(len(aligned.source)))
        return aligned, np.array(rows)

    def on(self, spans: Iterable[tuple[int, int]]) -> np.ndarray:
        """Each of the draft's words' weight on these places of the source."""
        spans, (aligned, weights) = list(spans), self._weighed()
        inside = [any(a < end and start < b for start, end in spans) for a, b in aligned.source]
        return weights[:, inside].sum(1)

    def is_plural(self, at: int) -> bool:
        """Whether the source word that this word comes from ends as a plural."""
        word = WORD.match(self.text, self.origin(at))
        return bool(word and among(word[0].lower(), self.table.plural_nouns))

    def origin(self, at: int) -> int:
        """Where the source word starts that this word comes from. Articles and the like aside."""
        own = [x for x in self.words if not among(x[0].lower(), self.table.particles)]
        word = max(own, key=lambda each: self.on([each.span()])[at], default=None)
        return word.start() if word else 0
