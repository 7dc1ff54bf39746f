"""Drafts of our own models, by the exact search over pieces and tags."""

from collections.abc import Sequence
from functools import lru_cache

from lasyn.models.batches import in_batches
from lasyn.models.interface import Reading, Source
from lasyn.models.latent.model import LatentModel
from lasyn.models.recorder import EncoderCache
from lasyn.options import SearchOptions, Templates
from lasyn.search.automata.templates import parse_templates
from lasyn.search.pieces.steering import Steering


class ExactDrafter:
    variant_margin = 7.0

    def __init__(self, model: LatentModel) -> None:
        self.model = model
        self._steering = lru_cache(64)(
            lambda options: Steering([model.network], options, model.vocabulary.decode)
        )

    def check(self, options: SearchOptions, templates: Sequence[Templates] = ()) -> None:
        self._steering(options)
        for each in templates:
            parse_templates(each, self.model.tagset)

    def search(
        self,
        sources: list[Source],
        options: SearchOptions,
        templates: list[Templates] | None = None,
        cache: EncoderCache | None = None,
    ) -> list[list[Reading]]:
        steering, results = self._steering(options), [list[Reading]() for _ in sources]
        for rows, source in in_batches(sources, options.beam, self.model, self.model.width):
            if options.variants:
                lists = [each.found for each in steering.pools(source)]
            elif templates is None:
                lists = steering.search(source, prune=True)
            else:
                given = [parse_templates(templates[row], steering.tagset) for row in rows]
                lists = steering.follow(source, given)
            for row, found in zip(rows, lists, strict=True):
                results[row] = list(map(self.model.reading, found))
        return results
