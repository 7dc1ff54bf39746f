"""Putting protected text, tags and capitals back into a segment's finished drafts."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from lasyn.controls.reader import locate
from lasyn.errors import InputError
from lasyn.pipeline.align import Alignment, by_position
from lasyn.pipeline.frame import CAPITALS, Frame
from lasyn.pipeline.patch import Patch
from lasyn.pipeline.place import Insert, Placement
from lasyn.pipeline.segment import Draft, Output, Segment
from lasyn.pipeline.stand_ins import fault, occurrences
from lasyn.supervision import check_in
from lasyn.text.coded import CLOSE, CODE, CUT, MARK, OPEN
from lasyn.text.markup import MARKUPS
from lasyn.text.placeholders import unnumbered
from lasyn.text.plurals import SELECTOR

Pair = tuple[str, str]  # a sentence and its translation, as the model knows them
Align = Callable[[Sequence[Pair]], list[Alignment]]
# Where the best places for the tags break the line, the next way is tried.
WAYS = ("aligned", "at spaces", "in order")


def restore(segments: Sequence[Segment], align: Align) -> list[Segment]:
    """With each draft as the user gets it. One batch aligns all sentences that have tags."""
    pairs = {
        (frame.plain, draft.text): None
        for each in segments
        if each.given is None and any(frame.tagged for frame in each.frames)
        for output in (*each.outputs, *filter(None, [each.free]))
        for frame, draft in zip(each.frames, output, strict=True)
        if frame.tagged
    }
    alignments = dict(zip(pairs, align(list(pairs)) if pairs else (), strict=True))
    return [_restored(each, alignments) if _needs(each) else each for each in segments]


def _needs(segment: Segment) -> bool:
    return bool(segment.outputs) and any(x.written or x.capitals for x in segment.frames)


def _restored(segment: Segment, alignments: dict[Pair, Alignment]) -> Segment:
    check_in()
    restorer = Restorer(segment, alignments)
    try:
        outputs = [restorer.output(segment.outputs[0])]
    except InputError as error:
        return segment.failed(str(error))
    for each in segment.outputs[1:]:
        try:
            outputs.append(restorer.output(each))
        except InputError as error:
            if segment.templates:  # each output answers a template, so none may be missing
                return segment.failed(str(error))
    try:
        free = segment.free and restorer.output(segment.free)
    except InputError:
        free = None
    outcomes = tuple(
        replace(each, text=outputs[0][each.sentence].text) for each in segment.outcomes
    )
    segment = replace(segment, outputs=tuple(outputs), free=free, outcomes=outcomes)
    return segment.warned(*(f"no word was found for {each:.60}" for each in restorer.emptied))


class Restorer:
    """Writes one segment's outputs. Raises `InputError` for one that cannot come back whole."""

    def __init__(self, segment: Segment, alignments: dict[Pair, Alignment]) -> None:
        self.segment, self.alignments, self.given = segment, alignments, segment.given is not None
        self.line = segment.line if segment.given is None else segment.given
        self.markup, self.icu = MARKUPS[segment.options.markup], SELECTOR.search(self.line)
        self.emptied: list[str] = []

    def output(self, output: Output) -> Output:
        pairs = list(zip(self.segment.frames, output, strict=True))
        for frame, draft in pairs:
            if not (self.given and draft.text == frame.plain) and (
                wrong := fault(frame, draft.text)
            ):
                raise InputError(f"the translation {wrong}")
        for way in WAYS:
            found = [self._sentence(frame, draft.text, way) for frame, draft in pairs]
            texts = [text for text, _ in found if text is not None]
            if len(texts) == len(pairs) and self._same_markup(texts):
                self.emptied += (tag for _, tags in found for tag in tags if tag != CAPITALS)
                rows = zip(pairs, texts, strict=True)
                return tuple(_with_words(frame, draft, text) for (frame, draft), text in rows)
        raise InputError("its tags and placeholders cannot be put back in a valid order")

    def _sentence(self, frame: Frame, text: str, way: str) -> tuple[str | None, list[str]]:
        """With the start tags of elements that got no word. None if the order is not valid."""
        if self.given and text == frame.plain:
            return "".join(frame.written), []
        rows = zip(frame.slots, occurrences(frame, text), strict=True)
        slots = [Insert(*span, frame.written[at], at) for at, spans in rows for span in spans]
        patch = Patch(frame, text) if self.given else None
        tags, emptied = patch.tags() if patch and way == WAYS[0] else None, list[str]()
        if tags is None and frame.tagged:
            if way == WAYS[2]:
                alignment = by_position(frame.plain, text)
            else:
                alignment = patch.alignment() if patch else self.alignments[frame.plain, text]
            placed = Placement(frame, text, _anchored(alignment, frame, slots), way != WAYS[0])
            tags, emptied = placed.inserts, placed.emptied
        inserts = list(_in_order(tags or [], [*slots, *(patch.kept() if patch else ())]))
        order = [each.origin for each in inserts if each.origin >= 0 and unnumbered(each.text)]
        return self._write(frame, text, inserts) if order == sorted(order) else None, emptied

    def _write(self, frame: Frame, text: str, inserts: list[Insert]) -> str:
        """The prose is escaped with a code in each insert's place, so that it has its context."""
        parts, done, capitals = list[str](), 0, frame.capitals
        for each in (*inserts, Insert(len(text), len(text), "")):
            prose = CODE.sub("", text[done : each.start])
            parts += prose.upper() if capitals else prose, MARK
            capitals ^= each.text == CAPITALS
            done = max(done, each.end)
        coded = self.markup.escape("".join(parts)[:-1])
        if self.icu:  # there an apostrophe would quote the brace after it
            coded = coded.replace(f"'{MARK}", f"’{MARK}")
        # HTML may have a bare <, which could open a tag in its new place.
        special = {CAPITALS: "", "<": "<" if self.given else self.markup.escape("<")}
        texts = (special.get(each.text, each.text) for each in inserts)
        return re.sub(MARK, lambda _: next(texts), coded)

    def _same_markup(self, texts: list[str]) -> bool:
        """Markdown's marks depend on their neighbours, so the line is read again."""
        if self.segment.options.markup != "markdown":
            return True
        rows = zip(self.segment.gaps, (*texts, ""), strict=True)
        line = "".join(gap + text for gap, text in rows)
        return self._marks(line) == self._marks(self.line)

    def _marks(self, line: str) -> list[str]:
        coded = self.markup.read(line)
        rows = zip(coded.text, coded.places, strict=True)
        return sorted(
            code + line[start:end] * (code in OPEN + CLOSE)
            for code, (start, end) in rows
            if CODE.match(code) and code != CUT
        )


def _anchored(alignment: Alignment, frame: Frame, slots: list[Insert]) -> Alignment:
    """A stand-in's source is known for certain."""
    weights = alignment.weights.copy()
    for each in slots:
        offset = frame.offsets[each.origin]
        rows = [start < each.end and each.start < end for start, end in alignment.target]
        weights[rows] = [start <= offset < end for start, end in alignment.source]
    return alignment._replace(weights=weights)


def _in_order(tags: list[Insert], others: list[Insert]) -> Iterator[Insert]:
    """Tags keep their order, and go before what else starts at their place."""
    done = 0
    for each in sorted([*tags, *others], key=lambda each: each.start):
        # A character that a slot or a mark has replaced is not written again.
        if each.start >= done or each.start == each.end or each.origin >= 0:
            yield each
            done = max(done, each.end)


def _with_words(frame: Frame, draft: Draft, text: str) -> Draft:
    """Its words show the protected text and the capitals too. Protected text is one word."""
    if not (reading := draft.reading):
        return Draft(text, None)
    shouted = set(re.findall(r"\w+", text)) if CAPITALS in frame.written else set()
    places, letters = locate(reading.words, draft.text), list(draft.text)
    for at in places:
        if frame.capitals or draft.text[at].upper() in shouted:
            letters[at] = map(str.upper, letters[at])
    for protected, spans in zip(frame.protected, occurrences(frame, draft.text), strict=True):
        for start, end in spans:
            letters[start:end] = [protected, *[""] * (end - start - 1)]
    words = ["".join(letters[at]) for at in places]
    kept = [at for at, word in enumerate(words) if word or not draft.text[places[at]]]
    return Draft(text, replace(reading, words=words).of_words(kept))
