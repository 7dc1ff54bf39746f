"""Catching a base that writes something of its own in place of a translation.

T5 was also trained to continue text. Given a sentence that sounds like a hotel's review, it often
writes another review, in either language.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from statistics import fmean

from lasyn.controls.reader import ALL, Reader
from lasyn.models.interface import Reading, Source
from lasyn.pipeline.literacy import Literacy
from lasyn.pipeline.rephrase import with_capital
from lasyn.pipeline.segment import Draft
from lasyn.pipeline.untranslated import in_source_language

# In nats a piece. A draft is invented if it is less likely than this, and if its source makes it
# likelier by less than this.
LEAST_SCORE, LEAST_GAIN = -0.6, 1.35
LEAST_GAIN_AGAIN = 1.8  # a second try is trusted less
LEAD = "- "  # after a dash, as in subtitles, the base translates
DASH = re.compile(r"[-–—] *")


def grounded(
    texts: list[str],
    sources: list[Source],
    search: Callable[[list[str], list[Source]], list[list[Draft]]],
    reader: Reader,
    literacy: Literacy,
) -> list[list[Draft]]:
    """Each sentence's drafts. An invented one is asked for again, and is marked if that fails."""
    found, model = search(texts, sources), reader.model
    invented = _invented(dict(enumerate(found)), texts, reader, literacy, LEAST_GAIN)
    led = {at: model.vocabulary.encode_source(LEAD + texts[at]) for at in invented}
    led = {at: each for at, each in led.items() if len(each) <= model.backbone.max_source}
    second = dict(zip(led, search([texts[at] for at in led], [*led.values()]), strict=True))
    failed = _invented(second, texts, reader, literacy, LEAST_GAIN_AGAIN)
    for at in invented:
        if second.get(at) and at not in failed:
            found[at] = [_without_lead(each, texts[at]) for each in second[at]]
        else:
            found[at] = [_marked(each) for each in found[at]]
    return found


def _invented(
    drafts: dict[int, list[Draft]],
    texts: list[str],
    reader: Reader,
    literacy: Literacy,
    gain: float,
) -> list[int]:
    """The places of the sentences whose best draft is. Few need the model to read them again."""
    bests = {at: own[0] for at, own in drafts.items() if own}
    found = [at for at, each in bests.items() if in_source_language(texts[at], each.text, literacy)]
    low = {
        at: reading
        for at, (_, reading) in bests.items()
        if reading and at not in found and _mean(reading) < LEAST_SCORE
    }
    nothing = reader.model.vocabulary.encode_source("")
    alone = reader.force([(nothing, each.pieces, ALL) for each in low.values()])
    pairs = zip(low.items(), alone, strict=True)
    return found + [at for (at, own), other in pairs if _mean(own) - _mean(other) < gain]


def _mean(reading: Reading) -> float:
    """Without a leading dash, which is merely copied."""
    dashed = reading.words and DASH.fullmatch(reading.words[0])
    return fmean(reading.step_scores[reading.spans[0].stop if dashed else 0 :])


def _marked(draft: Draft) -> Draft:
    return Draft(draft.text, draft.reading and replace(draft.reading, invented=True))


def _without_lead(draft: Draft, source: str) -> Draft:
    """After a dash the model may also leave out the capital."""
    text, reading = draft
    if (dash := DASH.match(text)) and reading:
        first = reading.words[0][len(dash[0].rstrip()) :]
        reading = replace(reading, words=[first, *reading.words[1:]])
        text, reading = text[dash.end() :], reading.of_words(range(not first, len(reading.words)))
    return with_capital(Draft(text, reading)) if source[:1].isupper() else Draft(text, reading)
