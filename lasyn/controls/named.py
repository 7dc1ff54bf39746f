"""Named controls, such as tense: past, compiled from a language file.

A control sorts words into a few classes by their spelling and tags. A pattern over those classes
says when a translation meets it, and rules say how to get there.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

from lasyn.controls.classes import WordClasses
from lasyn.controls.rules import Rules
from lasyn.errors import InputError
from lasyn.languages.forms import Form
from lasyn.languages.schema import Language
from lasyn.languages.shipped import GENERAL
from lasyn.options import control_flag
from lasyn.search.automata.automaton import Automaton
from lasyn.text.tagset import TagSet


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
        self.step = language.controls[name].step
        self.definition = language.controls[name].values[value]

    def __str__(self) -> str:
        return control_flag(self.name, self.value)

    @cached_property
    def satisfied(self) -> Automaton:
        with self.language.reading(f"{self.name}.{self.value}"):
            return self.classes.automaton(self.definition.pattern)

    @cached_property
    def rules(self) -> Rules:
        with self.language.reading(f"{self.name}.{self.value}"):
            return Rules(self.definition, self.classes, self.forms)

    def classify(self, words: Sequence[str], tags: Sequence[int]) -> list[int]:
        return [int(self.classes.of(word)[tag]) for word, tag in zip(words, tags, strict=True)]

    def holds(self, words: Sequence[str], tags: Sequence[int]) -> bool:
        return self.satisfied.accepts(self.classify(words, tags))


def named_controls(language: Language, tagset: TagSet) -> Iterator[NamedControl]:
    """The language's controls, without those that need a tag which the model lacks."""
    forms = {}
    for name, inflection in language.inflections.items():
        with language.reading(f"inflections.{name}"):
            forms[name] = Form.read(inflection, language.forms, tagset)
    for name, table in language.controls.items():
        with language.reading(name):
            classes = WordClasses(table.classes, tagset)
        if not tagset or table.suits(tagset):
            yield from (NamedControl(name, each, language, classes, forms) for each in table.values)


def find_control(controls: Sequence[NamedControl], name: str, value: str) -> NamedControl:
    offered = [each for each in controls if each.name not in GENERAL]
    values = {each.value.lower(): each for each in offered if each.name == name}
    if not values:
        have = ", ".join(dict.fromkeys(control_flag(each.name) for each in offered))
        raise InputError(
            f"this model has no {control_flag(name[:40])}: its language does not define it, "
            f"or its tags are too coarse; it has {have or 'no named control'}"
        )
    if value.strip().lower() not in values:
        raise InputError(f"{control_flag(name)} must be {' or '.join(values)}, not {value[:40]}")
    return values[value.strip().lower()]


def check_controls(language: Language) -> None:
    """Raise for any fault in a file's controls, which needs no model."""
    for control in named_controls(language, TagSet(())):
        _ = control.satisfied, control.rules
