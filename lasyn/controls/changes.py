"""The two ways to change a translation, each as a search and a check of what it finds."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from lasyn.controls.anchor import Anchor, fixed_words
from lasyn.controls.named import NamedControl
from lasyn.controls.outline import Outline, slots_of
from lasyn.controls.request import Request, Sentence
from lasyn.models.interface import Model, Reading
from lasyn.search.words.beam import Job
from lasyn.search.words.guides import Banned, Guide, Required, TagGuide
from lasyn.text.tagset import is_finite

CHECKED = 4  # finished translations that are checked, best first
MARGIN = 14.0  # nats behind the best, at which a hypothesis is given up
# How far the log probability may fall: once, and for each word that is asked to change.
DROP, DROP_PER_WORD = 30.0, 15.0
PIECES_PER_WORD = 5  # that such a word may add
SLACK = 6  # words that may come or go for each term, besides half of the sentence's


class Attempt(NamedTuple):
    """One sentence's search, and the check of its results when they are tagged again."""

    job: Job
    check: Callable[[Reading], Reading | None]


def by_rules(
    model: Model, request: Request, control: NamedControl, sentence: Sentence
) -> Attempt | None:
    """Follow a named control's outline. None if its rules do not fit the sentence."""
    free = sentence.free
    entries = control.rules.outline(free.words, control.classify(free.words, free.tags))
    if not entries:
        return None
    finite = {at for at, tag in enumerate(free.tags) if is_finite(model.tagset.names[tag])}
    fixed = fixed_words(free.words, sentence.text)
    slots = slots_of(entries, free.words, fixed, finite, request.forms)
    outline = Outline(slots, request.weight, model.boundaries)
    places = [each.place for each in entries]
    changed = sum(
        not each.keep or each.place != (before if before is not None else -2) + 1
        for before, each in zip([-1, *places], entries, strict=False)
    )
    kept = [c for c in request.controls if c is control or c.holds(free.words, free.tags)]

    def check(reading: Reading) -> Reading | None:
        found = outline.checked(reading) if reading.words != free.words else None
        return found if found and all(c.holds(found.words, found.tags) for c in kept) else None

    return Attempt(_job(sentence, [outline], changed), check)


def near(model: Model, request: Request, sentence: Sentence) -> Attempt:
    """Meet the terms, the prefix and the pattern with few changes. Named controls keep holding."""
    words, weight = sentence.free.words, request.weight
    phrases = list(filter(None, (*request.required, request.prefix)))
    going = [word for phrase in request.banned for word in phrase.words]
    going += [word for term in request.replaced for word in term.split()]
    demands = len(replace(request, controls=[]).unmet(sentence.free))
    anchor = Anchor(
        words,
        sentence.text,
        {form for phrase in phrases for word in phrase.words for form in request.spellings(word)},
        {at for at, word in enumerate(words) if any(request.is_banned(word, g) for g in going)},
        SLACK * demands + len(words) // 2,
        request.forms,
        model.boundaries,
    )
    guides: list[Guide] = [anchor]
    guides += [TagGuide(each.satisfied, weight, each.classes.of) for each in request.controls]
    guides += [TagGuide(request.pattern, weight)] if request.pattern else []
    for phrase in request.required:
        forms = (sorted(request.spellings(word) - {word}) for word in phrase.words)
        others = [[tuple(model.vocabulary.encode(each)) for each in own] for own in forms]
        guides.append(Required(phrase, cache(request.is_required), others))
    if request.banned:
        guides.append(Banned(request.banned, cache(request.is_banned), request.forms.related))
    given = sum(len(word) for phrase in phrases for word in phrase.pieces)
    job = _job(sentence, guides, 2 * demands + given)
    job.prefix = [p for word in request.prefix.pieces for p in word] if request.prefix else ()
    return Attempt(job, lambda found: None if request.unmet(found) else found)


def _job(sentence: Sentence, guides: list[Guide], changed: int) -> Job:
    free = sentence.free
    floor = sum(free.step_scores) - DROP - DROP_PER_WORD * changed
    longest = len(free.pieces) + PIECES_PER_WORD * (changed + 1)
    return Job(sentence.source, guides, longest, CHECKED, margin=MARGIN, floor=floor)
