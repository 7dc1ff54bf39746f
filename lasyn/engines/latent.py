"""Our own models, which are trained with the latent, as an `Engine`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import torch

from lasyn.backbones.batches import by_length, padded
from lasyn.backbones.network import Network
from lasyn.backbones.transformer import lasyn_network
from lasyn.constraints.language import Language
from lasyn.constraints.named import named_controls
from lasyn.constraints.templates import parse_templates
from lasyn.engines.interface import Source, Templates
from lasyn.guided.editor import Editor
from lasyn.guided.interface import Reading
from lasyn.guided.latent import LatentModel
from lasyn.guided.recorder import EncoderCache
from lasyn.results import Tag
from lasyn.search.options import Finished, SearchOptions
from lasyn.search.rescoring import rescore
from lasyn.search.steering import Steering
from lasyn.search.words import word_spans
from lasyn.storage.model_folder import StoredModel
from lasyn.text.subwords import SPACE
from lasyn.text.vocabulary import Vocabulary

BATCH_PIECES = 3000


def latent_editor(
    network: Network,
    vocabulary: Vocabulary,
    languages: Sequence[str | None],
    language: Language | None = None,
) -> Editor:
    """The editor of one of our own models. `language` replaces the package's definitions."""
    if language is None and languages[1] is None:  # an older folder, whose tags must tell
        fitting = (x for x in Language.all_shipped() if any(named_controls(x, network.tagset)))
        language = next(fitting, None)
    language = language or Language.shipped(languages[1])
    return Editor(LatentModel(network, vocabulary, language.joiners), language, languages)


class LatentEngine:
    """Runs the exact search over pieces and tags."""

    def __init__(
        self, stored: StoredModel, device: torch.device, language: Language | None
    ) -> None:
        weights = {
            name: weight.to(device, torch.float32 if weight.is_floating_point() else None)
            for name, weight in stored.weights.items()
        }
        self.network = network = lasyn_network(weights, stored.config)
        languages = stored.source_lang, stored.target_lang
        self.editor = latent_editor(network, stored.subwords, languages, language)
        self.model, self.usage, self.meanings = (
            self.editor.model,
            stored.usage,
            stored.config.meanings,
        )
        self.defaults: dict[str, Any] = {}
        self._word = lru_cache(1 << 14)(stored.subwords.decode)
        self._steering = lru_cache(64)(
            lambda options: Steering([network], options, stored.subwords.decode)
        )

    def check(self, options: SearchOptions, templates: Sequence[Templates] = ()) -> None:
        self._steering(options)
        for each in templates:
            parse_templates(each, self.network.tagset)

    def search(
        self,
        texts: list[str],
        sources: list[Source],
        options: SearchOptions,
        templates: list[Templates] | None,
        cache: EncoderCache | None,
    ) -> list[list[Reading]]:
        steering, results = self._steering(options), dict[int, list[Finished]]()
        for rows in by_length(dict(enumerate(map(len, sources))), BATCH_PIECES):
            source = padded([sources[row] for row in rows], self.model)
            if templates is None:
                lists = steering.search(source)
            else:
                given = [parse_templates(templates[row], steering.tagset) for row in rows]
                lists = steering.follow(source, given)
            results |= dict(zip(rows, lists, strict=True))
        return [list(map(self._reading, results[row])) for row in range(len(sources))]

    def for_editing(self, sources: list[Source], readings: list[Reading]) -> list[Reading]:
        results: dict[int, Reading] = {}
        for rows in by_length(dict(enumerate(map(len, sources))), BATCH_PIECES):
            source = padded([sources[row] for row in rows], self.model)
            pieces = [readings[row].pieces for row in rows]
            found = self.model.read(source, pieces, list(range(len(rows))), None)
            results |= dict(zip(rows, found, strict=True))
        return [results[row] for row in range(len(sources))]

    def with_posteriors(self, source: Source, readings: list[Reading]) -> list[Reading]:
        sides = [source] * len(readings), [each.pieces for each in readings]
        sources, targets = (padded(side, self.model) for side in sides)
        found, shares = rescore([self.network], sources, targets, SearchOptions())
        return [
            replace(
                each,
                step_scores=marginal.step_scores,
                log_posteriors=table[[span.start for span in each.spans]]
                .double()
                .log()
                .cpu()
                .numpy(),
            )
            for each, marginal, table in zip(readings, found, shares, strict=True)
        ]

    def score(self, source: Source, target: list[int], options: SearchOptions) -> Reading:
        sources, targets = (padded([side], self.model) for side in (source, target))
        return self._reading(rescore([self.network], sources, targets, options)[0][0])

    def tags(self) -> list[Tag]:
        tags = []
        for name in self.network.tagset.word_tags:
            usage = self.usage.get(name, {"share": 0.0, "pieces": []})
            common = dict.fromkeys(filter(None, (piece.strip(SPACE) for piece in usage["pieces"])))
            tags.append(Tag(name, self.meanings.get(name, ""), usage["share"], list(common)))
        return tags

    def _reading(self, found: Finished) -> Reading:
        spans = word_spans(self.network, found.pieces, found.tags)
        words = [self._word(tuple(found.pieces[span])) for span in spans]
        tags = [found.tags[span.start] for span in spans]
        return Reading(found.pieces, spans, words, tags, found.step_scores, found.score)
