"""Applying named controls and terms to a segment's drafts."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from lasyn.controls.editor import Outcome
from lasyn.controls.request import Sentence
from lasyn.models.interface import Reading
from lasyn.options import SearchOptions
from lasyn.pipeline.segment import Draft, Output, Segment

Edit = Callable[[list[tuple[list[Sentence], SearchOptions]]], list[Outcome]]


def revise(
    segments: Sequence[Segment], edit: Edit, write: Callable[[Reading], Draft]
) -> list[Segment]:
    """Each output is edited, and the first one decides the status."""
    counts = [len(each.outputs) * each.options.careful for each in segments]
    requests = [
        (list(map(Sentence, each.sentences, each.sources, (d.reading for d in out))), each.options)
        for each, count in zip(segments, counts, strict=True)
        for out in each.outputs[:count]
    ]
    outcomes = iter(edit(requests))
    return [
        _revised(each, list(islice(outcomes, count)), write) if count else each
        for each, count in zip(segments, counts, strict=True)
    ]


def _revised(
    segment: Segment, outcomes: list[Outcome], write: Callable[[Reading], Draft]
) -> Segment:
    status, _, warning = outcomes[0]
    if warning:
        return replace(segment, status=status).warned(warning)
    unique: dict[tuple[str, ...], Output] = {}
    for output, (_, changed, _) in zip(segment.outputs, outcomes, strict=True):
        if changed:
            new = tuple(write(x) if x else old for old, x in zip(output, changed, strict=True))
            unique.setdefault(tuple(word for each in new for word in each.reading.words), new)
    free = segment.outputs[0] if status == "met" else None
    return replace(segment, status=status, free=free, outputs=tuple(unique.values()))
