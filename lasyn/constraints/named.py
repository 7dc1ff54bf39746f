"""Named controls, such as tense: past, compiled from a language file.

A control sorts words into a few classes by their spelling and tags, and gives a pattern over those
classes that a translation must match. It also says what may change on the way there.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from lasyn.constraints.automaton import Automaton
from lasyn.constraints.language import Language
from lasyn.constraints.pattern import compile_pattern
from lasyn.errors import InputError
from lasyn.text.lexicon import normal
from lasyn.text.tagset import TagSet

OTHER, MARKED, HERE = "OTHER", "MARKED", "@"  # the classes that every control has
CONTEXTS = ("inflect", "drop", "replace", "mark", "together")


@dataclass(frozen=True)
class Definition:
    """One value's table in a language file."""

    meaning: str
    pattern: str
    already: str = ""
    inflect: list[str] = field(default_factory=list)
    drop: list[str] = field(default_factory=list)
    replace: list[str] = field(default_factory=list)
    mark: list[str] = field(default_factory=list)
    together: list[str] = field(default_factory=list)
    add: str = ""
    swap: list[list[str]] = field(default_factory=list)
    count: list[str] = field(default_factory=list)
    slack: int = 0
    variant_of: str = ""


class WordClasses:
    """One control's classes, for one model's Z tags. A word has the first class that fits it."""

    def __init__(self, table: dict[str, Any], tagset: TagSet) -> None:
        self.macros = {name: text for name, text in table.items() if isinstance(text, str)}
        own = {name: each for name, each in table.items() if name not in self.macros}
        self.names = TagSet((OTHER, MARKED, HERE, *own))
        self.size = len(tagset)
        self.tests: list[tuple[re.Pattern | None, list[int], int]] = []
        for name, each in own.items():
            for key in each.keys() - {"words", "tags"}:
                raise InputError(f"the class {name} has {key}, but may have only words and tags")
            tags = {z for part in each.get("tags", "_").split() for z in tagset.matching(part)}
            words = re.compile(each["words"]) if "words" in each else None
            self.tests.append((words, sorted(tags), self.names.ids[name]))
        self.of = lru_cache(1 << 14)(self._of)

    def _of(self, word: str) -> np.ndarray:
        """(Z,) the class that `word` has with each tag."""
        classes = np.zeros(self.size, np.int64)
        for words, tags, index in reversed(self.tests):
            if not words or words.fullmatch(normal(word)):
                classes[tags] = index
        return classes

    def expand(self, text: str) -> str:
        """With each macro written out. A macro may use those above it."""
        for name, body in reversed(self.macros.items()):
            text = re.sub(rf"\b{re.escape(name)}\b", lambda _, body=body: body, text)  # type: ignore[misc]
        return " ".join(text.split())

    def compile(self, pattern: str) -> Automaton:
        return compile_pattern(self.expand(pattern), self.names)


class NamedControl:
    """One value of a control, for one model. Its automata are compiled when first used."""

    def __init__(
        self, name: str, value: str, language: Language, table: dict[str, Any], classes: WordClasses
    ) -> None:
        self.name, self.value, self.language, self.classes = name, value, language, classes
        with language.reading(f"{name}.{value}"):
            self.definition = Definition(**table)
            self.swaps = [(old.lower().split(), new.split()) for old, new in self.definition.swap]
            self.added = self.definition.add.split()
        self._contexts: dict[str, list[Automaton]] = {}

    def __str__(self) -> str:
        return f"--{self.name} {self.value}"

    @cached_property
    def wanted(self) -> Automaton:
        """What a changed translation must match."""
        return self._compile(self.definition.pattern)

    @cached_property
    def satisfied(self) -> Automaton:
        """What needs no change."""
        patterns = filter(None, (self.definition.pattern, self.definition.already))
        return self._compile(" | ".join(f"({each})" for each in patterns))

    @cached_property
    def variant_of(self) -> Automaton | None:
        """The free translations for which this control makes a variant."""
        return self._compile(self.definition.variant_of) if self.definition.variant_of else None

    @cached_property
    def counted(self) -> list[set[int]]:
        """Sets of classes, whose number of words may not change."""
        with self.language.reading(f"{self.name}.{self.value}"):
            groups = (self.classes.expand(each).split() for each in self.definition.count)
            return [set(map(self.classes.names.word_tag, group)) for group in groups]

    def classify(self, words: Sequence[str], tags: Sequence[int]) -> list[int]:
        return [int(self.classes.of(word)[tag]) for word, tag in zip(words, tags, strict=True)]

    def places(self, kind: str, classes: list[int]) -> list[int]:
        """The words that one of the contexts in `CONTEXTS` picks out, by its @ before them."""
        if kind not in self._contexts:
            self._contexts[kind] = [
                self._compile(f"({each[1:]}) _*" if each.startswith("^") else f"_* ({each}) _*")
                for each in getattr(self.definition, kind)
            ]
        here = self.classes.names.ids[HERE]
        return [
            at
            for at in range(len(classes))
            if any(
                each.accepts([*classes[:at], here, *classes[at:]]) for each in self._contexts[kind]
            )
        ]

    def _compile(self, pattern: str) -> Automaton:
        with self.language.reading(f"{self.name}.{self.value}"):
            return self.classes.compile(pattern)


def named_controls(language: Language, tagset: TagSet) -> Iterator[NamedControl]:
    """The language's controls, without those that need a tag which the model lacks."""
    for name, table in language.controls.items():
        with language.reading(name):
            values = {key: each for key, each in table.items() if key not in ("needs", "classes")}
            usable = all(map(tagset.matching, table.get("needs", "").split()))
            classes = WordClasses(table["classes"], tagset)
        if usable or not tagset:
            for value, each in values.items():
                yield NamedControl(name, value, language, each, classes)


def check_controls(language: Language) -> None:
    """Raise for any fault in a file's controls, which needs no model."""
    for control in named_controls(language, TagSet(())):
        _ = control.satisfied, control.variant_of, control.counted
        for kind in CONTEXTS:
            control.places(kind, [])
