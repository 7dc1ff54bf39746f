"""Taking a given translation as a segment's draft, sentence by sentence."""

from dataclasses import replace
from itertools import accumulate

from lasyn.controls.reader import legible
from lasyn.models.interface import Model, Source
from lasyn.pipeline.segment import Draft, Segment
from lasyn.text.sentences import split_sentences

SHARED = 0.3  # of the shorter one's length, from which two sentences count as translations


def adopt(segment: Segment, model: Model) -> Segment:
    """With one output, whose sentences and `gaps` make up `given` byte for byte."""
    given, whole = segment.given or "", segment.options.no_split
    if segment.error or not given.strip():
        return segment
    drafts, gaps = [each.plain for each in segment.frames], list(segment.gaps)
    if not gaps:  # it has nothing that had to be masked
        drafts = [given.strip()] if whole else split_sentences(given, model.target_lang)
        gaps = [given]
        for each in drafts:
            gaps[-1:] = gaps[-1].partition(each)[::2]
    sources = list(segment.sentences) or split_sentences(segment.text, model.source_lang)
    sentences = _paired(sources, drafts)
    return replace(
        segment,
        sentences=tuple(sentences),
        # Without a source, the model reads the draft as its own.
        sources=tuple(_encoded(x or y, model) for x, y in zip(sentences, drafts, strict=True)),
        outputs=(tuple(Draft(each, None) for each in drafts),),
        gaps=tuple(gaps),
    )


def _paired(sources: list[str], drafts: list[str]) -> list[str]:
    """Each draft's source. A translator may split or join sentences, so their places decide."""
    if len(sources) == len(drafts):
        return sources
    spans = _shares(sources)
    return [
        " ".join(
            text
            for text, (begin, end) in zip(sources, spans, strict=True)
            if min(end, stop) - max(begin, start) >= SHARED * min(end - begin, stop - start)
        )
        for start, stop in _shares(drafts)
    ]


def _shares(sentences: list[str]) -> list[tuple[float, float]]:
    """Where each sentence starts and ends, from 0 to 1."""
    ends = [0, *accumulate(map(len, sentences))]
    return [
        (start / ends[-1], stop / ends[-1]) for start, stop in zip(ends, ends[1:], strict=False)
    ]


def _encoded(text: str, model: Model) -> Source:
    """A source only helps to choose among forms, so one that is too long is cut short."""
    ids, most = (
        model.vocabulary.encode_source(legible(text, model.vocabulary)),
        model.backbone.max_source,
    )
    return ids if len(ids) <= most else [*ids[: most - 1], ids[-1]]
