"""Named controls, such as tense: past, compiled from a language file.

A control sorts words into a few classes by their spelling, tags and neighbours. A pattern over
those classes says when a translation meets it, and rules say how to get there.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Protocol, TypeVar

from lasyn.controls.anchor import fixed_words
from lasyn.controls.choosing import Choice, Text, choose
from lasyn.controls.classes import WordClasses, as_text
from lasyn.controls.demand import Demand, Verdict
from lasyn.controls.expression import Expression
from lasyn.controls.harm import changed_content, unknown_word
from lasyn.controls.outline import slots_of
from lasyn.controls.reader import Reader, Sentence, Tagged
from lasyn.controls.rules import Rules
from lasyn.errors import InputError
from lasyn.languages.forms import Form, Forms
from lasyn.languages.schema import Language, Obstacle, short_code
from lasyn.languages.shipped import GENERAL
from lasyn.options import control_flag
from lasyn.search.automata.automaton import Automaton
from lasyn.supervision import check_in
from lasyn.text.lexicon import Lexicon
from lasyn.text.tagset import TagSet

INVOLVED = "the sentence can be read in too many ways"
NO_RULE = "no rule fits the way this sentence is built"


class NamedControl(Demand):
    """One value of a control, for one model. Its patterns are compiled when first used."""

    def __init__(
        self,
        name: str,
        value: str,
        classes: WordClasses,
        inflections: dict[str, Form],
        forms: Forms,
    ) -> None:
        self.name, self.value, self.label = name, value, f"{name}={value}"
        self.classes, self.inflections, self.forms = classes, inflections, forms
        self.table, self.step = classes.table, classes.table.step
        self.definition = self.table.values[value]

    @cached_property
    def satisfied(self) -> Automaton:
        with self.forms.language.reading(f"{self.name}.{self.value}"):
            return self.classes.automaton(self.definition.pattern)

    @cached_property
    def accepts(self) -> Callable[[Sequence[int]], object]:
        """A control with marks guides no search, so its pattern may look around as rules do."""
        if not self.table.marks:
            return self.satisfied.accepts
        with self.forms.language.reading(f"{self.name}.{self.value}"):
            pattern = self.classes.regex(self.definition.pattern)
        return lambda classes: pattern.fullmatch(as_text(classes))

    @cached_property
    def rules(self) -> Rules:
        with self.forms.language.reading(f"{self.name}.{self.value}"):
            return Rules(self.definition, self.classes, self.inflections)

    @cached_property
    def cues(self) -> set[int]:
        with self.forms.language.reading(f"{self.name}.{self.value}"):
            names = self.classes.expand(self.definition.cues).split()
            return set(map(self.classes.names.word_tag, names))

    @cached_property
    def refusals(self) -> dict[str, Expression]:
        with self.forms.language.reading(f"{self.name}.{self.value}"):
            return {
                x.at: self.classes.regex(x.at)
                for x in self.definition.refuse + self.definition.check
            }

    def apply(self, sentences: Sequence[Sentence], reader: Reader) -> list[Verdict]:
        cued = {at: x for at, x in enumerate(sentences) if self._cued(reader.split(x.draft).words)}
        drafts = reader.tagged(list(cued.values()), self.table.parsed)
        broken = {
            at: each
            for (at, each), draft in zip(cued.items(), drafts, strict=True)
            if not self.holds(draft, each.text)
        }
        verdicts = dict(zip(broken, self.rewrite(list(broken.values()), reader), strict=True))
        return [verdicts.get(at, Verdict()) for at in range(len(sentences))]

    def holds(self, draft: Tagged, source: str = "") -> bool:
        check_in()
        with suppress(TimeoutError):
            return bool(self.accepts(self.classes.classify(draft, source)))
        return False

    def rewrite(self, sentences: Sequence[Sentence], reader: Reader) -> list[Verdict]:
        """Follow the rules, read the results afresh, and check them."""
        plans = list(map(self._plan, sentences, reader.tagged(sentences, self.table.parsed)))
        choices = [each for each in plans if isinstance(each, Choice)]
        texts = choose(choices, reader, self.forms)
        written = [x.sentence._replace(draft=y.draft) for x, y in zip(choices, texts, strict=True)]
        usable = [each for each in written if reader.fits(each.draft)]
        after = {each.draft: each for each in reader.tagged(usable, self.table.parsed)}
        checked = (
            self._check(x, y, after.get(y.draft)) for x, y in zip(choices, texts, strict=True)
        )
        return [next(checked) if isinstance(x, Choice) else Verdict(reason=x) for x in plans]

    def _cued(self, words: Sequence[str]) -> bool:
        """Whether a draft may break the control. One that cannot is never tagged."""
        found = (self.classes.may_be(word, cue) for word in words for cue in self.cues)
        return bool(words) and (not self.cues or any(found))

    def _plan(self, sentence: Sentence, draft: Tagged) -> Choice | str:
        """The outline, or why there is none."""
        check_in()
        try:
            classes = self.classes.classify(draft, sentence.text)
            reason = self._refusal(self.definition.refuse, classes)
            entries = None if reason else self.rules.outline(draft.words, classes)
        except TimeoutError:
            return INVOLVED
        if not entries:
            return reason or NO_RULE
        slots = slots_of(entries, draft, fixed_words(draft.words, sentence.text), self.forms)
        for at in (slot.place for slot in slots if not slot.choices):
            return f"the dictionary lacks the form of “{draft.words[at or 0]}” that is needed"
        return Choice(sentence, draft, slots)

    def _refusal(self, refusals: Sequence[Obstacle], classes: Sequence[int]) -> str | None:
        text = as_text(classes)
        return next((x.reason for x in refusals if self.refusals[x.at].search(text)), None)

    def _check(self, choice: Choice, text: Text, after: Tagged | None) -> Verdict:
        before, forms = choice.tagged, self.forms
        if after is None:
            return Verdict(reason="the sentence would be too long for the model")
        after = self._by_spelling(choice, text, after)
        if after.words == before.words:
            return Verdict(reason=NO_RULE)
        try:
            classes = self.classes.classify(after, choice.sentence.text)
            reason = self._refusal(self.definition.check, classes)
            if not self.accepts(classes):
                reason = "a part of the sentence could not be changed"
        except TimeoutError:
            reason = INVOLVED
        if forms.morphology and not reason:
            reason = unknown_word(before, after, forms)
            reason = reason or changed_content(before, after, self.table.helpers.split(), forms)
        return Verdict(reason=reason) if reason else Verdict(text.draft)

    def _by_spelling(self, choice: Choice, text: Text, after: Tagged) -> Tagged:
        """Without a dictionary, a word that a rule has spelled takes its tag from that rule.

        The head reads states that the source has shaped, so it would often keep the old tense.
        """
        known = [x.choices[y].known for x, y in zip(choice.slots, text.words, strict=True) if y]
        tags = list(after.tags)
        for at, test in enumerate(known if len(known) == len(tags) else ()):
            if test and not test.has_tag(tags[at]):
                tags[at] = next(filter(test.has_tag, self.classes.tagset.word_tags), tags[at])
        return after._replace(tags=tags)


def named_controls(
    forms: Forms, tagset: TagSet, source_lang: str | None = None
) -> Iterator[NamedControl]:
    """The language's controls, without those that need a tag which the model lacks."""
    language, inflections = forms.language, {}
    for name, inflection in language.inflections.items():
        with language.reading(f"inflections.{name}"):
            inflections[name] = Form.read(inflection, language)
    for name, table in language.controls.items():
        with language.reading(name):
            classes = WordClasses(table, tagset, forms.morphology, short_code(source_lang or ""))
        if not table.people and (not tagset or table.suits(tagset)):
            yield from (NamedControl(name, x, classes, inflections, forms) for x in table.values)


class Named(Protocol):
    name: str
    value: str


Offered = TypeVar("Offered", bound=Named)


def find_control(controls: Sequence[Offered], name: str, value: str) -> Offered:
    offered = [each for each in controls if each.name not in GENERAL]
    values = {each.value.lower(): each for each in offered if each.name == name}
    if not values:
        have = ", ".join(dict.fromkeys(control_flag(each.name) for each in offered))
        raise InputError(
            f"this model has no {control_flag(name[:40])}: its language does not define it, "
            f"or it lacks the tags or the parser; it has {have or 'no named control'}"
        )
    if value.strip().lower() not in values:
        raise InputError(f"{control_flag(name)} must be {' or '.join(values)}, not {value[:40]}")
    return values[value.strip().lower()]


def check_controls(language: Language) -> None:
    """Raise for any fault in a file's controls, which needs no model."""
    for control in named_controls(Forms(language, Lexicon()), TagSet(())):
        _ = control.accepts, control.rules, control.cues, control.refusals
        with language.reading(control.name):
            _ = control.classes.marks
