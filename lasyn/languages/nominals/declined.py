"""Words whose paradigms the language file spells out."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache

from lasyn.languages.analysis import Analysis, features
from lasyn.languages.nominals.cells import PLUR, SING, Cell
from lasyn.languages.nominals.tables import Endings, NominalTable
from lasyn.text.lexicon import normal


def decline(stem: str, lemma: str, row: Endings, table: NominalTable) -> Iterator[Analysis]:
    columns = [column.split() for column in row.forms.split("|")]
    columns += columns[-1:] * (2 * len(table.genders) - len(columns))
    places = [(gender, number) for number in (SING, PLUR) for gender in table.genders]
    for place, endings in zip(places, columns, strict=True):
        for case, ending in zip(table.cases, endings, strict=True):
            if ending != "?":
                marks = Cell(*place, case).features | features(row.marks)
                yield Analysis(stem + ending.strip("-"), lemma, row.pos, marks)


class ClosedClass:
    """The `Paradigms` of determiners or of pronouns. A lemma is its paradigm's first form."""

    def __init__(self, table: NominalTable, pos: str) -> None:
        self.table, self.pos = table, pos

    def analyses(self, word: str) -> list[Analysis]:
        return self._index.get(("word", normal(word)), [])

    def paradigm(self, lemma: str) -> list[Analysis]:
        return self._index.get(("lemma", lemma), [])

    @cached_property
    def _index(self) -> dict[tuple[str, str], list[Analysis]]:
        found = defaultdict(list)
        for row in (each for each in self.table.paradigms if each.pos == self.pos):
            for stem in row.stems.split() or [""]:
                lemma = next(decline(stem, "", row, self.table)).word
                for each in decline(stem, lemma, row, self.table):
                    found["word", each.word].append(each)
                    found["lemma", lemma].append(each)
        return dict(found)


class Adjectives:
    """The `Paradigms` of adjectives that all take the same endings. A lemma is a stem."""

    def __init__(self, table: NominalTable) -> None:
        self.table, self.rows = table, [each for each in table.paradigms if each.pos == "ADJ"]
        self.bare = [each for row in self.rows for each in decline("", "", row, table)]
        self.endings = sorted({each.word for each in self.bare})
        self.paradigm = lru_cache(1 << 10)(self._paradigm)

    def analyses(self, word: str) -> list[Analysis]:
        stems = (word.removesuffix(x) for x in self.endings if word[1:].endswith(x))
        return [each for stem in stems for each in self.paradigm(stem) if each.word == word]

    def _paradigm(self, lemma: str) -> list[Analysis]:
        return [Analysis(lemma + x.word, lemma, x.pos, x.features) for x in self.bare]
