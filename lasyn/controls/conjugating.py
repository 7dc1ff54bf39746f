"""A verb of a draft in another form, from the dictionary."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

from lasyn.controls.declining import agreement
from lasyn.controls.reader import Tagged
from lasyn.controls.rules import Entry
from lasyn.languages.analysis import Analysis, Features, features, fits, overlaid
from lasyn.languages.forms import Forms, has_tag
from lasyn.languages.morphology import Morphology
from lasyn.text.lexicon import normal
from lasyn.text.tagset import is_finite

RARER = 1.0  # nats, for each reading of a word but the likeliest
PERSON = ("Person=", "Number=")
THIRDS = [features(f"Person=3 Number={each}") for each in ("Sing", "Plur")]
FINITE, THIRD = "VerbForm=Fin", "Person=3"


def conjugated(entry: Entry, draft: Tagged, forms: Forms) -> dict[str, float]:
    """The spellings, each with its cost. There are several where the word is ambiguous."""
    at, form, dictionary = entry.place, entry.form, forms.morphology
    assert at is not None and form and form.features is not None and dictionary
    analyses = _narrowed(dictionary.analyses(normal(draft.words[at])), form.of, dictionary)
    front = "" if entry.joined is None else normal(draft.words[entry.joined])
    if entry.half == "particle":
        return {each.particle: 0.0 for each in analyses[:1] if each.particle}
    found: dict[str, float] = {}
    for each, wanted in _targets(analyses, entry, draft, forms):
        lemma = form.lemma or each.lemma
        if form.auxiliary:
            auxiliary = dictionary.verbs.auxiliary
            lemma = auxiliary(front + lemma) or auxiliary(lemma) or ""
        for cell in [x for x in dictionary.verbs.paradigm(lemma) if fits(x, wanted)][:1]:
            word = cell.word.removeprefix(cell.particle) if entry.half else cell.word
            word = word if form.lemma or form.auxiliary else front + word
            if form.test.spelled(word):
                found.setdefault(word, RARER * bool(found))
    return found


def _targets(
    analyses: Sequence[Analysis], entry: Entry, draft: Tagged, forms: Forms
) -> Iterator[tuple[Analysis, Features]]:
    """The readings of the verb that fit its sentence, each with the features that it is to get."""
    at, form, dictionary = entry.place, entry.form, forms.morphology
    assert at is not None and form and form.features is not None and dictionary
    persons: list[Features] = [frozenset()]
    if entry.like and form.agrees is not None:
        persons = agreement(entry.like, form.agrees, draft, forms)
    elif entry.like:
        other = dictionary.analyses(normal(draft.words[entry.like[0]]))
        persons = _persons(other, entry.like[0], draft, forms)
    elif not all(each in " ".join(form.features) for each in PERSON) and not form.nonfinite:
        persons = _persons(analyses, at, draft, forms) or THIRDS
        analyses = [each for each in analyses if _person(each) in (*persons, frozenset())]
    for each, person in product(analyses, persons):
        timed = each
        if entry.timed is not None:
            timed = next(iter(dictionary.analyses(normal(draft.words[entry.timed]))), each)
        kept = timed.features if FINITE in timed.features else features(FINITE)
        if form.nonfinite:
            kept = frozenset()
        yield each, overlaid(overlaid(kept, person), form.features)


def _narrowed(
    analyses: Sequence[Analysis], preferred: Sequence[Features], dictionary: Morphology
) -> list[Analysis]:
    """Those with the first of `preferred` that any has. A common verb pushes out the others."""
    for wanted in preferred:
        if found := [each for each in analyses if wanted <= each.features]:
            common = dictionary.table.irregular.split()
            return [each for each in found if each.lemma in common] or found
    return []


def _person(analysis: Analysis) -> Features:
    return frozenset(each for each in analysis.features if each.startswith(PERSON))


def _persons(analyses: Sequence[Analysis], at: int, draft: Tagged, forms: Forms) -> list[Features]:
    """The persons that the verb at `at` may have, as far as its subject tells."""
    possible = list(dict.fromkeys(filter(None, map(_person, analyses))))
    assert forms.morphology
    subjects = forms.morphology.table.subjects
    if len(possible) < 2 or not subjects:
        return sorted(
            possible, key=lambda x: not any(has_tag(draft.tags[at], f"_/{y[-1]}") for y in x)
        )
    pronouns = [
        (place, features(each.features))
        for place, (word, tag) in enumerate(zip(draft.words, draft.tags, strict=True))
        for each in subjects
        if features(each.features) in possible
        and re.fullmatch(each.words, normal(word))
        and has_tag(tag, each.tags)
    ]
    for place, person in sorted(pronouns, key=lambda each: abs(each[0] - at + 0.1)):
        between = range(min(place, at) + 1, max(place, at))
        if not any(is_finite(draft.tags[x]) or draft.words[x] in ",;:" for x in between):
            return [person]
    third = [each for each in possible if THIRD in each]
    # The subject may be that of an earlier verb, as in: I came and went.
    earlier = [person for place, person in pronouns if place < at][-1:]
    return list(dict.fromkeys([*third, *earlier])) or possible
