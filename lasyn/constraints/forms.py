"""Telling whether two words are forms of one word."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from lasyn.constraints.language import Language
from lasyn.text.lexicon import Lexicon, normal

SHORTEST_STEM = 2
# Without a list of endings, a word may lose this many letters, if this many are left.
ANY_ENDING, ANY_STEM = 3, 4


class Analysis(NamedTuple):
    """One way to read a word. Two words are related if they share a key."""

    particle: str  # a separable verb's, which may also stand alone; or nothing
    keys: frozenset[str]  # its groups, lemmas and stems
    loose: frozenset[str]  # its stems without their vowels


class Forms:
    """The `[forms]` table of a language file, with a model's lexicon."""

    def __init__(self, language: Language, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        with language.reading("forms"):
            table = language.forms
            self.endings, self.prefixes, self.particles = (
                table.get(name, "").split() for name in ("endings", "prefixes", "particles")
            )
            self.vowels_change = bool(table.get("vowels_change"))
            self.groups = [group.lower().split() for group in table.get("groups", [])]
            alike = [group.lower().split() for group in table.get("alike", [])]
        self.spellings: dict[str, list[str]] = {}
        for group in alike:
            for word in group:
                self.spellings.setdefault(word, []).extend(group)
        self.group_keys: dict[str, set[str]] = {}
        for index, group in enumerate(self.groups):
            for word in group:
                self.group_keys.setdefault(word, set()).add(f"#{index}")
        self.analyses = lru_cache(1 << 14)(self._analyses)

    def alike(self, word: str) -> list[str]:
        """The spellings that sound or elision alone chooses among, as for le and l'."""
        return self.spellings.get(normal(word), [normal(word)])

    def related(self, one: str, other: str) -> bool:
        return bool(self.analyses(one)[0].keys & self.analyses(other)[0].keys)

    def known_forms(self, word: str) -> set[str]:
        """The forms of a word that its groups and the lexicon list."""
        word, lexicon = normal(word), self.lexicon
        groups = [self.groups[int(key[1:])] for key in self.group_keys.get(word, ())]
        groups = groups or [lexicon.verbs[lemma] for lemma in lexicon.lemmas.get(word, ())]
        return {word, *(form for group in groups for form in group)}

    def stems(self, word: str) -> set[str]:
        """Every way to take a prefix and an ending off, without accents and doubled letters."""
        word = normal(word)
        if not self.endings:
            shortest = min(len(word), max(ANY_STEM, len(word) - ANY_ENDING))
            return {plain(word[:end]) for end in range(shortest, len(word) + 1)}
        bodies = {word, *(word.removeprefix(prefix) for prefix in self.prefixes)}
        stems = {body.removesuffix(ending) for body in bodies for ending in ("", *self.endings)}
        return {plain(stem) for stem in stems if len(stem) >= SHORTEST_STEM}

    def _analyses(self, word: str) -> list[Analysis]:
        """The whole word first."""
        word = normal(word)
        particles = [p for p in self.particles if word.startswith(p) and len(word) > len(p) + 2]
        return [self._analyse(each, word[len(each) :]) for each in ("", *particles)]

    def _analyse(self, particle: str, word: str) -> Analysis:
        if word in self.group_keys:
            return Analysis(particle, frozenset(self.group_keys[word]), frozenset())
        stems = self.stems(word)
        lemmas = {f"={lemma}" for lemma in self.lexicon.lemmas.get(word, ())}
        loose = set(map(consonants, stems)) if self.vowels_change else set()
        return Analysis(
            particle, frozenset(stems | lemmas), frozenset(each for each in loose if len(each) > 1)
        )


def plain(text: str) -> str:
    letters = unicodedata.normalize("NFD", text.replace("ß", "s"))
    return re.sub(r"(.)\1", r"\1", "".join(c for c in letters if not unicodedata.combining(c)))


def consonants(stem: str) -> str:
    """What schreib and schrieb, or run and ran, have in common."""
    return stem[:1] + re.sub("[aeiou]+h?", "", stem[1:])
