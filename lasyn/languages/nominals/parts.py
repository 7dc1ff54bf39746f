"""A language's `Paradigms` for the parts of speech that agree."""

from lasyn.languages.analysis import Paradigms
from lasyn.languages.nominals.declined import Adjectives, ClosedClass
from lasyn.languages.nominals.lefff import LefffAdjectives, LefffNouns
from lasyn.languages.nominals.tables import NominalTable
from lasyn.languages.nominals.wiktionary import WiktionaryNouns
from lasyn.languages.word_list import WordList


def nominal_parts(table: NominalTable, words: WordList) -> dict[str, Paradigms]:
    """No dictionary is read until a word is looked up."""
    parts: dict[str, Paradigms] = {pos: ClosedClass(table, pos) for pos in ("DET", "PRON")}
    if table.words == "lefff":
        return parts | {
            "NOUN": LefffNouns(table, words),
            "ADJ": LefffAdjectives(table, words.table.language),
        }
    return parts | {"NOUN": WiktionaryNouns(table, words), "ADJ": Adjectives(table)}
