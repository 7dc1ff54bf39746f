"""A named control's rules, which turn a free translation into an outline of the wanted one.

An outline fixes the words and their order. It leaves the forms to the model.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lasyn.controls.classes import WordClasses, as_text
from lasyn.controls.expression import Expression
from lasyn.errors import InputError
from lasyn.languages.conjugation import check_template
from lasyn.languages.forms import Form
from lasyn.languages.schema import Change, Definition, Rewrite
from lasyn.text.lexicon import normal

# One item of a rewrite's `to`: {new words}, or a part with what becomes of it.
ITEM = re.compile(
    r"((?P<when>[a-z]+)>)?"
    r"(\{(?P<words>[^}]+)\}|((?P<joined>[a-z]+)\+)?(?P<part>[a-z]+)(\.(?P<half>verb|particle))?"
    r"((?P<inflect>~)|:(?P<form>[A-Z_]+)(=(?P<like>[a-z]+)(=(?P<timed>[a-z]+))?)?)?)"
    r"(?P<optional>\?)?( |$)"
)


class Entry(NamedTuple):
    """One word of an outline."""

    place: int | None  # in the free translation; None for a new word
    keep: bool = True  # it may stay as it is
    words: tuple[str, ...] = ()  # what it may become
    inflect: bool = False
    form: Form | None = None  # what an inflection must be
    optional: bool = False
    joined: int | None = None  # the place of a particle that goes in front of it
    half: str | None = None  # only a separable verb's particle, or the verb without it
    part: range = range(0)  # the places of its whole phrase
    like: range | None = None  # those of a verb or a phrase whose person and number it takes
    timed: int | None = None  # the place of a verb whose tense and mood it takes

    @property
    def conjugates(self) -> bool:
        """Whether its forms come from the dictionary."""
        return self.form is not None and self.form.features is not None and not self.form.declines


class Rules:
    """One value's `change` and `rewrite` lists, compiled."""

    def __init__(
        self, definition: Definition, classes: WordClasses, forms: dict[str, Form]
    ) -> None:
        self.classes, self.forms = classes, forms
        self.changes = list(map(self._compile_change, definition.change))
        self.rewrites = list(map(self._compile_rewrite, definition.rewrite))

    def outline(self, words: Sequence[str], classes: Sequence[int]) -> list[Entry] | None:
        """None if no rule applies."""
        text = as_text(classes)
        own = [self._changed(text, at, word) for at, word in enumerate(words)]
        found: list[Entry] = []
        at = 0
        while at < len(words):
            tried = ((rule.match(text, at), items) for rule, items in self.rewrites)
            match, items = next(((m, i) for m, i in tried if m and m[0]), (None, None))
            end = match.end() if match else at + 1
            found += self._rewritten(match, items, own) if match and items else own[at:end]
            at = end
        return None if found == list(map(Entry, range(len(words)))) else found

    def _compile_change(self, change: Change) -> tuple[Change, Expression, Expression]:
        check_template(re.compile(change.word), change.to)
        self._form(change.form)
        return change, *self.classes.context(change.at)

    def _compile_rewrite(self, rule: Rewrite) -> tuple[Expression, list[re.Match]]:
        pattern, to = self.classes.regex(rule.pattern), self.classes.expand(rule.to)
        items = list(ITEM.finditer(to))
        if "".join(item[0] for item in items) != to:
            raise InputError(f"cannot read the rewrite {to}")
        for item in items:
            self._form(item["form"])
            for name in {*item.group("part", "joined", "when", "like", "timed")} - {
                None,
                *pattern.plain.groupindex,
            }:
                raise InputError(f"the rewrite {to} names {name}, which its from lacks")
        return pattern, items

    def _form(self, name: str | None) -> Form | None:
        if name and name not in self.forms:
            raise InputError(f"the form {name} is not in [inflections]")
        return self.forms[name] if name else None

    def _changed(self, text: str, at: int, word: str) -> Entry:
        """By the first rule that fits."""
        for change, before, after in self.changes:
            spelled = after.match(text, at) and re.fullmatch(change.word, normal(word))
            if spelled and before.search(text, 0, at):
                words, form = tuple(spelled.expand(change.to).split()), self._form(change.form)
                keep = change.keep or not (words or form)
                return Entry(at, keep, words, bool(form), form, change.drop)
        return Entry(at)

    def _rewritten(
        self, match: re.Match, items: list[re.Match], own: list[Entry]
    ) -> Iterator[Entry]:
        for item in items:
            if item["when"] and match[item["when"]] is None:
                continue
            optional = bool(item["optional"])
            if item["words"]:
                yield Entry(None, False, tuple(item["words"].split()), optional=optional)
                continue
            joined = range(*match.span(item["joined"])) if item["joined"] else range(0)
            for at in range(*match.span(item["part"])):
                entry = own[at]
                if item["form"] or item["inflect"]:
                    entry = Entry(at, inflect=True, form=self._form(item["form"]))
                    entry = entry._replace(
                        keep=not entry.form, part=range(*match.span(item["part"]))
                    )
                yield entry._replace(
                    optional=optional or entry.optional,
                    joined=joined[0] if joined else None,
                    half=item["half"],
                    like=range(*match.span(item["like"])) if item["like"] else None,
                    timed=match.start(item["timed"]) if item["timed"] else None,
                )
