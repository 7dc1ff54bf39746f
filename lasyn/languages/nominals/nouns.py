"""Nouns: those of a dictionary, their compounds, and those whose ending shows their gender."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from lasyn.languages.analysis import Analysis
from lasyn.languages.nominals.cells import PLUR, SING, Cell
from lasyn.languages.nominals.tables import NominalTable, among
from lasyn.languages.word_list import WordList

SHORTEST_PART, LONGEST_WORD = 3, 80


class Compound(NamedTuple):
    first: str  # with its link or hyphen
    head: str  # as a word of its own


class Nouns(ABC):
    """The `Paradigms` of nouns. A subclass reads one dictionary."""

    capitalised = False

    def __init__(self, table: NominalTable, words: WordList) -> None:
        self.table, self.words = table, words
        self.paradigm = lru_cache(1 << 12)(self._paradigm)

    @abstractmethod
    def listed(self, lemma: str) -> list[Analysis]:
        """The dictionary's own paradigm."""

    @abstractmethod
    def lemmas(self, word: str) -> Iterable[str]:
        """Lemmas that the word may have, or more."""

    def link(self, lemma: str) -> str:
        """The noun as the first part of a compound."""
        return lemma

    def spelled(self, word: str) -> str:
        """As the dictionary would."""
        return word[:1].upper() + word[1:] if self.capitalised else word

    def analyses(self, word: str) -> list[Analysis]:
        if len(word) > LONGEST_WORD:
            return []
        if found := self._listed_as(word):
            return found
        for first, head in self.compounds(word)[:1]:
            return [self._joined(first, each) for each in self._listed_as(head)]
        endings = {
            "",
            *(x for each in self.table.guesses for x in (each.plural, each.genitive, each.dative)),
        }
        lemmas = dict.fromkeys(word.removesuffix(each) for each in sorted(endings))
        return [each for lemma in lemmas for each in self._guessed(lemma) if each.word == word]

    def compounds(self, word: str) -> list[Compound]:
        """The ways to read it as a known word and a listed noun, the longest head first."""
        start = word.rfind("-") + 1
        ends = (
            range(start + SHORTEST_PART, len(word) - SHORTEST_PART + 1) if self.table.links else ()
        )
        found = (
            Compound(word[:at], self.spelled(word[at:])) for at in (*[start] * bool(start), *ends)
        )
        return [x for x in found if self._listed_as(x.head) and self._may_lead(x.first)]

    def compound(self, first: str, head: str) -> str:
        """`first` has its link or hyphen."""
        closed = first and not first.endswith("-")
        return first + (head[:1].lower() + head[1:] if closed else head)

    def _may_lead(self, first: str) -> bool:
        first = first.rpartition("-")[2]
        stems = {first.removesuffix(each) for each in ("", *self.table.links.split())}
        stems = {each for each in stems if len(each) >= SHORTEST_PART}
        # A noun or a verb may have lost its ending, as in Schulbus and Schreibtisch.
        words = (stem + ending for stem in stems for ending in ("", "e", "en"))
        known = (self.listed(x) or x.lower() in self.words.lemmas for x in words)
        return not first or any(known) or self._leads_twice(stems)

    def _leads_twice(self, stems: set[str]) -> bool:
        return any(len(each) > 3 * SHORTEST_PART and self.compounds(each) for each in stems)

    def _listed_as(self, word: str) -> list[Analysis]:
        return [x for lemma in self.lemmas(word) for x in self.listed(lemma) if x.word == word]

    def _joined(self, first: str, head: Analysis) -> Analysis:
        word, lemma = (self.compound(first, each) for each in (head.word, head.lemma))
        return head._replace(word=word, lemma=lemma)

    def _paradigm(self, lemma: str) -> list[Analysis]:
        if found := self.listed(lemma):
            return found
        for first, head in self.compounds(lemma):
            if found := self.listed(head):
                return [self._joined(first, each) for each in found]
        return list(self._guessed(lemma))

    def _guessed(self, lemma: str) -> Iterator[Analysis]:
        guess = next((x for x in self.table.guesses if among(lemma.lower(), x.words)), None)
        for case in self.table.cases if guess else ():
            assert guess
            endings = {
                SING: guess.genitive * (case == "Gen"),
                PLUR: guess.plural + guess.dative * (case == "Dat"),
            }
            for number, ending in endings.items():
                yield Analysis(
                    lemma + ending, lemma, "NOUN", Cell(guess.gender, number, case).features
                )
