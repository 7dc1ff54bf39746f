"""A named control's classes of words, and patterns over them. Z tags."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lasyn.constraints.automaton import Automaton
from lasyn.constraints.pattern import compile_pattern
from lasyn.errors import InputError
from lasyn.text.lexicon import normal
from lasyn.text.tagset import TagSet

OTHER = "OTHER"  # the class of a word that fits none
FIRST_LETTER = 0x4E00  # a sentence is matched as a string with one letter for each word's class


class WordTest(NamedTuple):
    """A condition on a word's spelling and tag."""

    words: re.Pattern | None
    tags: list[int]

    @classmethod
    def read(cls, name: str, table: dict[str, Any], tagset: TagSet) -> "WordTest":
        for key in table.keys() - {"words", "tags"}:
            raise InputError(f"{name} has {key}, but may have only words and tags")
        tags = {z for part in table.get("tags", "_").split() for z in tagset.matching(part)}
        words = re.compile(table["words"]) if "words" in table else None
        return cls(words, sorted(tags))

    def spelled(self, word: str) -> bool:
        return not self.words or bool(self.words.fullmatch(normal(word)))


class WordClasses:
    """One control's classes for one model. A word has the first class that fits it."""

    def __init__(self, table: dict[str, Any], tagset: TagSet) -> None:
        self.macros = {name: text for name, text in table.items() if isinstance(text, str)}
        own = {name: each for name, each in table.items() if name not in self.macros}
        self.names, self.size = TagSet((OTHER, *own)), len(tagset)
        self.tests = [WordTest.read(name, each, tagset) for name, each in own.items()]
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
