"""A named control's classes of words, and patterns over them. Z tags."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from lasyn.languages.forms import WordTest
from lasyn.languages.schema import WordClass
from lasyn.search.automata.automaton import Automaton
from lasyn.search.automata.pattern import compile_pattern
from lasyn.text.tagset import TagSet

OTHER = "OTHER"  # the class of a word that fits none
FIRST_LETTER = 0x4E00  # a sentence is matched as a string with one letter for each word's class


class WordClasses:
    """One control's classes for one model. A word has the first class that fits it."""

    def __init__(self, table: dict[str, WordClass | str], tagset: TagSet) -> None:
        self.macros = {name: text for name, text in table.items() if isinstance(text, str)}
        own = {name: each for name, each in table.items() if not isinstance(each, str)}
        self.names, self.size = TagSet((OTHER, *own)), len(tagset)
        self.tests = [WordTest.read(each, tagset) for each in own.values()]
        self.of = lru_cache(1 << 14)(self._of)

    def _of(self, word: str) -> np.ndarray:
        """(Z,) the class that `word` has with each tag."""
        classes = np.zeros(self.size, np.int64)
        for index, test in reversed(list(enumerate(self.tests, 1))):
            if test.spelled(word):
                classes[test.tags] = index
        return classes

    def expand(self, text: str) -> str:
        """With each macro written out. A macro may use those above it."""
        for name, body in reversed(self.macros.items()):
            text = re.sub(rf"(?<![\w:]){re.escape(name)}\b", body.replace("\\", r"\\"), text)
        return " ".join(text.split())

    def automaton(self, pattern: str) -> Automaton:
        return compile_pattern(self.expand(pattern), self.names)

    def regex(self, pattern: str) -> re.Pattern:
        """For `as_text`. It may have ^, $, lookarounds, and named parts as in (verb: FINITE)."""
        text = re.sub(r"\(([a-z]+):", r"(?<<\1>", self.expand(pattern))
        text = re.sub(r"[A-Z][A-Z_]*", lambda name: as_text([self.names.word_tag(name[0])]), text)
        return re.compile(text.replace("(?<<", "(?P<").replace("_", ".").replace(" ", ""))


def as_text(classes: Sequence[int]) -> str:
    return "".join(chr(FIRST_LETTER + each) for each in classes)
