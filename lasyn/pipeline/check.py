"""Reading a finished segment for what its user must be told."""

import re
from dataclasses import replace

from lasyn.models.interface import Reading
from lasyn.pipeline.segment import Segment


def check(segment: Segment, unknown: int, max_target: int) -> Segment:
    """With its warnings and its final status. `unknown` is the id of the unknown piece."""
    # The free translation counts too, since a control's edit hides how the search ended.
    outputs = (*segment.outputs[:1], segment.free or ())
    pairs = [pair for own in outputs for pair in zip(segment.sources, own, strict=False)]
    for source, (_, best) in pairs:
        if not best or segment.given is not None:
            continue
        if len(best.pieces) > segment.options.longest(source, max_target):
            segment = segment.warned(
                "the translation reached its length limit, and may be cut short"
            )
        if _lacks_a_character(best, unknown):
            segment = segment.warned(
                "the translation lacks a character that the model cannot write"
            )
    if segment.options.careful and not segment.status:
        return replace(segment, status="failed" if segment.error else "already")
    return segment


def _lacks_a_character(reading: Reading, unknown: int) -> bool:
    """A word with the unknown piece is whole if letters have taken that piece's place."""
    pairs = zip(reading.spans, reading.words, strict=True)
    return any(unknown in reading.pieces[at] and re.search(r"[^\w'’-]", x) for at, x in pairs)
