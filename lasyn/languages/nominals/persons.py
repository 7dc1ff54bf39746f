"""Which nouns are for people, and each one's noun for the other gender."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from lasyn.languages.nominals.cells import FEM, MASC, SING, cell_of, value
from lasyn.languages.nominals.nouns import Nouns
from lasyn.languages.nominals.tables import PeopleTable, among, pairs

OTHER = {MASC: FEM, FEM: MASC}


class Kind(Enum):
    """Of a word's several lemmas, the one whose kind is last here counts."""

    THING = auto()
    DOUBTFUL = auto()  # a person or a thing, such as Träger
    PERSON = auto()
    NEUTRAL = auto()  # a person of either gender, such as Mitglied
    KIN = auto()  # a person of the noun's gender, such as Bruder


class Persons:
    """A noun is for people if the dictionary has it in both genders, and it is no exception."""

    def __init__(self, table: PeopleTable, nouns: Nouns) -> None:
        self.table, self.nouns = table, nouns
        self.kin = {
            gender: {pair[at]: pair[1 - at] for pair in reversed(pairs(table.kin)) if pair[at]}
            for at, gender in enumerate((MASC, FEM))
        }
        self.kind = lru_cache(1 << 12)(self._kind)

    def counterpart(self, lemma: str, gender: str) -> str | None:
        """The lemma that has the other gender's forms. `gender` is the noun's own."""
        if other := self.kin[gender].get(lemma.lower()):
            return self.nouns.spelled(other)
        if found := next(self._others(lemma, gender), None):
            return found
        for first, head in self.nouns.compounds(lemma)[:1]:
            if found := self.counterpart(head, gender):
                # Both halves of président-directeur change, but not of Lehrer-Vertreter.
                if not self.nouns.capitalised and self.kind(first[:-1], gender) == Kind.PERSON:
                    first = f"{self.counterpart(first[:-1], gender)}-"
                return self.nouns.compound(first, found)
        formed = (
            x for x in self._formed(lemma, gender) if self._has(x, OTHER[gender], guessed=True)
        )
        regular = among(lemma.lower(), self.table.regular)
        return next(formed, None) if regular else self._guessed(lemma, gender)

    def _guessed(self, lemma: str, gender: str) -> str | None:
        formed = self._formed(lemma, gender, self.table.guessed)
        return next((each for each in formed if each in self.nouns.words.lemmas), None)

    def _kind(self, lemma: str, gender: str) -> Kind:
        low, table = lemma.lower(), self.table
        if among(low, table.neutral):
            return Kind.NEUTRAL
        if gender not in OTHER or among(low, table.things):
            return Kind.THING
        if low in self.kin[gender]:
            return Kind.KIN
        if among(low, self.nouns.table.common):
            return Kind.DOUBTFUL if among(lemma, table.doubtful) else Kind.PERSON
        if other := next(self._others(lemma, gender), None):
            # A feminine that has a lemma of its own leaves no doubt: Trägerin.
            doubtful = among(lemma, table.doubtful) or among(low, table.doubtful)
            known = gender == FEM and other != lemma
            return Kind.DOUBTFUL if doubtful and not known else Kind.PERSON
        if among(low, table.regular) and self.counterpart(lemma, gender):
            return Kind.PERSON
        for _, head in self.nouns.compounds(lemma)[:1]:
            kind = self.kind(head, gender)
            if kind == Kind.PERSON and among(low, table.tools) and self.nouns.listed(lemma):
                return Kind.DOUBTFUL  # the dictionary would have its feminine too
            return Kind.DOUBTFUL if kind == Kind.PERSON and among(low, table.doubtful) else kind
        if not self._guessed(lemma, gender):
            return Kind.THING
        return Kind.PERSON if gender == FEM and self.nouns.capitalised else Kind.DOUBTFUL

    def _others(self, lemma: str, gender: str) -> Iterator[str]:
        """The counterparts that the dictionary has."""
        formed = [x for x in self._formed(lemma, gender) if self._has(x, OTHER[gender])]
        cells = [x for x in self.nouns.listed(lemma) if cell_of(x).number == SING]
        first = [next((x for x in cells if cell_of(x).gender == each), None) for each in OTHER]
        if first[0] and first[1]:
            # One form with two genders is two nouns, as der See and die See.
            differ = first[0].word != first[1].word or value(first[0].features, "Declension")
            if among(lemma.lower(), self.nouns.table.common):
                yield lemma
            elif differ and value(first[0].features, "Declension"):
                yield from [*formed, lemma]
            elif differ:
                yield lemma
        yield from formed

    def _formed(self, lemma: str, gender: str, endings: str | None = None) -> Iterator[str]:
        low = lemma.lower()
        for pair in pairs(self.table.endings if endings is None else endings):
            old, new = pair if gender == MASC else pair[::-1]
            if low.endswith(old):
                stem = lemma[: len(lemma) - len(old)]
                yield stem + (self.nouns.spelled(new) if stem[-1:] in "-" else new)

    def _has(self, lemma: str, gender: str, guessed: bool = False) -> bool:
        """A word that only the word list has counts too, if its ending shows its gender."""
        guessed = guessed or self.nouns.words.lemmas.get(lemma) == lemma and gender == FEM
        cells = self.nouns.paradigm(lemma) if guessed else self.nouns.listed(lemma)
        return any(cell_of(each)[:2] == (gender, SING) for each in cells)
