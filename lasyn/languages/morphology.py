"""One interface to a language's words: their analyses, a lemma's forms, and whether one exists."""

from functools import cache, lru_cache

from lasyn.languages.analysis import Analysis, Features, Paradigms
from lasyn.languages.nominals.parts import nominal_parts
from lasyn.languages.schema import DictionaryTable
from lasyn.languages.verbs import Verbs
from lasyn.languages.word_list import WordList


class Morphology:
    """A language's dictionary, with `Paradigms` for each part of speech that it can inflect."""

    def __init__(self, table: DictionaryTable) -> None:
        self.table, self.words = table, WordList(table)
        self.verbs = Verbs(table, self.words)
        self.parts: dict[str, Paradigms] = {"VERB": self.verbs}
        self.parts |= nominal_parts(table.nominals, self.words) if table.nominals else {}
        self.analyses = lru_cache(1 << 15)(self._analyses)

    def knows(self, word: str) -> bool:
        """Whether the word list has it, or it is a form of a lemma that the list has."""
        listed = (self.words.lemmas.get(each.lemma) == each.lemma for each in self.analyses(word))
        return bool(self.words.lemma(word)) or any(listed)

    def is_only_verb(self, word: str) -> bool:
        """Whether no noun or adjective is spelled the same. A capital may start a sentence."""
        lemmas = {each.lemma for each in self.analyses(word)}
        listed = map(self.words.lemmas.get, (word.lower(), word))
        return bool(lemmas) and all(each is None or each.lower() in lemmas for each in listed)

    def forms(self, lemma: str, wanted: Features, pos: str = "VERB") -> list[Analysis]:
        """The cells of `lemma` that have all the `wanted` features."""
        return [each for each in self.parts[pos].paradigm(lemma) if wanted <= each.features]

    def _analyses(self, word: str, pos: str = "VERB") -> tuple[Analysis, ...]:
        return tuple(self.parts[pos].analyses(word))


@cache
def morphology_of(table: DictionaryTable | None) -> Morphology | None:
    """The one `Morphology` of a language file's `[dictionary]`, if it has that table."""
    return Morphology(table) if table else None
