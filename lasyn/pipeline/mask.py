"""Giving a segment its frames, so that the model and the controls see only plain sentences."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from lasyn.controls.glossary import Glossary
from lasyn.errors import InputError
from lasyn.options import SearchOptions
from lasyn.pipeline.literacy import Literacy
from lasyn.pipeline.protect import lay_out, lay_out_draft
from lasyn.pipeline.rephrase import without_capitals
from lasyn.pipeline.segment import Segment
from lasyn.pipeline.stand_ins import StandIns
from lasyn.supervision import check_in


class Masker:
    def __init__(
        self, literacy: Literacy, glossary: Callable[[SearchOptions], Glossary | None]
    ) -> None:
        self.literacy, self.glossary = literacy, glossary

    def mask(self, segment: Segment) -> Segment:
        """With `frames`, `gaps` and the plain `sentences`, or with an error."""
        check_in()
        if segment.error or segment.options.raw:
            return segment
        try:
            return self._source(segment) if segment.given is None else self._draft(segment)
        except InputError as error:
            return segment.failed(str(error))

    def stand_ins(self, segment: Segment, attempt: int = 0) -> StandIns:
        options, glossary = segment.options, self.glossary(segment.options)
        texts = segment.text, segment.given, options.prefix, *options.require, *options.ban
        words = set(re.findall(r"\w+", " ".join(filter(None, texts)).lower()))

        @cache
        def taken(word: str) -> bool:
            last = word.lower().rpartition(".")[2]  # a date's year
            found = last in words or last + "s" in words
            return found or bool(glossary and glossary.find(word))

        language = self.literacy.source if segment.given is None else self.literacy.target
        dates = not (options.patterned or segment.has_template)
        return StandIns(taken, self.literacy.reads, language.is_plural, attempt, dates)

    def _source(self, segment: Segment) -> Segment:
        source = self.literacy.source
        frames, gaps = lay_out(segment.line, segment.options, segment.whole, self.literacy)
        if len(frames) > 1 and segment.has_template:
            raise InputError("a template speaks for one sentence, but the line has several parts")
        frames = [without_capitals(each, source) for each in frames]
        if any(each.slots for each in frames):
            frames = list(map(self.stand_ins(segment).fill, frames))
        sentences = tuple(each.plain for each in frames)
        # A line that has nothing to translate is its own translation.
        outputs = ((),) if not frames and "".join(gaps).strip() else ()
        return replace(
            segment, frames=(*frames,), gaps=(*gaps,), sentences=sentences, outputs=outputs
        )

    def _draft(self, segment: Segment) -> Segment:
        """The source only informs the controls, so a fault in its markup fails nothing."""
        options, fill = segment.options, self.stand_ins(segment).fill
        if layout := lay_out_draft(segment.given or "", options, self.literacy.target.code):
            frames = tuple(map(fill, layout.frames))
            segment = replace(segment, frames=frames, gaps=(*layout.gaps,))
        try:
            sources = lay_out(segment.line, options, False, self.literacy).frames
        except InputError:
            return segment
        return replace(segment, sentences=tuple(fill(each, again=True).plain for each in sources))
