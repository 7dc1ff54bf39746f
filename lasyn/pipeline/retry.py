"""Translating again each sentence that lost a stand-in or came back untranslated."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from lasyn.models.interface import Source
from lasyn.options import SearchOptions
from lasyn.pipeline.draft import Search, draft, drafts_of, joined
from lasyn.pipeline.frame import Frame, prose_words
from lasyn.pipeline.literacy import Literacy
from lasyn.pipeline.rephrase import drops_a_quote, rephrasings, unquoted, with_capital, without_stop
from lasyn.pipeline.segment import Draft, Segment, distinct
from lasyn.pipeline.stand_ins import NAMES, StandIns, fault
from lasyn.pipeline.untranslated import in_source_language, left_over

Insist = Callable[[list[tuple[Frame, Source, SearchOptions]]], list[list[Draft]]]
Flaws = tuple[bool, int, bool]  # a stand-in's fault, untranslated words, and a lost quotation mark
FLAWLESS = False, 0, False


@dataclass
class Case:
    """A flawed sentence, with its best attempt so far."""

    segment: Segment
    frame: Frame
    source: Source
    drafts: list[Draft]
    flaws: Flaws
    forced: bool = False


@dataclass(frozen=True)
class Retrier:
    literacy: Literacy
    limit: int  # of a source's pieces
    stand_ins: Callable[[Segment, int], StandIns]  # for a segment and an attempt

    def retry(self, segments: Sequence[Segment], search: Search, insist: Insist) -> list[Segment]:
        """A sentence that still lacks a stand-in fails its line, and a copied one is named."""
        cases = [dict(self._cases(each)) for each in segments]
        flat = [case for own in cases for case in own.values()]
        going = [(case, self._attempts(case)) for case in flat]
        while going:
            turn = [(case, rest, frame) for case, rest in going if (frame := next(rest, None))]
            self._try([(case, frame) for case, _, frame in turn], search)
            going = [(case, rest) for case, rest, _ in turn if case.flaws != FLAWLESS]
        lost = [each for each in flat if each.flaws[0] and not _is_patterned(each.segment)]
        rows = [(each.frame, each.source, each.segment.free_options) for each in lost]
        for case, found in zip(lost, insist(rows) if rows else (), strict=True):
            if whole := [each for each in found if not fault(case.frame, each.text)]:
                case.drafts, case.forced = whole[: len(case.drafts)], True
        return [self._settled(*each) for each in zip(segments, cases, strict=True)]

    def _cases(self, segment: Segment) -> Iterator[tuple[int, Case]]:
        for at, frame in enumerate(segment.frames if segment.outputs else ()):
            drafts = drafts_of(segment, at)
            if (flaws := self._flaws(segment, frame, drafts)) != FLAWLESS:
                yield at, Case(segment, frame, segment.sources[at], drafts, flaws)

    def _flaws(self, segment: Segment, frame: Frame, drafts: list[Draft]) -> Flaws:
        """Of the best draft. With templates each is an answer, so each must be whole."""
        text = drafts[0].text
        broken = any(fault(frame, x.text) for x in (drafts if segment.templates else drafts[:1]))
        # Even a copy of the source is better than an invention.
        invented = self._invented(frame, drafts[0])
        left = len(frame.text if invented else left_over(frame, text, self.literacy))
        return broken, left, drops_a_quote(frame, text)

    def _invented(self, frame: Frame, draft: Draft) -> bool:
        marked = bool(draft.reading and draft.reading.invented)
        return marked or in_source_language(frame.plain, draft.text, self.literacy)

    def _attempts(self, case: Case) -> Iterator[Frame]:
        """Other words would change the tags, so under a pattern only the stand-ins vary."""
        source, target, first = self.literacy.source, self.literacy.target, case.frame
        if not _is_patterned(case.segment):
            if case.flaws[2] and not case.flaws[1]:
                yield unquoted(first, target)
            elif case.flaws[1]:
                yield from rephrasings(first, source, target)
        for attempt in range(1, len(NAMES) if first.stand_ins else 0):
            if case.flaws[0] or attempt == 1:
                yield self.stand_ins(case.segment, attempt).fill(case.frame)

    def _try(self, attempts: list[tuple[Case, Frame]], search: Search) -> None:
        alone = []
        for case, frame in attempts:
            source = self.literacy.vocabulary.encode_source(frame.plain)
            sources = (source,) if len(source) <= self.limit else ()
            alone.append(
                replace(case.segment, sentences=(frame.plain,), sources=sources, outputs=())
            )
        for (case, frame), found in zip(attempts, draft(alone, search), strict=True):
            drafts = [with_capital(x) if frame.initial else x for (x,) in found.outputs]
            if drafts and (flaws := self._flaws(case.segment, frame, drafts)) < case.flaws:
                case.frame, case.drafts, case.flaws = frame, drafts, flaws
                case.source = found.sources[0]

    def _settled(self, segment: Segment, cases: dict[int, Case]) -> Segment:
        """With each sentence's best attempt, and with what is still wrong with it."""
        if not (segment.outputs and segment.frames):
            return segment
        frames, sources, found = list(segment.frames), list(segment.sources), []
        for at in range(len(frames)):
            drafts, place = drafts_of(segment, at), f" of sentence {at + 1}" * (len(frames) > 1)
            if case := cases.get(at):
                frames[at], sources[at], drafts = case.frame, case.source, case.drafts
            faults = [fault(frames[at], each.text) for each in drafts]
            if all(faults) or (segment.templates and any(faults)):
                return segment.failed(f"the translation{place} {next(filter(None, faults))}")
            drafts = [each for each, wrong in zip(drafts, faults, strict=True) if not wrong]
            found.append(drafts if _is_patterned(segment) else self._tidied(frames[at], drafts))
            if case and case.forced:
                shown = ", ".join(dict.fromkeys(case.frame.protected))[:80]
                segment = segment.warned(f"{shown} had to be forced into the translation{place}")
            if case and self._invented(case.frame, drafts[0]):
                segment = segment.warned(f"the translation{place} seems to be invented")
                segment = replace(segment, copied=(*segment.copied, at))
            elif case and (words := left_over(case.frame, drafts[0].text, self.literacy)):
                shown = " ".join(words[:12]) + " …" * (len(words) > 12)
                segment = segment.warned(f"the translation{place} leaves {shown!r} untranslated")
                if 2 * len(words) > len(prose_words(case.frame.text)):
                    segment = replace(segment, copied=(*segment.copied, at))
        sentences = tuple(each.plain for each in frames)
        segment = replace(segment, frames=(*frames,), sentences=sentences, sources=(*sources,))
        return joined(segment, found)

    def _tidied(self, frame: Frame, drafts: list[Draft]) -> list[Draft]:
        """Without alternatives that are untranslated, and without a full stop of the model's."""
        others = (each for each in drafts[1:] if not left_over(frame, each.text, self.literacy))
        drafts, code = [drafts[0], *others], self.literacy.target.code
        return distinct(drafts, [without_stop(each, frame, code) for each in drafts])


def _is_patterned(segment: Segment) -> bool:
    return bool(segment.templates) or (segment.options.patterned and not segment.options.careful)
