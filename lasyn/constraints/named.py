"""Named controls, such as tense: past, compiled from a language file.

A control sorts words into a few classes by their spelling and tags. A pattern over those classes
says when a translation meets it, and rules say how to get there.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from lasyn.constraints.automaton import Automaton
from lasyn.constraints.classes import WordClasses
from lasyn.constraints.forms import Form
from lasyn.constraints.language import Language
from lasyn.constraints.rules import Rules
from lasyn.text.tagset import TagSet

SHARED_KEYS = ("needs", "classes")  # a control's other tables are its values


@dataclass(frozen=True)
class Definition:
    """One value's table in a language file."""

    meaning: str
    pattern: str = "_*"
    change: list[dict[str, Any]] = field(default_factory=list)
    rewrite: list[dict[str, str]] = field(default_factory=list)
    variant: bool = False


class NamedControl:
    """One value of a control, for one model. Its patterns are compiled when first used."""

    def __init__(
        self,
        name: str,
        value: str,
        language: Language,
        classes: WordClasses,
        forms: dict[str, Form],
    ) -> None:
        self.name, self.value, self.language = name, value, language
        self.classes, self.forms = classes, forms
        with language.reading(f"{name}.{value}"):
            self.definition = Definition(**language.controls[name][value])

    def __str__(self) -> str:
        return f"--{self.name} {self.value}"

    @cached_property
    def satisfied(self) -> Automaton:
        with self.language.reading(f"{self.name}.{self.value}"):
            return self.classes.automaton(self.definition.pattern)

    @cached_property
    def rules(self) -> Rules:
        with self.language.reading(f"{self.name}.{self.value}"):
            return Rules(self.definition.change, self.definition.rewrite, self.classes, self.forms)

    def classify(self, words: Sequence[str], tags: Sequence[int]) -> list[int]:
        return [int(self.classes.of(word)[tag]) for word, tag in zip(words, tags, strict=True)]

    def holds(self, words: Sequence[str], tags: Sequence[int]) -> bool:
        return self.satisfied.accepts(self.classify(words, tags))


def named_controls(language: Language, tagset: TagSet) -> Iterator[NamedControl]:
    """The language's controls, without those that need a tag which the model lacks."""
    with language.reading("inflections"):
        forms = {k: Form.read(k, v, language, tagset) for k, v in language.inflections.items()}
    for name, table in language.controls.items():
        with language.reading(name):
            usable = all(map(tagset.matching, table.get("needs", "").split()))
            classes = WordClasses(table["classes"], tagset)
        if usable or not tagset:
            for value in table:
                if value not in SHARED_KEYS:
                    yield NamedControl(name, value, language, classes, forms)


def check_controls(language: Language) -> None:
    """Raise for any fault in a file's controls, which needs no model."""
    for control in named_controls(language, TagSet(())):
        _ = control.satisfied, control.rules
