"""Keeping a translation near the free one while a term or a pattern rebuilds part of it.

Each word of the free translation can be used once, in any order and in any of its forms. A word
that is not among them costs, and so does one that is left over.
"""

import math
import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from lasyn.languages.forms import Forms
from lasyn.search.words.guides import Guide, Offers
from lasyn.text.lexicon import normal
from lasyn.text.words import Boundaries

SENTENCE_END = re.compile("[.?!。？！]")
# Costs in nats.
NEW, LOST = 1.5, 1.0
INFLECTED = 0.3
UNKNOWN = 4.0  # more for a word that the lexicon lacks


class Used(NamedTuple):
    """Which of the free translation's words a hypothesis has written."""

    mask: int = 0  # bit i: word i is used
    changes: int = 0  # new words so far


class Match(NamedTuple):
    """What a written word may be: a free word, a form of one, or a new word."""

    cost: float
    bit: int = 0  # of the free word that it stands for
    change: bool = False


class Anchor(Guide):
    """The guide that charges for changes. Names, numbers and sentence ends may not change."""

    start = Used()

    def __init__(
        self,
        words: Sequence[str],
        source: str,
        added: set[str],  # words that may come for free
        dropped: set[int],  # places of words that may go for free
        slack: int,  # how many other words may come or go
        forms: Forms,
        boundaries: Boundaries,
    ) -> None:
        self.words, self.dropped, self.slack, self.forms = words, dropped, slack, forms
        self.added = {each for word in added for each in forms.alike(word)}
        self.source = set(re.findall(r"\w+", source.lower()))
        self.fixed = fixed_words(words, source) - dropped
        # Nothing may follow the last full stop.
        self.last = bool(SENTENCE_END.search(words[-1])) << (len(words) - 1)
        # Each beginning of an expected word, with the mask of the free words that start so.
        # -1 has every bit: such a word may always be written.
        self.beginnings = {"": -1, "-": -1}
        for word, bits in [
            *((w, -1) for w in self.added),
            *((w, 1 << i) for i, w in enumerate(words)),
        ]:
            for end in range(1, len(word) + 1):
                start = normal(word)[:end]
                self.beginnings[start] = self.beginnings.get(start, 0) | bits
        self.pieces = {p for start in self.beginnings for p in boundaries.openers.get(start, ())}
        self.matches = cache(self._matches)

    def close(self, state: Used, word: str, tags: np.ndarray | None = None) -> tuple[Used, float]:
        best = next(each for each in self.matches(word) if not each.bit & state.mask)
        after = Used(state.mask | best.bit, state.changes + best.change)
        return after, math.inf if state.mask & self.last else best.cost

    def end(self, state: Used) -> float:
        lost = {at for at in range(len(self.words)) if not state.mask >> at & 1} - self.dropped
        ruled_out = lost & self.fixed or state.changes + len(lost) > self.slack
        return math.inf if ruled_out else LOST * len(lost)

    def estimate(self, offers: Offers) -> tuple[np.ndarray, int]:
        masks = (offers.states[at].mask for at in offers.state)
        costs = [
            math.inf
            if mask & self.last
            else NEW * (not self.beginnings.get(normal(word), 0) & ~mask)
            for mask, word in zip(masks, offers.words, strict=True)
        ]
        return np.array(costs), 0

    def _matches(self, word: str) -> list[Match]:
        """Cheapest first, and of equal ones the earliest. One needs no free word."""
        found, low, forms = [], normal(word), self.forms
        invented = not forms.lexicon.knows(word) and low not in self.source
        for at, own in enumerate(self.words):
            if word == own or (at not in self.fixed and low in forms.alike(own)):
                found.append(Match(0.0, 1 << at))
            elif at not in self.fixed and not invented and forms.related(word, own):
                found.append(Match(INFLECTED, 1 << at))
        if low in self.added:
            found.append(Match(0.0))
        elif re.search(r"\d", word) or SENTENCE_END.search(word) or (invented and self._glued(low)):
            found.append(Match(math.inf))
        else:
            found.append(Match(NEW + UNKNOWN * invented, change=True))
        return sorted(found, key=lambda each: each.cost)

    def _glued(self, word: str) -> bool:
        """Whether an unknown word is one of the expected words with more letters stuck on."""
        parts = [each for each in (*map(normal, self.words), *self.added) if len(each) > 1]
        return "-" not in word and (word.startswith(tuple(parts)) or word.endswith(tuple(parts)))


def fixed_words(words: Sequence[str], source: str) -> set[int]:
    """The places of names, numbers and sentence ends. A name is capitalised in the source too."""
    capitals = {word for word in re.findall(r"\w+", source) if len(word) > 1 and word[0].isupper()}
    names = capitals - set(re.findall(r"\w+", source)[:1])
    if all(word == word.lower() for word in words):  # a model that writes lowercase
        names = {name.lower() for name in names}
    elif capitals - names and len(words) > 1 and re.findall(r"\w+", source)[0] in words[1:]:
        names = capitals
    return {
        at
        for at, word in enumerate(words)
        if word in names or re.search(r"\d", word) or SENTENCE_END.search(word)
    }
