"""A named control's classes of words, and patterns over them. Z tags."""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from lasyn.controls.expression import Expression
from lasyn.controls.reader import Tagged
from lasyn.errors import InputError
from lasyn.languages.forms import WordTest
from lasyn.languages.morphology import Morphology
from lasyn.languages.schema import ControlTable, Mark
from lasyn.search.automata.automaton import Automaton
from lasyn.search.automata.pattern import compile_pattern
from lasyn.text.lexicon import normal
from lasyn.text.tagset import TagSet

OTHER = "OTHER"  # the class of a word that fits none
LONGEST_SOURCE = 2000  # characters that a mark looks at
FIRST_LETTER = 0x4E00  # a sentence is matched as a string with one letter for each word's class


class WordClasses:
    """One control's classes. A word has the first that fits it, until a mark gives it another."""

    def __init__(
        self, table: ControlTable, tagset: TagSet, dictionary: Morphology | None, source_lang: str
    ) -> None:
        self.macros = {name: x for name, x in table.classes.items() if isinstance(x, str)}
        own = {name: x for name, x in table.classes.items() if not isinstance(x, str)}
        self.names = TagSet(tuple(dict.fromkeys((OTHER, *own, *(x.name for x in table.marks)))))
        self.table, self.tagset, self.dictionary = table, tagset, dictionary
        self.source_lang = source_lang
        self.tests = [WordTest.read(each, dictionary) for each in own.values()]
        self.of, self.first = lru_cache(1 << 14)(self._of), lru_cache(1 << 15)(self._first)
        self._classified = lru_cache(1 << 13)(
            self._classify
        )  # a control's values share its classes

    @cached_property
    def marks(self) -> list[tuple[Mark, WordTest, Expression, Expression]]:
        return [
            (x, WordTest.read(x, self.dictionary), *self.context(x.at)) for x in self.table.marks
        ]

    def classify(self, draft: Tagged, source: str = "") -> list[int]:
        return list(self._classified(tuple(draft.words), tuple(draft.tags), source))

    def _classify(self, words: Sequence[str], tags: Sequence[str], source: str) -> list[int]:
        classes = list(map(self.first, words, tags))
        text, lows = as_text(classes), list(map(normal, words))
        for mark, test, before, after in self.marks:
            spelled = [bool(not test.words or test.words.fullmatch(each)) for each in lows]
            if not (any(spelled) and self._in_source(mark, source)):
                continue
            at = spelled.index(True)
            while (match := after.search(text, at)) and (at := match.start()) < len(text):
                fits = spelled[at] and test.has_tag(tags[at]) and before.search(text, 0, at)
                # The dictionary comes last, since it takes the longest.
                if fits and test.spelled(words[at]):
                    classes[at] = self.names.ids[mark.name]
                    text = as_text(classes)
                at += 1
        return classes

    def _in_source(self, mark: Mark, source: str) -> bool:
        pattern = mark.source.get(self.source_lang, "(?!)") if mark.source else ""
        return bool(re.search(pattern, source[:LONGEST_SOURCE], re.IGNORECASE))

    def may_be(self, word: str, index: int) -> bool:
        """Whether `word` is in a class if it has the right tag."""
        return 0 < index <= len(self.tests) and self.tests[index - 1].spelled(word)

    def _first(self, word: str, tag: str) -> int:
        # The tag comes first, since it spares most words the dictionary.
        fitting = (at for at, x in enumerate(self.tests, 1) if x.has_tag(tag) and x.spelled(word))
        return next(fitting, 0)

    def _of(self, word: str) -> np.ndarray:
        """(Z,) the class that `word` has with each tag."""
        return np.array([self._first(word, tag) for tag in self.tagset.names])

    def expand(self, text: str) -> str:
        """With each macro written out. A macro may use those above it."""
        for name, body in reversed(self.macros.items()):
            text = re.sub(rf"(?<![\w:]){re.escape(name)}\b", body.replace("\\", r"\\"), text)
        return " ".join(text.split())

    def automaton(self, pattern: str) -> Automaton:
        return compile_pattern(self.expand(pattern), self.names)

    def regex(self, pattern: str) -> Expression:
        """For `as_text`. It may have ^, $, lookarounds, and named parts as in (verb: FINITE)."""
        text = re.sub(r"\(([a-z]+):", r"(?<<\1>", self.expand(pattern))
        text = re.sub(r"[A-Z][A-Z_]*", lambda name: as_text([self.names.word_tag(name[0])]), text)
        return Expression(text.replace("(?<<", "(?P<").replace("_", ".").replace(" ", ""))

    def context(self, pattern: str) -> tuple[Expression, Expression]:
        """What must end before a word, and what must start at it. @ stands between the two."""
        before, mark, after = pattern.partition("@")
        if not mark:
            raise InputError(f"the context {pattern} has no @")
        return self.regex(f"({before})$"), self.regex(after)


def as_text(classes: Sequence[int]) -> str:
    return "".join(chr(FIRST_LETTER + each) for each in classes)
