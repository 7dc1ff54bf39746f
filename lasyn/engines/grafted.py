"""Grafted models as an `Engine`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from lasyn.backbones.batches import by_length, padded
from lasyn.backbones.linear import Precision
from lasyn.bases.registry import load_base
from lasyn.constraints.automaton import Automaton
from lasyn.constraints.language import Language
from lasyn.constraints.templates import template_automata
from lasyn.engines.interface import Source, Templates
from lasyn.errors import InputError
from lasyn.grafting.folder import StoredGraft
from lasyn.guided.editor import Editor, longest
from lasyn.guided.grafted import GraftedModel
from lasyn.guided.guides import TagGuide
from lasyn.guided.interface import Reading
from lasyn.guided.recorder import EncoderCache, Recorder
from lasyn.guided.request import Sentence
from lasyn.guided.search import Job, guided_search
from lasyn.guided.variants import constructions, pick_variants
from lasyn.results import Tag
from lasyn.search.beam import run_beam
from lasyn.search.options import PATTERN_BEAM, SearchOptions
from lasyn.search.softmax import SoftmaxProposer
from lasyn.text.tagset import TagSet

# These bases are a hundred times the size of our own models, and so are their caches.
MAX_BEAM, MAX_VARIANTS = 64, 12
BUDGET = 6000  # hypotheses times source pieces in one batch
POOL_PER_VARIANT = 2.4


def open_grafted(
    folder: Path,
    device: torch.device,
    precision: Precision,
    place: Path | None,
    language: Language | None,
) -> "GraftedEngine":
    """`place` is where the base now lies, if the user says so."""
    stored = StoredGraft.open(folder)
    if place is None and stored.base.revision is None:
        place = folder / stored.base.name
    base, tagset = load_base(stored.base, place, precision, device), TagSet(tuple(stored.tags))
    model = GraftedModel(
        base.model, base.vocabulary, stored.head, tagset, stored.joiners, stored.lexicon
    )
    if language is None:
        own = stored.language_file
        language = Language.read(own) if own else Language.shipped(stored.target_lang)
    return GraftedEngine(model, stored, language)


class GraftedEngine:
    """Unsteered, it runs the base's own beam search and tags the result."""

    def __init__(self, model: GraftedModel, stored: StoredGraft, language: Language) -> None:
        self.model, self.usage, self.defaults = model, stored.tags, stored.base.search
        self.editor = Editor(model, language, (stored.source_lang, stored.target_lang))

    def check(self, options: SearchOptions, templates: Sequence[Templates] = ()) -> None:
        if options.latent_score != "marginal":
            raise InputError("a grafted model searches by its base's marginal, not by the joint")
        if options.beam > MAX_BEAM or (options.variants or 0) > MAX_VARIANTS:
            raise InputError(
                f"a grafted model takes --beam and --nbest up to {MAX_BEAM}, "
                f"and --variants up to {MAX_VARIANTS}"
            )
        if options.patterned:
            self.editor.pattern(options.tag_pattern, options.forbid_tags)
        for each in templates:
            template_automata(each, self.model.tagset)

    def search(
        self,
        texts: list[str],
        sources: list[Source],
        options: SearchOptions,
        templates: list[Templates] | None,
        cache: EncoderCache | None,
    ) -> list[list[Reading]]:
        if templates is not None:
            return self._follow(sources, options, templates)
        if options.variants:
            return self._variants(texts, sources, options, {} if cache is None else cache)
        return self._best(sources, options, cache)

    def for_editing(self, sources: list[Source], readings: list[Reading]) -> list[Reading]:
        return readings

    def with_posteriors(self, source: Source, readings: list[Reading]) -> list[Reading]:
        return readings

    def score(self, source: Source, target: list[int], options: SearchOptions) -> Reading:
        self.check(options)
        (found,) = self.model.read(padded([source], self.model), [target], [0], None)
        return found.normalised(options.lenpen, self.model.specials)

    def tags(self) -> list[Tag]:
        return [
            Tag(name, each["meaning"], each["share"], each["words"].split())
            for name, each in self.usage.items()
        ]

    def _best(
        self, sources: list[Source], options: SearchOptions, cache: EncoderCache | None
    ) -> list[list[Reading]]:
        if options.patterned:
            pattern = self.editor.pattern(options.tag_pattern, options.forbid_tags)
            return self._matching(sources, [pattern] * len(sources), options, cache)
        model, results = self.model, [list[Reading]() for _ in sources]
        budget = BUDGET * (20 if model.device.type == "cuda" else 1) // options.beam
        for batch in by_length(dict(enumerate(map(len, sources))), budget):
            source, recorder = (
                padded([sources[at] for at in batch], model),
                Recorder(model.frozen, cache),
            )
            lists = run_beam([recorder], SoftmaxProposer(model.frozen, options), source, options)
            found = [(row, each) for row, own in enumerate(lists) for each in own]
            pieces, rows = [each.pieces for _, each in found], [row for row, _ in found]
            readings = model.read(source, pieces, rows, recorder) if found else []
            for (row, each), reading in zip(found, readings, strict=True):
                results[batch[row]].append(
                    replace(reading, step_scores=each.step_scores, score=each.score)
                )
        return results

    def _matching(
        self,
        sources: list[Source],
        automata: list[Automaton],
        options: SearchOptions,
        cache: EncoderCache | None = None,
    ) -> list[list[Reading]]:
        """Translations whose tags the automata accept, with the likeliest such tags."""
        model, weight = self.model, 1 + options.tag_fidelity
        jobs = [
            Job(
                ids,
                [TagGuide(each, weight)],
                longest(model, ids, options),
                options.nbest,
                (),
                options.lenpen,
            )
            for ids, each in zip(sources, automata, strict=True)
        ]
        lists = guided_search(model, jobs, max(options.beam, PATTERN_BEAM), cache)
        return [
            [
                replace(each, tags=tags)
                for each in found
                if each.log_posteriors is not None
                and (tags := automaton.best_tags(each.log_posteriors))
            ]
            for automaton, found in zip(automata, lists, strict=True)
        ]

    def _follow(
        self, sources: list[Source], options: SearchOptions, templates: list[Templates]
    ) -> list[list[Reading]]:
        chains = [template_automata(each, self.model.tagset) for each in templates]
        owners = [ids for ids, own in zip(sources, chains, strict=True) for _ in own]
        followed = iter(self._matching(owners, [each for own in chains for each in own], options))
        left = [ids for ids, own in zip(sources, chains, strict=True) if not own]
        free = iter(self._best(left, options, None))
        groups = [[next(followed) for _ in own] or [next(free)] for own in chains]
        # A gap would shift the other templates' outputs, so the whole line counts as failed.
        return [[each for found in own for each in found] if all(own) else [] for own in groups]

    def _variants(
        self, texts: list[str], sources: list[Source], options: SearchOptions, cache: EncoderCache
    ) -> list[list[Reading]]:
        count, single = options.variants or 1, replace(options, variants=None)
        size = max(options.beam, round(POOL_PER_VARIANT * count))
        pools = self._best(sources, replace(single, beam=size, nbest=size), cache)
        built: list[list[Reading]] = [[] for _ in sources]
        if not options.patterned:
            free = [found[0] for found in self._best(sources, single, cache)]
            pools = [[first, *pool] for first, pool in zip(free, pools, strict=True)]
            built = constructions(
                self.editor, list(map(Sentence, texts, sources, free)), single, cache
            )
        return [
            pick_variants(text, pool, others, count, options.diversity)
            for text, pool, others in zip(texts, pools, built, strict=True)
        ]
