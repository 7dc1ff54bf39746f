"""Verbs: ablaut conjugates them, and the word list says which exist."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

from lasyn.languages.analysis import Analysis, features
from lasyn.languages.schema import DictionaryTable
from lasyn.languages.word_list import WordList

# The features of ablaut's tables of simple forms. Its languages name them differently.
TABLES = {
    "infinitive": "VerbForm=Inf",
    "past_participle participle": "VerbForm=Part Tense=Past",
    "present_participle": "VerbForm=Part Tense=Pres",
    "gerund": "VerbForm=Ger",
    "present present_row": "VerbForm=Fin Mood=Ind Tense=Pres",
    "preterite past_row past_historic simple_perfect": "VerbForm=Fin Mood=Ind Tense=Past",
    "imperfect": "VerbForm=Fin Mood=Ind Tense=Imp",
    "pluperfect": "VerbForm=Fin Mood=Ind Tense=Pqp",
    "future": "VerbForm=Fin Mood=Ind Tense=Fut",
    "conditional": "VerbForm=Fin Mood=Cnd Tense=Pres",
    "konjunktiv1 subjunctive subjunctive_present": "VerbForm=Fin Mood=Sub Tense=Pres",
    "konjunktiv2 subjunctive_imperfect": "VerbForm=Fin Mood=Sub Tense=Past",
    "imperative": "VerbForm=Fin Mood=Imp Tense=Pres",
}
# The persons in a table of each length. The short ones are imperatives.
PERSONS = {
    size: [f"Person={each[0]} Number={each[1:]}" for each in row.split()]
    for size, row in {
        2: "2Sing 2Plur",
        3: "2Sing 1Plur 2Plur",
        5: "2Sing 3Sing 1Plur 2Plur 3Plur",
        6: "1Sing 2Sing 3Sing 1Plur 2Plur 3Plur",
    }.items()
} | {1: [""]}
AGREEING = [features(f"Gender={x} Number={y}") for y in ("Sing", "Plur") for x in ("Masc", "Fem")]
LONGEST_ENDING, SHORTEST_VERB, LONGEST_WORD = 6, 3, 40
LISTED_SHARE = 0.6  # of a real verb's forms, at least, that the word list has


class Verbs:
    """The `Paradigms` of verbs. A word is analysed by conjugating the lemmas that it may have."""

    def __init__(self, table: DictionaryTable, words: WordList) -> None:
        self.table, self.words = table, words
        self.paradigm = lru_cache(1 << 12)(self._paradigm)
        self._conjugated = lru_cache(1 << 10)(self._conjugate)  # a French verb takes a millisecond

    def analyses(self, word: str) -> Iterator[Analysis]:
        """Those of the word list's own lemma come first."""
        if len(word) > LONGEST_WORD:
            return
        for spelling in self.words.spellings(word):
            lemmas = dict.fromkeys([*self._irregular.get(spelling, ()), *self._lemmas(spelling)])
            found = [x for lemma in lemmas for x in self.paradigm(lemma) if x.word == spelling]
            # A command's particle stands apart, so Anzeige is none.
            if found := [x for x in found if not (x.particle and "Mood=Imp" in x.features)]:
                yield from found
                return
        # The word list lacks many a separable verb's joined forms.
        for particle, rest in self._halves(self.words.spellings(word)[0]):
            plain = (x for x in self.analyses(rest) if not x.particle)
            if found := [_joined(particle, x) for x in plain if "Mood=Imp" not in x.features]:
                yield from found
                return

    def auxiliary(self, lemma: str) -> str | None:
        """The lemma of the verb that makes its perfect."""
        listed = (x for lemmas, x in self.table.auxiliaries if re.fullmatch(lemmas, lemma))
        return next(listed, None) or getattr(self._conjugated(lemma), "auxiliary", None)

    @cached_property
    def _irregular(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for lemma in self.table.irregular.split():
            for word in {each.word for each in self.paradigm(lemma)}:
                found.setdefault(word, []).append(lemma)
        return found

    def _lemmas(self, word: str) -> Iterator[str]:
        """The list has one lemma for a word, so the words with other endings are looked up too."""
        letters = unicodedata.normalize("NFD", word)
        plain = "".join(each for each in letters if not unicodedata.combining(each))
        listed, endings = self.words.lemmas, ("", *self.table.endings.split())
        for whole in dict.fromkeys((word, plain)):
            for end in range(len(whole), max(1, len(whole) - LONGEST_ENDING), -1):
                for other in (whole[:end] + ending for ending in endings):
                    if lemma := listed.get(other):
                        yield from (lemma, other) if other.endswith(lemma[-1]) else (lemma,)

    def _conjugate(self, lemma: str) -> Any:
        import ablaut

        try:
            return ablaut.conjugate(lemma, lang=self.table.language)
        except ValueError:
            return None

    def _halves(self, word: str) -> list[tuple[str, str]]:
        """The ways to take a particle off, the longest first."""
        particles = sorted(self.table.particles.split(), key=len, reverse=True)
        return [(x, word[len(x) :]) for x in particles if word[:-SHORTEST_VERB].startswith(x)]

    def _paradigm(self, lemma: str) -> tuple[Analysis, ...]:
        if cells := self._listed(lemma):
            return cells
        for particle, rest in self._halves(lemma):
            if (cells := self._listed(rest)) and not cells[0].particle:
                return tuple(_joined(particle, each) for each in cells)
        return ()

    def _listed(self, lemma: str) -> tuple[Analysis, ...]:
        """Empty for a word that only looks like an infinitive."""
        tables = self._conjugated(lemma) if lemma.islower() else None
        if tables is None:
            return ()
        listed = self.words.lemmas
        # ablaut writes a particle after its verb.
        present = getattr(tables, "present", [""])[0].split()
        particle = "".join(present[1:]) if lemma.startswith("".join(present[1:])) else ""
        forms = list(_cells(tables, particle))
        usual = {word for word, marks in forms if "Tense=Pres" in marks}
        real = sum(each in listed for each in usual) >= LISTED_SHARE * len(usual)
        real = real and sum(listed.get(word) == lemma for word in dict(forms)) > 1
        regular = listed.get(lemma) == lemma and re.fullmatch(self.table.regular, lemma)
        if not (real or regular or lemma in self.table.irregular.split()):
            return ()
        cells = (Analysis(word, lemma, "VERB", features(marks), particle) for word, marks in forms)
        return tuple(each for cell in cells for each in self._variants(cell))

    def _variants(self, cell: Analysis) -> list[Analysis]:
        for each in self.table.variants:
            if features(each.of) <= cell.features and (match := re.fullmatch(each.word, cell.word)):
                words = match.expand(each.to).split()
                if each.agreeing:
                    pairs = zip(words, AGREEING, strict=False)
                    return [cell._replace(word=x, features=cell.features | y) for x, y in pairs]
                listed = [word for word in words if word in self.words.lemmas]
                return [cell._replace(word=word) for word in listed or [cell.word]]
        return [cell]


def _cells(tables: Any, particle: str) -> Iterator[tuple[str, str]]:
    """Each simple form with its features."""
    for names, marks in TABLES.items():
        row: Any = next(filter(None, (getattr(tables, name, None) for name in names.split())), [])
        row = [row] if isinstance(row, str) else row
        for form, person in zip(row, PERSONS.get(len(row), ()), strict=False):
            verb, *rest = (form or "").split() or [""]
            if verb and "".join(rest) in ("", particle):
                yield "".join(rest) + verb, f"{marks} {person}"


def _joined(particle: str, cell: Analysis) -> Analysis:
    return cell._replace(word=particle + cell.word, lemma=particle + cell.lemma, particle=particle)
