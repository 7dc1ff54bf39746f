"""Reading a finished segment for what its user must be told."""

from dataclasses import replace

from lasyn.pipeline.segment import Segment


def check(segment: Segment, unknown: int, max_target: int) -> Segment:
    """With its warnings and its final status. `unknown` is the id of the unknown piece."""
    for source, (_, best) in zip(segment.sources, *segment.outputs[:1] or [()], strict=False):
        if not best or segment.given is not None:
            continue
        if len(best.pieces) > segment.options.longest(source, max_target):
            segment = segment.warned(
                "the translation reached its length limit, and may be cut short"
            )
        if unknown in best.pieces:
            segment = segment.warned(
                "the translation lacks a character that the model cannot write"
            )
    if segment.options.careful and not segment.status:
        return replace(segment, status="failed" if segment.error else "already")
    return segment
