"""Meeting phrases and tag patterns: a search near the draft, and a check of what it finds."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from lasyn.controls.anchor import Anchor
from lasyn.controls.demand import Verdict
from lasyn.controls.harm import lost_content
from lasyn.controls.named import NamedControl
from lasyn.controls.reader import Reader, Sentence, Tagged, legible, owners
from lasyn.controls.request import BAN, GLOSSARY, PREFIX, REQUIRE, Request, Wish
from lasyn.controls.writing import carried_over
from lasyn.languages.schema import Orthography
from lasyn.languages.spelling import modernised, modernised_words
from lasyn.models.interface import Model, Reading
from lasyn.options import SearchOptions
from lasyn.search.words.beam import Job, guided_search
from lasyn.search.words.guides import Banned, Guide, Required, TagGuide
from lasyn.text.lexicon import normal

BEAMS = (6, 24)  # the wider is tried where the first finds nothing that passes the check
CHECKED = 4  # finished translations that are checked, best first
MARGIN = 14.0  # nats behind the best, at which a hypothesis is given up
# How far the log probability may fall: once, and for each word that is asked to change.
DROP, DROP_PER_WORD = 30.0, 15.0
# For each banned phrase. A word that the model finds less likely than this is no synonym.
DROP_PER_BAN = 5.0
PIECES_PER_WORD = 5  # that such a word may add
SLACK = 6  # words that may come or go for each term, besides half of the sentence's
NOTHING = "the model finds no such wording that keeps the meaning"


class Task(NamedTuple):
    """A sentence and its share of its line's request."""

    sentence: Sentence
    request: Request


def unmet(tasks: Sequence[Task], reader: Reader) -> list[list[Wish]]:
    """The wishes that each draft breaks. Only a pattern needs the model."""
    readings = iter(reader.read([each.sentence for each in tasks if each.request.pattern]))
    return [
        request.unmet(
            reader.split(sentence.draft).words, next(readings).tags if request.pattern else ()
        )
        if request.wishes
        else []
        for sentence, request in tasks
    ]


def reword(tasks: Sequence[Task], reader: Reader, options: SearchOptions) -> list[Verdict]:
    """For each task, a draft that meets all its wishes."""
    model, verdicts = reader.model, [Verdict(reason=NOTHING)] * len(tasks)
    readings = reader.read([each.sentence for each in tasks], scored=True)
    jobs = [
        _job(model, task, free, len(broken), options)
        for task, free, broken in zip(tasks, readings, unmet(tasks, reader), strict=True)
    ]
    for beam in dict.fromkeys(max(each, options.beam) for each in BEAMS):
        todo = [at for at, each in enumerate(verdicts) if each.reason]
        lists = guided_search(model, [jobs[at] for at in todo], beam, reader.cache)
        for at, found in zip(todo, lists, strict=True):
            # Only up to the first that passes, since the reader remembers its pieces.
            for rank, verdict in enumerate(_check(tasks[at], each, reader) for each in found):
                verdicts[at] = verdicts[at] if rank and verdict.reason else verdict
                if not verdict.reason:
                    break
    return verdicts


def _job(model: Model, task: Task, free: Reading, demands: int, options: SearchOptions) -> Job:
    (sentence, request), words = task, free.words
    phrases, banned = request.phrases(REQUIRE, GLOSSARY, PREFIX), request.phrases(BAN)
    going = [word for phrase in banned for word in phrase.words]
    # A glossary's source term may have been left as it was, and so look like a name.
    going += [word for x in request.wishes if x.kind == GLOSSARY for word in x.value.split()]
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
    for each in request.demands:  # a mark needs the whole sentence, which a search does not have
        if isinstance(each, NamedControl) and not each.table.marks:
            guides.append(TagGuide(each.satisfied, request.weight, each.classes.of))
    guides += [TagGuide(request.pattern, request.weight)] if request.pattern else []
    for phrase in request.phrases(REQUIRE, GLOSSARY):
        forms = (sorted(request.spellings(word) - {word}) for word in phrase.words)
        others = [[tuple(model.vocabulary.encode(each)) for each in own] for own in forms]
        guides.append(Required(phrase, cache(request.is_required), others))
    if banned:
        guides.append(Banned(banned, cache(request.is_banned), request.forms.related))
    changed = 2 * demands + sum(len(word) for phrase in phrases for word in phrase.pieces)
    longest = min(
        len(free.pieces) + PIECES_PER_WORD * (changed + 1),
        max(len(free.pieces), options.longest(sentence.source, model.backbone.max_target)),
    )
    prefix = [p for each in request.phrases(PREFIX) for word in each.pieces for p in word]
    floor = sum(free.step_scores) - DROP - DROP_PER_WORD * changed
    return Job(sentence.source, guides, longest, CHECKED, prefix, margin=MARGIN, floor=floor)


def _check(task: Task, found: Reading, reader: Reader) -> Verdict:
    (sentence, request), model = task, reader.model
    (before,), (free,) = reader.tagged([sentence]), reader.read([sentence], scored=True)
    read = reader.split(legible(sentence.draft, model.vocabulary)).words
    if all(word == word.lower() for word in free.words):  # a model that writes lowercase
        read = [word.lower() for word in read]
    written, found = _respelled(task, found, model)
    draft = carried_over(before, read, reader.split(written))
    after = reader.split(draft)
    tags = [model.tagset.names[found.tags[at]] for at in owners(after, found.words)]
    after = after._replace(tags=tags)
    asked = [x for phrase in request.phrases(REQUIRE, GLOSSARY, PREFIX) for x in phrase.words]
    if request.unmet(after.words, found.tags) or _evades(request, before, after):
        return Verdict(reason=NOTHING)
    if not (asked or request.pattern):
        bans = len(request.unmet(before.words))
        if sum(free.step_scores) - sum(found.step_scores) > DROP_PER_BAN * bans:
            return Verdict(reason=NOTHING)
    if reason := lost_content(before, after, asked, request.forms):
        return Verdict(reason=reason)
    reader.remember(sentence._replace(draft=draft), found)
    return Verdict(draft)


def _respelled(task: Task, found: Reading, model: Model) -> tuple[str, Reading]:
    """A search's text and reading in today's spelling, and with the capitals that it lacks."""
    (sentence, request), vocabulary = task, model.vocabulary
    asked = (each.text for each in request.phrases(REQUIRE, GLOSSARY, PREFIX))
    fixed = " ".join([sentence.text, sentence.draft, *asked])
    orthography, known = model.language.orthography or Orthography(), request.forms.morphology
    kept = set(re.findall(r"\w+", fixed))

    def capitalised(match: re.Match[str]) -> str:
        word, capital = match[0], match[0][0].upper() + match[0][1:]
        if word in kept or vocabulary.specials.unk not in vocabulary.encode(capital[0]):
            return word
        listed = known.words.lemmas if known else kept
        return capital if not match.start() or (capital in listed and word not in listed) else word

    text = modernised(vocabulary.decode(found.pieces), orthography, fixed)
    words = modernised_words(found.words, orthography, fixed)
    return re.sub(r"\b[^\W\da-z]\w*", capitalised, text), replace(found, words=words)


def _evades(request: Request, before: Tagged, after: Tagged) -> bool:
    """Whether a banned word has only grown into another word, as Bruder into Bruderschaft."""
    stems = [normal(each.words[0]) for each in request.phrases(BAN) if len(each.words) == 1]
    new = set(map(normal, after.words)) - set(map(normal, before.words))
    return any(word.startswith(stem) for word in new for stem in stems if len(stem) > 3)
