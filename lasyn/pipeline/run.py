"""The steps in their order, bound to one model."""

from collections.abc import Sequence
from functools import partial

from lasyn.controls.editor import Editor
from lasyn.controls.reader import Reader
from lasyn.models.interface import Model, Reading, Source
from lasyn.models.recorder import EncoderCache
from lasyn.options import SearchOptions, Templates
from lasyn.pipeline.adopt import adopt
from lasyn.pipeline.align import align
from lasyn.pipeline.check import check
from lasyn.pipeline.draft import draft
from lasyn.pipeline.frame import Frame
from lasyn.pipeline.ground import grounded
from lasyn.pipeline.guard import guarded
from lasyn.pipeline.insist import insist
from lasyn.pipeline.literacy import Literacy
from lasyn.pipeline.mask import Masker
from lasyn.pipeline.outside import Writes, doubt, written
from lasyn.pipeline.restore import restore
from lasyn.pipeline.retry import Retrier
from lasyn.pipeline.revise import read_unread, revise
from lasyn.pipeline.segment import Draft, Segment
from lasyn.pipeline.spell import Speller
from lasyn.pipeline.split import split
from lasyn.pipeline.vary import Varier, counted
from lasyn.search.drafters import drafter_for

WINDOW = 400  # segments whose encoder states are kept together for a second search


class Pipeline:
    def __init__(self, model: Model, writer: Writes | None = None) -> None:
        """`writer` writes the drafts in place of the model's own search."""
        self.writer = writer
        self.model, self.drafter = model, drafter_for(model)
        self.editor = Editor(model, partial(align, model))
        self.literacy = literacy = Literacy(model)
        self.masker = Masker(literacy, self.editor.glossary)
        self.speller = Speller(literacy, model.lexicon)
        self.retrier = Retrier(literacy, model.backbone.max_source, self.masker.stand_ins)
        self.varier = Varier(self.editor, self.drafter, literacy)

    def run(self, segments: Sequence[Segment]) -> list[Segment]:
        """The finished segments, in their order. Those of like length go together."""
        order = sorted(range(len(segments)), key=lambda at: -len(segments[at].text))
        results: dict[int, Segment] = {}
        for start in range(0, len(order), WINDOW):
            places = order[start : start + WINDOW]
            results |= zip(places, self._window([segments[at] for at in places]), strict=True)
        return [results[at] for at in range(len(segments))]

    def _window(self, segments: list[Segment]) -> list[Segment]:
        model, limits = self.model, self.model.backbone
        again = any(each.options.careful or each.options.variants for each in segments)
        cache: EncoderCache | None = {} if again else None
        segments = [
            split(each, model.vocabulary, limits.max_source, model.source_lang)
            for each in map(self.masker.mask, segments)
        ]
        search = partial(self._search, cache=cache)
        segments = self.retrier.retry(draft(segments, search), search, self._insist)
        segments = doubt(segments, Reader(model, cache)) if self.writer else segments
        edit = partial(guarded, revise=partial(self.revise, cache=cache))
        segments = self.varier.vary(segments, Reader(model, cache), edit)
        return list(map(counted, self._finish(segments)))

    def revise(self, segments: Sequence[Segment], cache: EncoderCache | None) -> list[Segment]:
        reader = Reader(self.model, cache)
        return read_unread(revise(segments, self.editor, reader), reader)

    def run_given(self, segments: Sequence[Segment], read: bool) -> list[Segment]:
        """As `run`, for segments with a `given` translation. Drafts stay unread unless `read`."""
        model, results = self.model, []
        for start in range(0, len(segments), WINDOW):
            reader = Reader(model)
            window = [adopt(self.masker.mask(x), model) for x in segments[start : start + WINDOW]]
            window = guarded(window, partial(revise, editor=self.editor, reader=reader))
            results += self._finish(read_unread(window, reader) if read else window)
        return results

    def _finish(self, segments: list[Segment]) -> list[Segment]:
        model = self.model
        segments = [check(each, model.specials.unk, model.backbone.max_target) for each in segments]
        return restore(segments, partial(align, model))

    def write(self, reading: Reading) -> Draft:
        return Draft(self.model.vocabulary.decode(reading.pieces), reading)

    def _search(
        self,
        texts: list[str],
        sources: list[Source],
        options: SearchOptions,
        templates: list[Templates] | None,
        cache: EncoderCache | None,
    ) -> list[list[Draft]]:
        if self.writer:
            return written(texts, self.writer, self.speller.spell_text)
        search = partial(self._drafts, options=options, templates=templates, cache=cache)
        if options.raw or options.patterned or templates is not None or not self.model.improvises:
            return search(texts, sources)
        return grounded(texts, sources, search, Reader(self.model), self.literacy)

    def _drafts(
        self,
        texts: list[str],
        sources: list[Source],
        options: SearchOptions,
        templates: list[Templates] | None,
        cache: EncoderCache | None,
    ) -> list[list[Draft]]:
        found = self.drafter.search(sources, options, templates, cache)
        drafts = [list(map(self.write, each)) for each in found]
        if options.raw:
            return drafts
        return list(map(partial(self.speller.spell, merge=templates is None), drafts, texts))

    def _insist(self, rows: list[tuple[Frame, Source, SearchOptions]]) -> list[list[Draft]]:
        drafts = (list(map(self.write, each)) for each in insist(self.model, rows))
        return list(map(self.speller.spell, drafts, (frame.plain for frame, _, _ in rows)))
