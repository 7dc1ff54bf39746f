"""Spelling out an outline: the words in their new order, each with the forms that it may take."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lasyn.controls.conjugating import conjugated
from lasyn.controls.declining import declined
from lasyn.controls.reader import Tagged
from lasyn.controls.rules import Entry
from lasyn.languages.forms import Form, Forms, WordTest, has_tag
from lasyn.text.lexicon import normal
from lasyn.text.tagset import is_finite

# Costs in nats.
UNKNOWN = 4.0  # a form that the lexicon lacks, or lists under another verb
NEEDLESS, NOUN = 1.0, 2.0  # inflecting a word that may stay; one that has a capital
LATER = 1.5  # a word that a change does not list first
BEFORE_CAPITAL = tuple('.?!:"„“«»(-–…>*')


class Spelling(NamedTuple):
    """One spelling that a slot allows. The tests are for languages without a dictionary."""

    cost: float = 0.0
    test: WordTest | None = None  # the tags that the word must have
    known: WordTest | None = None  # those that it has by the rule that spelled it


class Slot(NamedTuple):
    """One word of the output."""

    place: int | None  # in the draft; None for a new word
    choices: dict[str, Spelling]  # "" leaves the word out
    opens: bool = False  # the first word from here on takes a capital

    @property
    def cheapest(self) -> str:
        return min(self.choices, key=lambda word: self.choices[word].cost)


def slots_of(outline: Sequence[Entry], draft: Tagged, fixed: set[int], forms: Forms) -> list[Slot]:
    """Words at `fixed` places are not inflected. A slot is empty if a word lacks its form."""
    words, slots = draft.words, list[Slot]()
    before = -1  # the place of the last word written
    for entry, following in zip(outline, [*outline[1:], None], strict=True):
        at, choices = entry.place, dict(_choices(entry, draft, fixed, forms))
        if entry.half == "particle" and not choices:
            continue
        if following and (at is None or (entry, following) != (Entry(at), Entry(at + 1))):
            choices = {full: x for word, x in choices.items() for full in forms.unelided(word)}
        # A capital belongs to the start of a sentence, and not to the word that stood there.
        opens = before + 1 < len(words) and _starts(words, before + 1)
        kept = at in fixed or _in_table(entry, words)
        if at is not None and at != before + 1 and _starts(words, at) and not kept:
            choices = _lowered(choices, "" if entry.conjugates else draft.tags[at], forms)
        opens &= at != before + 1 or entry.optional or entry.joined is not None
        if entry.optional:
            choices[""] = Spelling()
        slots.append(Slot(at, choices, opens))
        before = len(words) if at is None else at
    return slots


def _in_table(entry: Entry, words: Sequence[str]) -> bool:
    """Whether an inflection's table spells the word, with or without a capital."""
    table = entry.form and entry.form.table
    return bool(table and entry.place is not None and normal(words[entry.place]) in table)


def _starts(words: Sequence[str], at: int) -> bool:
    """Whether a word has its capital because it starts a sentence or a quotation."""
    return words[at][:1].isupper() and (not at or words[at - 1].endswith(BEFORE_CAPITAL))


def _lowered(choices: dict[str, Spelling], tag: str, forms: Forms) -> dict[str, Spelling]:
    """The spellings of a sentence's first word when it no longer is."""
    lowered = {
        x[:1].lower() + x[1:] if x[1:] == x[1:].lower() else x: y for x, y in choices.items()
    }
    if forms.capitals is None:
        return lowered | choices
    listed = forms.morphology.words.lemmas if forms.morphology else lowered
    # The tagger may miss a name.
    named = tag and not all(each in listed for each in lowered if each)
    return choices if named or has_tag(tag, forms.capitals) else lowered


def _choices(
    entry: Entry, draft: Tagged, fixed: set[int], forms: Forms
) -> Iterator[tuple[str, Spelling]]:
    if entry.place is None:
        yield from ((word, Spelling()) for word in entry.words)
        return
    at, words, own = entry.place, draft.words, draft.words[entry.place]
    hyphen, capital = "-" * own.startswith("-"), own.lstrip("-")[:1].isupper()
    front = "" if entry.joined is None else normal(words[entry.joined])

    def cased(word: str, capital: bool) -> str:
        if len(own) > 2 and own.isupper():
            return hyphen + word.upper()
        return hyphen + (word[:1].upper() + word[1:] if capital else word)

    if (form := entry.form) and (form.table is not None or form.declines):
        joined, table = form.test.table.joined, form.table or {}
        hyphen = hyphen if joined is None else "-" * joined
        # In a longer phrase, a word such as ihr is no pronoun.
        spelled = table.get(own if at else "", table.get(normal(own), "")).split()
        if form.declines and form.features and (len(entry.part) > 1 or not spelled):
            spelled = declined(at, entry.part, form.of[0], form.features, draft, forms)
        for word in spelled or [own.lstrip("-")] * (not form.declines):
            yield hyphen + word, Spelling()
        return
    if entry.conjugates:
        for word, cost in conjugated(entry, draft, forms).items():
            yield cased(word, capital), Spelling(cost + entry.keep * NEEDLESS)
    else:
        if entry.half:
            particle, own = forms.separate(own)
            if entry.half == "particle":
                yield from [(particle, Spelling())] * bool(particle)
                return
        if entry.inflect and at not in fixed:
            needless = entry.keep * (NOUN if capital and at else NEEDLESS)
            test = entry.form.test if entry.form and entry.form.test.tags != "_" else None
            by_rule = bool(entry.form and (entry.form.spell or entry.form.test.words))
            for word, doubtful in _inflections(own, entry.form, is_finite(draft.tags[at]), forms):
                tests = (None, test) if by_rule else (test, None)
                yield cased(front + word, capital), Spelling(UNKNOWN * doubtful + needless, *tests)
    for rank, word in enumerate(entry.words):
        yield cased(word, _starts(words, at)), Spelling(LATER * bool(rank and forms.morphology))
    if entry.keep or (at in fixed and not entry.words and not entry.conjugates):
        yield own, Spelling()


def _inflections(
    word: str, form: Form | None, finite: bool, forms: Forms
) -> Iterator[tuple[str, bool]]:
    """The word's spellings in `form`, each with whether the lexicon fails to confirm it."""
    if form and form.spell and form.spell(normal(word)):
        spelled = forms.conjugate(word, form, finite)
        yield from ((word.lstrip("-") if each == normal(word) else each, False) for each in spelled)
        return
    known = forms.inflections(word)
    for each in sorted(known | (forms.regular(word) if form and form.test.words else set())):
        if not form or form.allows(word, each, finite):
            yield each, each not in known or forms.doubtful(word, each)
