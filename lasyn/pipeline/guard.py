"""Keeping the controls away from protected text, while users still name it in their phrases."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from lasyn.pipeline.frame import prose_words
from lasyn.pipeline.revise import UNMET, unmet_warnings, worst_status
from lasyn.pipeline.segment import Segment
from lasyn.pipeline.stand_ins import fault
from lasyn.results import Outcome
from lasyn.text.coded import CODE
from lasyn.text.lines import clean
from lasyn.text.placeholders import FORMATS, find


def guarded(
    segments: Sequence[Segment], revise: Callable[[Sequence[Segment]], list[Segment]]
) -> list[Segment]:
    """`revise`, with stand-ins in the phrases. A change that harms a stand-in is taken back."""
    guards = [Guard(x) if x.options.careful and not x.options.raw else None for x in segments]
    hidden = [guard.hidden if guard else x for guard, x in zip(guards, segments, strict=True)]
    return [g.finish(x) if g else x for g, x in zip(guards, revise(hidden), strict=True)]


class Guard:
    def __init__(self, segment: Segment) -> None:
        self.segment, options = segment, segment.options
        self.stand_ins: dict[str, str] = {}  # by protected text
        for frame in reversed(segment.frames):
            self.stand_ins |= zip(frame.protected, (x.text for x in frame.stand_ins), strict=True)
        self.labels: dict[str, str] = {}  # the editor's, and the user's
        self.settled: list[Outcome] = []  # phrases that the editor need not see
        require, ban = (tuple(self._phrases(x, getattr(options, x))) for x in ("require", "ban"))
        prefix = next(self._phrases("prefix", [options.prefix or ""]), None)
        if self.labels or self.settled:
            options = replace(options, require=require, ban=ban, prefix=prefix)
        self.hidden = replace(segment, options=options)

    def _phrases(self, kind: str, phrases: Sequence[str]) -> Iterator[str]:
        for phrase in filter(None, map(clean, phrases)):
            masked, label = _swapped(phrase, self.stand_ins), f"{kind}={phrase}"
            if self.segment.outputs and (verdict := self._verdict(kind, masked)):
                self.settled.append(Outcome(0, label, *verdict, ""))
                continue
            if masked != phrase:
                self.labels[f"{kind}={masked}"] = label
            yield masked

    def _verdict(self, kind: str, phrase: str) -> tuple[str, str | None] | None:
        """The status and reason of a phrase that no change of words could bring or take away."""
        segment = self.segment
        tags = (
            written
            for frame in segment.frames
            for code, written in zip(frame.text, frame.written, strict=False)
            if CODE.match(code)
        )
        is_prose = prose_words(phrase) and find(phrase) != [(0, len(phrase))]
        kept = [*segment.gaps[:1]] if kind == "prefix" else [*segment.gaps, *tags]
        pattern = r"\A\s*" * (kind == "prefix") + rf"(?<!\S){re.escape(phrase)}(?!\S)"
        if not is_prose and any(re.search(pattern, each) for each in kept):
            return ("failed", "it is protected") if kind == "ban" else ("already", None)
        if kind != "ban" and (placeholder := FORMATS.search(phrase)):
            return "failed", f"the line has no placeholder {placeholder[0]}"
        if kind != "ban" and not segment.outputs[0]:
            return "failed", "the line has no words to change"
        return None

    def finish(self, segment: Segment) -> Segment:
        """The editor's result, in the user's own terms."""
        segment = replace(segment, options=self.segment.options)
        if not (segment.outputs and (self.stand_ins or self.settled or segment.copied)):
            return segment
        first, outcomes = list(segment.outputs[0]), []
        harms = {}
        for at, (frame, old) in enumerate(zip(segment.frames, segment.free or (), strict=False)):
            if first[at].text != old.text and (harm := fault(frame, first[at].text)):
                first[at], harms[at] = old, f"the new wording {harm}"
        protected = {stand_in: text for text, stand_in in self.stand_ins.items()}
        for each in segment.outcomes:
            reason = each.reason and _swapped(each.reason, protected)
            if each.sentence in harms and each.status == "met":
                each, reason = replace(each, status="failed"), harms[each.sentence]
            elif each.sentence in segment.copied and not reason:
                each, reason = replace(each, status="failed"), "the sentence is untranslated"
            label = self.labels.get(each.control, each.control)
            outcomes.append(replace(each, control=label, reason=reason))
        outcomes += (replace(x, text=first[0].text if first else "") for x in self.settled)
        warnings = [x for x in segment.warnings if not x.startswith(UNMET)]
        warnings += unmet_warnings(outcomes, len(first))
        return replace(
            segment,
            outputs=((*first,), *segment.outputs[1:]),
            free=None if (*first,) == segment.free else segment.free,
            status=worst_status(outcomes),
            outcomes=(*outcomes,),
            warnings=(*warnings,),
        )


def _swapped(text: str, table: dict[str, str]) -> str:
    """With each key that stands as a word of its own replaced by its value."""
    keys = [each for each in sorted(table, key=len, reverse=True) if each in text]
    pattern = "|".join(rf"(?<!\w){re.escape(each)}(?!\w)" for each in keys)
    return re.sub(pattern, lambda match: table[match[0]], text) if keys else text
