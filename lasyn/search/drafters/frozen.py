"""Drafts of grafted models: the base's own beam search, or the guided one under a pattern."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from lasyn.errors import InputError
from lasyn.models.batches import in_batches
from lasyn.models.grafted.model import GraftedModel
from lasyn.models.grafted.output import BatchShortlist
from lasyn.models.grafted.traces import worth_tracing
from lasyn.models.interface import Reading, Source
from lasyn.models.recorder import EncoderCache, Recorder
from lasyn.options import PATTERN_BEAM, SearchOptions, Templates
from lasyn.search.automata.automaton import Automaton
from lasyn.search.automata.pattern import wanted_pattern
from lasyn.search.automata.templates import template_automata
from lasyn.search.pieces.beam import run_beam
from lasyn.search.pieces.pruning import Pruning
from lasyn.search.pieces.softmax import SoftmaxProposer
from lasyn.search.words.beam import Job, guided_search
from lasyn.search.words.guides import TagGuide

# These bases are a hundred times the size of our own models, and so are their caches.
MAX_BEAM, MAX_VARIANTS = 64, 12
POOL_PER_VARIANT = 2.4


class FrozenDrafter:
    variant_margin = 2.5

    def __init__(self, model: GraftedModel) -> None:
        self.model = model

    def check(self, options: SearchOptions, templates: Sequence[Templates] = ()) -> None:
        if options.latent_score != "marginal":
            raise InputError("a grafted model searches by its base's marginal, not by the joint")
        if options.beam > MAX_BEAM or (options.variants or 0) > MAX_VARIANTS:
            raise InputError(
                f"a grafted model takes --beam and --nbest up to {MAX_BEAM}, "
                f"and --variants up to {MAX_VARIANTS}"
            )
        if options.patterned:
            wanted_pattern(options.tag_pattern, options.forbid_tags, self.model.tagset)
        for each in templates:
            template_automata(each, self.model.tagset)

    def search(
        self,
        sources: list[Source],
        options: SearchOptions,
        templates: list[Templates] | None = None,
        cache: EncoderCache | None = None,
    ) -> list[list[Reading]]:
        if templates is not None:
            return self._follow(sources, options, templates)
        if not options.variants:
            return self._best(sources, options, cache)
        single = replace(options, variants=None)
        size = max(options.beam, round(POOL_PER_VARIANT * options.variants))
        pools = self._best(sources, replace(single, beam=size, nbest=size), cache)
        free = [[]] * len(pools) if options.patterned else self._best(sources, single, cache)
        return [first + pool for first, pool in zip(free, pools, strict=True)]

    def _best(
        self, sources: list[Source], options: SearchOptions, cache: EncoderCache | None
    ) -> list[list[Reading]]:
        if options.patterned:
            pattern = wanted_pattern(options.tag_pattern, options.forbid_tags, self.model.tagset)
            return self._matching(sources, [pattern] * len(sources), options, cache)
        model, results = self.model, [list[Reading]() for _ in sources]
        # A cache is given when the drafts are going to be edited.
        traced = cache is not None and options.nbest == 1 and worth_tracing(model.frozen, sources)
        for batch, source in in_batches(sources, options.beam, model):
            recorder = Recorder(model.frozen, cache)
            own_sources, shortlist = [sources[at] for at in batch], None
            if model.shortlist and not options.raw:
                shortlist = BatchShortlist(model.shortlist, own_sources)
            propose = SoftmaxProposer(model.frozen, options, shortlist)
            lists = run_beam([recorder], propose, source, options, pruning=Pruning.of(options))
            found = [(row, each) for row, own in enumerate(lists) for each in own]
            pieces, rows = [each.pieces for _, each in found], [row for row, _ in found]
            readings = model.read(source, pieces, rows, recorder) if found else []
            readings = [
                replace(reading, step_scores=each.step_scores, score=each.score)
                for (_, each), reading in zip(found, readings, strict=True)
            ]
            if traced and readings:
                readings = model.traced(own_sources, readings, rows, recorder, bool(shortlist))
            for row, reading in zip(rows, readings, strict=True):
                results[batch[row]].append(reading)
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
        longest = partial(options.longest, max_target=model.backbone.max_target)
        jobs = [
            Job(ids, [TagGuide(each, weight)], longest(ids), options.nbest, (), options.lenpen)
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
