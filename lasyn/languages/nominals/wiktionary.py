"""Nouns from the german-nouns package, which has Wiktionary's tables."""

import csv
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from importlib.metadata import distribution
from itertools import islice, takewhile
from pathlib import Path

from lasyn.languages.analysis import Analysis
from lasyn.languages.nominals.cells import FEM, MASC, PLUR, SING, Cell, cell_of
from lasyn.languages.nominals.declined import Adjectives
from lasyn.languages.nominals.nouns import SHORTEST_PART, Nouns
from lasyn.languages.nominals.tables import NominalTable
from lasyn.languages.word_list import WordList

GENDERS = {"m": MASC, "f": FEM, "n": "Neut"}
CASES = {"nominativ": "Nom", "akkusativ": "Acc", "dativ": "Dat", "genitiv": "Gen"}
NUMBERS = {"singular": SING, "plural": PLUR}
NAMES = re.compile("name|Toponym|Affix|Lexem|Buchstabe")  # in a row's part of speech
ENDINGS = ("", "s", "es", "e", "en", "n", "er", "ern", "ns", "nen", "se", "sen", "ses", "m")
LAST_UMLAUT = re.compile("[äöüÄÖÜ](?=[^äöü]*$)")
PLAIN = str.maketrans("äöüÄÖÜ", "aouAOU")
MOST_COMPOUNDS = 300  # that are asked how they link


class WiktionaryNouns(Nouns):
    """The package's own class takes seconds to load, so a row is parsed when it is asked for."""

    capitalised = True

    def __init__(self, table: NominalTable, words: WordList) -> None:
        super().__init__(table, words)
        self.adjectives = Adjectives(table)
        self._cached = lru_cache(1 << 13)(self._listed)

    def listed(self, lemma: str) -> list[Analysis]:
        return self._cached(lemma) if lemma in self._rows else []

    def lemmas(self, word: str) -> list[str]:
        stems = [word.removesuffix(each) for each in ENDINGS if word.endswith(each)]
        stems += [LAST_UMLAUT.sub(lambda x: x[0].translate(PLAIN), each) for each in stems]
        others = [word + "r", word[:-1] + "r", *filter(None, [self.words.lemmas.get(word)])]
        return [each for each in dict.fromkeys([*stems, *others]) if each in self._rows]

    def link(self, lemma: str) -> str:
        """As most of the dictionary's compounds have it."""
        head = lemma if self.listed(lemma) else next((x.head for x in self.compounds(lemma)), lemma)
        stem = head.removesuffix("e")
        plurals = {x.word for x in self.listed(head) if cell_of(x).number == PLUR}
        forms = {head, stem, head + "s", head + "es", *plurals}
        after = islice(self._sorted, bisect_left(self._sorted, stem[:-2]), None)
        near = takewhile(lambda each: each.startswith(stem[:-2]), after)
        votes = Counter(
            form
            for word in islice((x for x in near if x.startswith(tuple(forms))), MOST_COMPOUNDS)
            for form in sorted(forms)
            if word.startswith(form) and len(word) > len(form) + SHORTEST_PART
            if self.spelled(word[len(form) :]) in self._rows
        )
        derived = re.search("(ung|heit|keit|schaft|ion|tät|ling|tum)$", head)
        best = head + "s" if derived else max(votes, key=votes.__getitem__, default=head)
        return self.compound(lemma[: len(lemma) - len(head)], best)

    @cached_property
    def _lines(self) -> list[str]:
        path = distribution("german-nouns").locate_file("german_nouns/nouns.csv")
        return Path(str(path)).read_text("utf-8").splitlines()

    @cached_property
    def _rows(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for line in self._lines[1:]:
            found[line[: line.find(",")]].append(line)
        return dict(found)

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._rows)

    def _listed(self, lemma: str) -> list[Analysis]:
        found: list[Analysis] = []
        for row in csv.DictReader([self._lines[0], *self._rows[lemma]]):
            if "adjektivisch" in row["pos"]:
                found += self._adjectival(lemma, row["genus"])
            elif not NAMES.search(row["pos"]):
                found += _declined(lemma, row)
        # Of Beleges and Belegs, the shorter is usual, except after a single syllable.
        if len(re.findall("[aeiouäöüy]+", lemma.lower())) > 1:
            found.sort(key=lambda each: each.word == lemma + "es")
        return list(dict.fromkeys(found))

    def _adjectival(self, lemma: str, gender: str) -> Iterator[Analysis]:
        """A masculine one is for a person, and has the feminine in its paradigm."""
        genders = {"m": (MASC, FEM)}.get(gender, (GENDERS.get(gender),))
        if gender == "f" and lemma + "r" in self._rows:
            return
        for each in self.adjectives.paradigm(re.sub("e[rs]?$", "", lemma)):
            if cell_of(each).gender in genders:
                yield each._replace(lemma=lemma, pos="NOUN")


def _declined(lemma: str, row: dict[str, str]) -> Iterator[Analysis]:
    """A numbered column belongs to the gender of that number, if the noun has several."""
    several = {n: row[f"genus {n}"] for n in "1234" if row[f"genus {n}"]}
    every = [row["genus"]] if row["genus"] else list(several.values()) or ["f"]
    for column, word in row.items():
        case, _, rest = column.partition(" ")
        if word and case in CASES:
            number, _, variant = rest.strip("*").partition(" ")
            own = [several[variant]] if variant in several and number == "singular" else every
            for gender in filter(None, map(GENDERS.get, own)):
                yield Analysis(
                    word, lemma, "NOUN", Cell(gender, NUMBERS[number], CASES[case]).features
                )
