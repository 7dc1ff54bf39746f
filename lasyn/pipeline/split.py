"""Cutting a segment into sentences, and those into the model's pieces."""

from dataclasses import replace

from lasyn.pipeline.segment import Segment
from lasyn.text.sentences import split_sentences
from lasyn.text.vocabulary import Vocabulary


def split(segment: Segment, vocabulary: Vocabulary, limit: int, language: str | None) -> Segment:
    """With `sentences` and `sources`, or with an error if one has over `limit` pieces."""
    parts, raw = list(segment.sentences), segment.options.raw
    if raw:  # otherwise it was split as it was masked
        parts = [segment.text] if segment.whole else split_sentences(segment.text, language)
    encode, unknown = vocabulary.encode_source, vocabulary.specials.unk
    empty = len(encode(""))
    encoded = [(text, ids) for text in parts if len(ids := encode(text)) > empty or not raw]
    if segment.error or not encoded:
        return segment
    sentences, sources = zip(*encoded, strict=True)
    for text, ids in encoded:
        if len(ids) > limit:
            fitting = len(text) * limit // len(ids)
            size = f"a sentence of {len(text):,} characters is too long for the model"
            return replace(segment, error=f"{size}, which takes about {fitting:,}; split it")
    if any(unknown in ids for ids in sources):
        strange = [each for each in dict.fromkeys(segment.text) if unknown in encode(each)]
        shown = " ".join(strange[:20]) + " …" * (len(strange) > 20)
        segment = segment.warned(f"the model does not know {shown or 'a marker in the text'}")
    return replace(segment, sentences=sentences, sources=sources)
