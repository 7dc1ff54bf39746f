"""Keeping a controlled translation near the free one.

Each word of the free translation can be used once, in any order. A word that is not among them
costs, and so does one that is left over. A control says which words may change for free.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from lasyn.constraints.forms import Forms, consonants, plain
from lasyn.guided.guides import Guide, Offers
from lasyn.text.lexicon import normal
from lasyn.text.words import Boundaries

SENTENCE_END = re.compile("[.?!。？！]")
# Costs in nats, beside those that `Care` sets.
ALLOWED = 0.5  # a word that the control may add or drop
VOWEL_CHANGE = 1.0  # a form that shares only its consonants with the free word
COMMA = 1.5
UNKNOWN = 4.0  # more for a word that the lexicon lacks


class Care(NamedTuple):
    """How near to stay."""

    new: float  # the cost of a new word
    lost: float  # and of a lost one
    slack: int  # how many of those a translation may have


@dataclass
class Freedoms:
    """What a request lets change. Places count the free translation's words."""

    inflect: set[int] = field(default_factory=set)
    drop: set[int] = field(default_factory=set)
    replace: set[int] = field(default_factory=set)  # may not stay as they are
    together: set[int] = field(default_factory=set)  # must directly follow the word before them
    swaps: dict[int, list[str]] = field(default_factory=dict)
    add: set[str] = field(default_factory=set)


class Used(NamedTuple):
    """A hypothesis's account with the free translation."""

    mask: int = 0  # bit i: word i is used; bit n + i: its particle is
    last: int = -1  # the place that was used last
    changes: int = 0


class Match(NamedTuple):
    """A way in which a word can stand for part of the free translation."""

    cost: float
    bits: int
    place: int
    change: bool = False


class Anchor(Guide):
    """The guide that charges for changes. Names, numbers and sentence ends may not change."""

    start = Used()

    def __init__(
        self,
        words: Sequence[str],
        source: str,
        freedoms: Freedoms,
        care: Care,
        forms: Forms,
        boundaries: Boundaries,
    ) -> None:
        self.words, self.freedoms, self.care, self.forms = words, freedoms, care, forms
        self.added = {each for word in freedoms.add for each in forms.alike(word)}
        self.source = set(re.findall(r"\w+", source.lower()))
        self.fixed = fixed_words(words, source) - freedoms.drop
        self.inflected = sorted(freedoms.inflect - self.fixed)
        # A separable verb counts as two words, so that it can be taken apart.
        self.particles = {at: forms.analyses(words[at])[1:] for at in self.inflected}
        self.beginnings = self._beginnings()
        self.pieces = {p for start in self.beginnings for p in boundaries.openers.get(start, ())}
        self.matches, self.may_become = cache(self._matches), cache(self._may_become)

    def close(self, state: Used, word: str, tags: np.ndarray | None = None) -> tuple[Used, float]:
        bound = self.freedoms.together - {state.last + 1}
        free = [
            each
            for each in self.matches(word)
            if not (each.bits & state.mask or each.place in bound)
        ]
        # Of equal words, take the next one in the free translation's order.
        best = min(free, key=lambda each: (each.cost, (each.place - state.last) % len(self.words)))
        last = best.place if best.bits else state.last
        torn = state.last + 1 in self.freedoms.together and best.place != state.last + 1
        return Used(state.mask | best.bits, last, state.changes + best.change), (
            best.cost + torn * self.care.lost
        )

    def end(self, state: Used) -> float:
        lost = list(self._lost(state))
        too_many = state.changes + sum(change for _, change in lost) > self.care.slack
        return math.inf if too_many else sum(cost for cost, _ in lost)

    def estimate(self, offers: Offers) -> tuple[np.ndarray, int]:
        costs = []
        for at, word in zip(offers.state, offers.words, strict=True):
            state, (bits, cost) = offers.states[at], self.may_become(word)
            hopeless = state.changes + (not bits & ~state.mask) > self.care.slack
            costs.append((cost if bits & ~state.mask else self.care.new) + hopeless * self.care.new)
        return np.array(costs), 0

    def keeps(self, words: Sequence[str]) -> bool:
        """Whether a finished translation is within the slack."""
        state, total = self.start, 0.0
        for word in words:
            state, cost = self.close(state, word)
            total += cost
        return total + self.end(state) < math.inf

    def _lost(self, state: Used) -> Iterator[tuple[float, bool]]:
        size = len(self.words)
        for at, word in enumerate(self.words):
            if state.mask >> at & 1:
                if self.particles.get(at) and not state.mask >> (size + at) & 1:
                    yield self.care.lost, True
            elif at in self.fixed:
                yield math.inf, True
            elif at in self.freedoms.drop or word == ",":
                yield COMMA if word == "," else ALLOWED, False
            else:
                yield self.care.lost, True

    def _whole(self, at: int) -> int:
        return 1 << at | bool(self.particles.get(at)) << (len(self.words) + at)

    def _matches(self, word: str) -> list[Match]:
        """Every way to account for `word`. One of them needs no word of the free translation."""
        found, low, freedoms = [], normal(word), self.freedoms
        for at, own in enumerate(self.words):
            swaps = freedoms.swaps.get(at, ())
            swapped = low in swaps or word.lstrip("-") in swaps
            if swapped or (at not in freedoms.replace and self._same(word, at, own)):
                found.append(Match(0.0, self._whole(at), at))
        invented = not self.forms.lexicon.knows(word) and low not in self.source
        for each in self._inflections(word):
            found.append(each._replace(cost=each.cost + UNKNOWN * invented, change=invented))
        if low in self.added or word == ",":
            return [*found, Match(COMMA if word == "," else ALLOWED, 0, -1)]
        ruled_out = re.search(r"\d", word) or SENTENCE_END.search(word)
        ruled_out = ruled_out or (invented and self._glued(low))
        return [
            *found,
            Match(math.inf if ruled_out else self.care.new + UNKNOWN * invented, 0, -1, True),
        ]

    def _same(self, word: str, at: int, own: str) -> bool:
        return normal(word) in self.forms.alike(own) if at not in self.fixed else word == own

    def _inflections(self, word: str) -> Iterator[Match]:
        words, low = self.words, normal(word)
        for at in self.inflected:
            if low == normal(words[at]):
                continue
            for own in self.forms.analyses(words[at]):
                if low == own.particle:
                    yield Match(0.0, 1 << (len(words) + at), at)
                for new in self.forms.analyses(word):
                    if not (own.keys & new.keys or own.loose & new.loose):
                        continue
                    cost = 0.0 if own.keys & new.keys else VOWEL_CHANGE
                    if own.particle == new.particle:
                        yield Match(cost, self._whole(at), at)
                    elif not new.particle:  # anruft -> rief, with an still to come
                        yield Match(cost + ALLOWED, 1 << at, at)
                    elif not own.particle:  # ruft and an -> anrufen
                        places = (i for i, each in enumerate(words) if each == new.particle)
                        yield from (Match(cost, self._whole(at) | 1 << i, at) for i in places)

    def _glued(self, word: str) -> bool:
        """Whether an unknown word is one of the expected words with more letters stuck on."""
        parts = [each for each in (*map(normal, self.words), *self.added) if len(each) > 1]
        return "-" not in word and (word.startswith(tuple(parts)) or word.endswith(tuple(parts)))

    def _beginnings(self) -> dict[str, int]:
        """For the start of each expected word, the places that it may stand for; -1 for any."""
        expected = [(word, -1) for word in (*self.added, ",")]
        for at, word in enumerate(self.words):
            forms = {*self.forms.alike(word), *map(normal, self.freedoms.swaps.get(at, ()))}
            if at in self.freedoms.replace and at not in self.inflected:
                forms.discard(normal(word))
            if at in self.inflected:
                forms |= self.forms.known_forms(word)
                forms |= {prefix + normal(word) for prefix in self.forms.prefixes}
            expected += [(form, 1 << at) for form in forms]
            for each in self.particles.get(at, ()):
                expected.append((each.particle, 1 << (len(self.words) + at)))
                rest = normal(word)[len(each.particle) :]
                expected += [(form, 1 << at) for form in self.forms.known_forms(rest)]
        found = {"": -1, "-": -1}
        for word, bits in expected:
            for end in range(1, len(word) + 1):
                found[word[:end]] = found.get(word[:end], 0) | bits
        return found

    def _may_become(self, start: str) -> tuple[int, float]:
        """The places that an open word may still come to stand for, and a cost for the doubt."""
        low = normal(start)
        if low in self.beginnings:
            return self.beginnings[low], 0.0
        bits = 0
        for each in self.matches(start):
            bits |= each.bits
        if bits:
            return bits, min(each.cost for each in self.matches(start) if each.bits)
        bodies = {low.removeprefix(each) for each in ("", *self.forms.particles)}
        bodies |= {body.removeprefix(each) for body in bodies for each in self.forms.prefixes}
        starts = tuple(consonants(plain(body)) for body in bodies)
        for at in self.inflected:
            stems = [
                consonants(key) for each in self.forms.analyses(self.words[at]) for key in each.keys
            ]
            bits |= any(stem.startswith(starts) for stem in stems) << at
        return bits, VOWEL_CHANGE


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
