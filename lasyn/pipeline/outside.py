"""Drafts that another model writes, and doubting them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Protocol

from lasyn.controls.reader import Reader, Sentence
from lasyn.errors import InputError
from lasyn.options import SearchOptions
from lasyn.pipeline.draft import NOTHING_FITS
from lasyn.pipeline.segment import Draft, Segment
from lasyn.pipeline.spell import GAP

# In nats a piece. A draft is doubted if our base finds it less likely than this, and if its source
# makes it likelier by less than this.
LEAST_SCORE, LEAST_GAIN = -3.0, 0.7
UNFINISHED = "the draft model wrote nothing, or no end, within its length limit"


class Writes(Protocol):
    def write(self, sentences: Sequence[str]) -> list[str]:
        """Each one's translation, or nothing if it could not be finished."""


def check_options(options: SearchOptions, templated: bool) -> None:
    if templated or options.variants or options.nbest > 1:
        raise InputError("--draft-model excludes --variants, --nbest and --tag-templates")
    if options.patterned and not options.careful:
        raise InputError("with --draft-model, a pattern needs --keep-meaning")


def written(
    texts: list[str], writer: Writes, spell: Callable[[str, str], Draft]
) -> list[list[Draft]]:
    """`spell` takes a translation and its source."""
    pairs = zip(writer.write(texts), texts, strict=True)
    return [[spell(text, source)] if text else [] for text, source in pairs]


def doubt(segments: Sequence[Segment], reader: Reader) -> list[Segment]:
    """A language model may answer, comment or invent in place of translating. That is named."""
    rows = [
        (at, number, Sentence(text, source, draft.text))
        for at, each in enumerate(segments)
        for number, (text, source, draft) in enumerate(
            zip(each.sentences, each.sources, *each.outputs[:1] or [()], strict=False), 1
        )
        if reader.fits(draft.text)
    ]

    def scores(sentences: list[Sentence]) -> list[float]:
        return [fmean(each.step_scores) for each in reader.read(sentences, scored=True)]

    scored = zip(rows, scores([sentence for _, _, sentence in rows]), strict=True)
    low = [(row, score) for row, score in scored if score < LEAST_SCORE]
    nothing = reader.model.vocabulary.encode_source("")
    alone = scores([sentence._replace(source=nothing) for (_, _, sentence), _ in low])
    results = [replace(x, error=UNFINISHED) if x.error == NOTHING_FITS else x for x in segments]
    for at in (at for at, _, sentence in rows if GAP in sentence.draft):
        results[at] = results[at].warned("the draft lacks a character that its model cannot write")
    for ((at, number, _), score), without in zip(low, alone, strict=True):
        if score - without < LEAST_GAIN:
            place = f" of sentence {number}" * (len(segments[at].sentences) > 1)
            results[at] = results[at].warned(f"the draft{place} does not look like a translation")
    return results
