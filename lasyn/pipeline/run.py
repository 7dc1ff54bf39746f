"""The steps in their order, bound to one model."""

from collections.abc import Sequence
from functools import partial

from lasyn.controls.editor import Editor
from lasyn.controls.reader import Reader
from lasyn.controls.variants import vary
from lasyn.models.interface import Model, Reading, Source
from lasyn.models.recorder import EncoderCache
from lasyn.options import SearchOptions, Templates
from lasyn.pipeline.adopt import adopt
from lasyn.pipeline.check import check
from lasyn.pipeline.draft import draft
from lasyn.pipeline.revise import read_unread, revise
from lasyn.pipeline.segment import Draft, Segment
from lasyn.pipeline.split import split
from lasyn.search.drafters import drafter_for

WINDOW = 400  # segments whose encoder states are kept together for a second search


class Pipeline:
    def __init__(self, model: Model) -> None:
        self.model, self.drafter, self.editor = model, drafter_for(model), Editor(model)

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
            split(x, model.vocabulary, limits.max_source, model.source_lang) for x in segments
        ]
        segments = draft(segments, partial(self._search, cache=cache))
        segments = self.revise(segments, cache)
        return [check(each, model.specials.unk, limits.max_target) for each in segments]

    def revise(self, segments: Sequence[Segment], cache: EncoderCache | None) -> list[Segment]:
        reader = Reader(self.model, cache)
        return read_unread(revise(segments, self.editor, reader), reader)

    def run_given(self, segments: Sequence[Segment], read: bool) -> list[Segment]:
        """As `run`, for segments with a `given` translation. Drafts stay unread unless `read`."""
        model, results = self.model, []
        for start in range(0, len(segments), WINDOW):
            reader = Reader(model)
            window = [adopt(each, model) for each in segments[start : start + WINDOW]]
            window = revise(window, self.editor, reader)
            results += read_unread(window, reader) if read else window
        return [check(each, model.specials.unk, model.backbone.max_target) for each in results]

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
        found = self.drafter.search(sources, options, templates, cache)
        if options.variants and not self.drafter.picks_variants:
            found = vary(self.editor, texts, sources, found, options, cache)
        return [list(map(self.write, each)) for each in found]
