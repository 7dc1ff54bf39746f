"""Holding the search to an outline: these words in this order, each in one of its forms."""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from lasyn.controls.rules import Entry
from lasyn.languages.forms import Form, Forms
from lasyn.models.interface import Reading
from lasyn.search.words.guides import HINT_WEIGHT, LEAST_HINT, Guide, Offers
from lasyn.text.lexicon import normal
from lasyn.text.words import Boundaries

# Costs in nats.
UNKNOWN = 4.0  # a form that the lexicon lacks, or lists under another verb
NEEDLESS, NOUN = 1.0, 2.0  # inflecting a word that may stay; one that has a capital
BEFORE_CAPITAL = tuple('.?!:"„“«(-–')
VOWELS = set("aeiouyœ")
DEAD = -1


class Spelling(NamedTuple):
    """One spelling that a slot allows."""

    cost: float = 0.0
    tags: list[int] | None = None  # those that the word must have
    known_tags: list[int] | None = None  # those that it has by its spelling


class Slot(NamedTuple):
    """One word of the output."""

    choices: dict[str, Spelling]
    optional: bool


def slots_of(
    outline: Sequence[Entry], words: Sequence[str], fixed: set[int], finite: set[int], forms: Forms
) -> list[Slot]:
    """The spellings for an outline of `words`. Those at `fixed` places are not inflected."""
    first = next((at for at, word in enumerate(words) if word[:1].isalnum()), 0)
    slots, opening, started = [], words[first][:1].isupper(), False
    for entry, following in zip(outline, [*outline[1:], None], strict=True):
        choices = dict(_choices(entry, words, fixed, finite, forms))
        if entry.half == "particle" and not choices:
            continue
        # A word's elision depends on the next one.
        at = entry.place
        if following and (at is None or (entry, following) != (Entry(at), Entry(at + 1))):
            choices = _elided(choices, forms)
        if opening and entry.place not in range(first):
            capitals = {_capital(word): each for word, each in choices.items()}
            choices = choices | capitals if started else capitals
            opening, started = entry.optional, True
        elif entry.place == first and entry.place not in fixed:  # perhaps a noun, perhaps not
            choices |= {word[:1].lower() + word[1:]: each for word, each in choices.items()}
        slots.append(Slot(choices, entry.optional))
    return [*map(_before, slots, slots[1:]), *slots[-1:]]


def _before(slot: Slot, following: Slot) -> Slot:
    """Where a word may be elided or not, the next one's first letter decides, unless it is h."""
    elided = {word: each for word, each in slot.choices.items() if word.endswith(("'", "’"))}
    full = {word: each for word, each in slot.choices.items() if word not in elided}
    letters = {unicodedata.normalize("NFD", word)[0].lower() for word in following.choices}
    if not (elided and full) or following.optional:
        return slot
    if letters <= VOWELS or not letters & {*VOWELS, "h"}:
        return Slot(elided if letters <= VOWELS else full, slot.optional)
    return slot


def _choices(
    entry: Entry, words: Sequence[str], fixed: set[int], finite: set[int], forms: Forms
) -> Iterator[tuple[str, Spelling]]:
    if entry.place is None:
        yield from ((word, Spelling()) for word in entry.words)
        return
    at, own = entry.place, words[entry.place]
    if entry.half:
        particle, own = forms.separate(own)
        if entry.half == "particle":
            yield from [(particle, Spelling())] * bool(particle)
            return
    hyphen, capital = "-" * own.startswith("-"), own.lstrip("-")[:1].isupper()
    front = hyphen + ("" if entry.joined is None else words[entry.joined])
    if entry.inflect and at not in fixed:
        needless = entry.keep * (NOUN if capital and at else NEEDLESS)
        tags = entry.form.test.tags if entry.form else None
        by_rule = bool(entry.form and (entry.form.spell or entry.form.test.words))
        for word, doubtful in _inflections(own, entry.form, at in finite, forms):
            cost = UNKNOWN * doubtful + needless
            yield (
                front + (_capital(word) if capital else word),
                Spelling(cost, None if by_rule else tags, tags if by_rule else None),
            )
    starts = capital and (not at or words[at - 1].endswith(BEFORE_CAPITAL))
    yield from ((hyphen + (_capital(word) if starts else word), Spelling()) for word in entry.words)
    if entry.keep or at in fixed:
        yield own, Spelling()


def _inflections(
    word: str, form: Form | None, finite: bool, forms: Forms
) -> Iterator[tuple[str, bool]]:
    """The word's spellings in `form`, each with whether the lexicon fails to confirm it."""
    if form and form.spell and form.spell(normal(word)):
        spelled = forms.conjugate(word, form, finite)
        yield from ((word.lstrip("-") if each == normal(word) else each, False) for each in spelled)
        return
    known = forms.inflections(word)
    for each in known | (forms.regular(word) if form and form.test.words else set()):
        if not form or form.allows(word, each, finite):
            yield each, each not in known or forms.doubtful(word, each)


def _elided(choices: dict[str, Spelling], forms: Forms) -> dict[str, Spelling]:
    found: dict[str, Spelling] = {}
    for word, choice in choices.items():
        for other in forms.alike(word) if normal(word) in forms.spellings else ():
            other = "-" * word.startswith("-") + (_capital(other) if word[0].isupper() else other)
            found |= {other: choice, other.replace("'", "’"): choice}
    return found | choices


def _capital(word: str) -> str:
    return word[:1].upper() + word[1:]


class Outline(Guide):
    """The state is the next slot. Only pieces that go on to an allowed word are proposed."""

    start, exhaustive = 0, True

    def __init__(self, slots: list[Slot], weight: float, boundaries: Boundaries) -> None:
        self.slots, self.weight, self.by_letters = slots, weight, boundaries.by_letters
        self._ahead, self._pieces = cache(self._words_ahead), cache(self._next_pieces)
        self._hint = cache(self._open_choice)

    def close(self, state: int, word: str, tags: np.ndarray) -> tuple[int, float]:
        if word not in self._ahead(state):
            return DEAD, math.inf
        after, choice = self._ahead(state)[word]
        share = 1.0 if choice.tags is None else max(tags[choice.tags].sum(), 1e-9)
        return after, choice.cost - self.weight * math.log(share)

    def end(self, state: int) -> float:
        done = state != DEAD and all(slot.optional for slot in self.slots[state:])
        return 0.0 if done else math.inf

    def estimate(self, offers: Offers) -> tuple[np.ndarray, int]:
        costs = np.full(len(offers.words), math.inf)
        for index, (at, word) in enumerate(zip(offers.state, offers.words, strict=True)):
            if choice := self._hint(offers.states[at], word):
                share = 1.0 if choice.tags is None else offers.tags[index, choice.tags].sum()
                costs[index] = choice.cost - HINT_WEIGHT * math.log(min(1.0, share + LEAST_HINT))
        return costs, 0

    def proposals(self, closed: int, unclosed: int, word: str, tail: tuple[int, ...]) -> list[int]:
        return [*self._pieces(closed, ""), *(self._pieces(unclosed, word) if tail else ())]

    def checked(self, found: Reading) -> Reading | None:
        """None unless each word has a tag that its slot asks for. Conjugated words are given one.

        The head reads states that the source has shaped, so it would often keep the old tense.
        """
        state, tags = self.start, []
        for at, (word, tag) in enumerate(zip(found.words, found.tags, strict=True)):
            state, choice = self._ahead(state).get(word, (DEAD, Spelling(tags=[])))
            if choice.known_tags and found.log_posteriors is not None:
                tag = max(choice.known_tags, key=found.log_posteriors[at].__getitem__)
            if choice.tags is not None and tag not in choice.tags:
                return None
            tags.append(tag)
        return replace(found, tags=tags)

    def _words_ahead(self, state: int) -> dict[str, tuple[int, Spelling]]:
        """The words that may come next, each with the state after it."""
        found: dict[str, tuple[int, Spelling]] = {}
        for at in range(state, len(self.slots)) if state != DEAD else ():
            slot = self.slots[at]
            found = {word: (at + 1, each) for word, each in slot.choices.items()} | found
            if not slot.optional:
                break
        return found

    def _open_choice(self, state: int, start: str) -> Spelling | None:
        """The cheapest word that `start` may grow into."""
        fitting = (each for word, (_, each) in self._ahead(state).items() if word.startswith(start))
        return min(fitting, key=lambda each: (each.cost, each.tags is not None), default=None)

    def _next_pieces(self, state: int, start: str) -> list[int]:
        rests = [word[len(start) :] for word in self._ahead(state) if word.startswith(start)]
        letters = {rest[:end] for rest in rests for end in range(bool(start), len(rest) + 1)}
        return [piece for each in letters for piece in self.by_letters.get(each, ())]
