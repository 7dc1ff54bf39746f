"""A language's words with their lemmas, from simplemma."""

import re
from collections.abc import Mapping
from functools import cached_property

from lasyn.errors import InputError
from lasyn.languages.schema import DictionaryTable
from lasyn.text.lexicon import normal


class WordList:
    """Loaded when it is first asked, since German takes a second."""

    def __init__(self, table: DictionaryTable) -> None:
        self.table = table

    @cached_property
    def lemmas(self) -> Mapping[str, str]:
        """Each word's commonest lemma. Case counts."""
        from simplemma.strategies.dictionaries import DefaultDictionaryFactory

        try:
            return DefaultDictionaryFactory().get_dictionary(self.table.language)
        except ValueError as error:
            raise InputError(f"simplemma has no word list for {self.table.language}") from error

    def spellings(self, word: str) -> list[str]:
        """In lower case, and in today's spelling too."""
        low = normal(word)
        others = (re.sub(old, new, low) for old, new in self.table.respell)
        return list(dict.fromkeys([low, *others]))

    def lemma(self, word: str) -> str | None:
        """The commonest lemma of a word of any part of speech. None if there is no such word."""
        lows = self.spellings(word)
        found = map(self.lemmas.get, (word, *lows, *(each.capitalize() for each in lows)))
        return next(filter(None, found), None)
