"""All that agreement knows of one language."""

from functools import cached_property
from typing import cast

from lasyn.languages.analysis import Analysis, Features
from lasyn.languages.morphology import Morphology, morphology_of
from lasyn.languages.nominals.cells import Cell
from lasyn.languages.nominals.nouns import Nouns
from lasyn.languages.nominals.persons import Persons
from lasyn.languages.nominals.tables import AgreementTable, PeopleTable, among, any_of
from lasyn.languages.schema import Language
from lasyn.text.lexicon import normal


class Grammar:
    def __init__(self, table: AgreementTable, morphology: Morphology) -> None:
        self.table, self.morphology = table, morphology
        self.nouns = cast(Nouns, morphology.parts["NOUN"])
        self.people = table.people or PeopleTable()
        self.contracted = {words: word for word, words in table.contractions.items()}

    @classmethod
    def of(cls, language: Language) -> "Grammar | None":
        """None if the language's dictionary has no nouns."""
        morphology = morphology_of(language.dictionary)
        usable = morphology and "NOUN" in morphology.parts
        return cls(language.agreement, morphology) if morphology and usable else None

    @cached_property
    def persons(self) -> Persons:
        return Persons(self.people, self.nouns)

    @cached_property
    def cells(self) -> frozenset[Cell]:
        table = self.nouns.table
        return frozenset(
            Cell(gender, number, case)
            for gender in table.genders
            for number in ("Sing", "Plur")
            for case in table.cases
        )

    def analyses(self, word: str, pos: str) -> tuple[Analysis, ...]:
        return self.morphology.analyses(word, pos)

    def forms(self, lemma: str, wanted: Features, pos: str) -> list[str]:
        return [each.word for each in self.morphology.forms(lemma, wanted, pos)]

    def is_verb(self, word: str, lemmas: str) -> bool:
        """Whether it is a form of one of these verbs."""
        return bool(lemmas) and any(among(x.lemma, lemmas) for x in self.analyses(word, "VERB"))

    def starts_with_vowel(self, word: str) -> bool:
        return bool(any_of(self.table.vowel).match(word.lower()))

    def full_forms(self, word: str, following: str) -> list[str]:
        """The words that this one may be, before elision and without a preposition."""
        low = self.table.contractions.get(normal(word), normal(word)).split()[-1]
        elided = low.endswith("'") or self.starts_with_vowel(following)
        return [low, *(x for x, y in self.table.before_vowel.items() if y == low and elided)]
