"""Nouns and adjectives from the Lefff, of which the package has an extract."""

import lzma
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path

from lasyn.errors import InputError
from lasyn.languages.analysis import Analysis
from lasyn.languages.nominals.cells import FEM, MASC, PLUR, SING, Cell
from lasyn.languages.nominals.nouns import Nouns
from lasyn.languages.nominals.tables import NominalTable, among, pairs

FOLDER = Path(__file__).with_name("data")
COLUMNS = [Cell(gender, number).features for number in (SING, PLUR) for gender in (MASC, FEM)]
Row = tuple[str, ...]  # a form for each column, or nothing


@cache
def _rows(language: str, pos: str) -> dict[str, list[Row]]:
    """By each of their forms."""
    path = FOLDER / f"{language}.tsv.xz"
    if not path.is_file():
        raise InputError(f"the Lefff has no words for {language}")
    found = defaultdict(list)
    for line in lzma.decompress(path.read_bytes()).decode().splitlines():
        if line.startswith(pos):
            row = tuple(line.replace("oeu", "œu").replace("oeil", "œil").split("\t")[1:])
            for word in set(row):
                found[word].append(row)
    return {word: rows for word, rows in found.items() if word}


def _lemma(row: Row) -> str:
    return next(filter(None, row))


def _cells(rows: Iterable[Row], lemma: str, pos: str) -> list[Analysis]:
    own = (row for row in rows if _lemma(row) == lemma)
    cells = (cell for row in own for cell in zip(row, COLUMNS, strict=True))
    return [Analysis(word, lemma, pos, marks) for word, marks in dict.fromkeys(cells) if word]


class LefffAdjectives:
    """The `Paradigms` of adjectives and past participles. A lemma is the masculine singular."""

    def __init__(self, table: NominalTable, language: str) -> None:
        self.language = language
        self.regular = [
            x.forms.replace("|", " ").split() for x in table.paradigms if x.pos == "ADJ"
        ]

    def analyses(self, word: str) -> list[Analysis]:
        lemmas = dict.fromkeys(map(_lemma, self._rows_of(word)))
        return [each for lemma in lemmas for each in self.paradigm(lemma) if each.word == word]

    def paradigm(self, lemma: str) -> list[Analysis]:
        return _cells(self._rows_of(lemma), lemma, "ADJ")

    def _rows_of(self, word: str) -> list[Row]:
        formed = (
            tuple(word.removesuffix(own) + each for each in endings)
            for endings in self.regular
            for own in endings
            if word[3:].endswith(own)
        )
        return _rows(self.language, "ADJ").get(word) or list(formed)[:1]


class LefffNouns(Nouns):
    """A noun for people has both genders in one paradigm."""

    def listed(self, lemma: str) -> list[Analysis]:
        rows = self._rows_of(lemma)
        if among(lemma, self.table.common):
            regular: tuple[str, ...] = lemma, lemma, lemma + "s", lemma + "s"
            plain = [regular] * (not rows and len(lemma) > 5)
            rows = [(a or b, a or b, c or d, c or d) for a, b, c, d in rows] or plain
        return _cells(rows, lemma, "NOUN")

    def lemmas(self, word: str) -> list[str]:
        return list(dict.fromkeys([*map(_lemma, self._rows_of(word)), word.removesuffix("s")]))

    def _rows_of(self, word: str) -> list[Row]:
        listed = _rows(self.words.table.language, "NOUN").get(word.replace("oeu", "œu"), [])
        added = self._added.get(word, [])
        # The Lefff has some of these with one form for both genders.
        return [*added, *(row for row in listed if not (added and row[0] == row[1]))]

    @cached_property
    def _added(self) -> dict[str, list[Row]]:
        found = defaultdict(list)
        for both in pairs(self.table.added):
            row = (*both, *(word and word.removesuffix("s") + "s" for word in both))
            for word in filter(None, set(row)):
                found[word].append(row)
        return dict(found)
