"""Applying named controls and terms to a segment's drafts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from lasyn.controls.editor import Editor
from lasyn.controls.reader import Reader, Sentence
from lasyn.models.interface import Reading
from lasyn.options import label_flag
from lasyn.pipeline.segment import Draft, Output, Segment
from lasyn.results import Outcome

STATUSES = ("already", "met", "failed")  # a line has the last that any of its outcomes has

UNMET = "could not meet "


def revise(segments: Sequence[Segment], editor: Editor, reader: Reader) -> list[Segment]:
    """Each output is edited, and the first one decides the status. A new draft is unread."""
    lines = [(x, output) for x in segments if x.options.careful for output in x.outputs]
    _remember([pair for line in lines for pair in _sentences(*line)], reader)
    requests = [([each for each, _ in _sentences(x, output)], x.options) for x, output in lines]
    edited = iter(editor.edit(requests, reader))
    return [
        _revised(x, list(islice(edited, len(x.outputs)))) if x.options.careful and x.outputs else x
        for x in segments
    ]


def read_unread(segments: Sequence[Segment], reader: Reader) -> list[Segment]:
    """With a reading for each draft that the model can read."""
    unread = [
        sentence
        for each in segments
        for output in (*each.outputs, *filter(None, [each.free]))
        for sentence, draft in _sentences(each, output)
        if not draft.reading and reader.fits(draft.text)
    ]
    reader.read_edited([edit for each in segments for edit in _edits(each, reader)])
    reader.read(unread, scored=True)

    def read(segment: Segment, output: Output) -> Iterator[Draft]:
        for sentence, draft in _sentences(segment, output):
            if not draft.reading and reader.fits(draft.text):
                found = reader.spelled(draft.text, reader.read([sentence], scored=True)[0])
                draft = Draft(
                    draft.text, found.normalised(segment.options.lenpen, reader.model.specials)
                )
            yield draft

    return [
        replace(
            each,
            outputs=tuple(tuple(read(each, output)) for output in each.outputs),
            free=each.free and tuple(read(each, each.free)),
        )
        for each in segments
    ]


def _edits(segment: Segment, reader: Reader) -> Iterator[tuple[Sentence, Reading]]:
    """The first output's unread sentences, each with the reading of its free translation."""
    if segment.free:
        pairs = zip(_sentences(segment, segment.outputs[0]), segment.free, strict=True)
        for (sentence, draft), free in pairs:
            if free.reading and not draft.reading and reader.fits(draft.text):
                yield sentence, free.reading


def _sentences(segment: Segment, output: Output) -> list[tuple[Sentence, Draft]]:
    rows = zip(segment.sentences, segment.sources, output, strict=True)
    return [(Sentence(text, source, draft.text), draft) for text, source, draft in rows]


def _remember(pairs: list[tuple[Sentence, Draft]], reader: Reader) -> None:
    """Keep the search's own readings, where they are what the reader would find."""
    read = [
        (x, y.reading) for x, y in pairs if y.reading and y.reading.pieces == reader.pieces(y.text)
    ]
    readings = reader.model.for_editing([x.source for x, _ in read], [each for _, each in read])
    for (sentence, _), reading in zip(read, readings, strict=True):
        reader.remember(sentence, reading)


def worst_status(outcomes: Sequence[Outcome]) -> str:
    return max((each.status for each in outcomes), key=STATUSES.index, default="already")


def unmet_warnings(outcomes: Sequence[Outcome], sentences: int) -> list[str]:
    """One for each failed control. It names the sentence where the line has several."""
    warnings = []
    for each in outcomes:
        if each.status == "failed":
            place = f" in sentence {each.sentence + 1}" * (sentences > 1)
            warnings.append(f"{UNMET}{label_flag(each.control)}{place}: {each.reason}")
    return warnings


def _revised(segment: Segment, edited: list[tuple[list[str], list[Outcome]]]) -> Segment:
    outcomes, unique = edited[0][1], dict[tuple[str, ...], Output]()
    failed = [each for each in outcomes if each.status == "failed"]
    for output, (texts, own) in zip(segment.outputs, edited, strict=True):
        # The line's status must be true of every output.
        if {(x.sentence, x.control) for x in own if x.reason} <= {
            (x.sentence, x.control) for x in failed
        }:
            new = (x if x.text == y else Draft(y, None) for x, y in zip(output, texts, strict=True))
            unique.setdefault(tuple(texts), tuple(new))
    for warning in unmet_warnings(outcomes, len(segment.sentences)):
        segment = segment.warned(warning)
    if len(unique) < len(edited) and not segment.options.variants:
        segment = segment.warned(f"the controls leave {len(unique)} of {len(edited)} translations")
    first = segment.outputs[0]
    return replace(
        segment,
        status=worst_status(outcomes),
        free=first if edited[0][0] != [each.text for each in first] else None,
        outputs=tuple(unique.values()),
        outcomes=tuple(outcomes),
    )
