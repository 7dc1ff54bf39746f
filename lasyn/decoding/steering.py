"""The controls, turned into searches. Both fairseq's commands and our own come through here."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from lasyn.data.subwords import PAD
from lasyn.decoding.automaton import Automaton
from lasyn.decoding.beam import beam_search
from lasyn.decoding.moves import Control
from lasyn.decoding.options import MAX_VARIANTS, Found, SearchOptions
from lasyn.decoding.pattern import compile_pattern
from lasyn.decoding.variants import POOL_PER_VARIANT, pick_variants
from lasyn.errors import InputError
from lasyn.model.network import Network

# Hypotheses times source pieces in one search, which bounds the caches whatever the beam.
BUDGET = 10_000


class Steering:
    def __init__(
        self,
        networks: Sequence[Network],
        options: SearchOptions,
        pattern: str | None = None,
        forbidden: Sequence[str] = (),
        variants: int | None = None,
    ) -> None:
        self.networks, self.options, self.variants = networks, options, variants
        self.tagset = networks[0].tagset
        if any(network.tagset != self.tagset for network in networks):
            raise InputError("the models of an ensemble must have the same tag set and variant")
        if variants is not None and not 1 <= variants <= MAX_VARIANTS:
            raise InputError(f"--variants must be between 1 and {MAX_VARIANTS}")
        if variants and options.nbest > 1:
            raise InputError("--variants and --nbest exclude each other")
        self.pattern = None
        if pattern is not None or forbidden:
            self.pattern = compile_pattern(
                "_*" if pattern is None else pattern, self.tagset, forbidden
            )

    def search(self, source: Tensor, prefix: Tensor | None = None) -> list[list[Found]]:
        """Free, or under the pattern; as an n-best list, or as variants."""
        control = Control([self.pattern] * len(source)) if self.pattern else None
        if not self.variants:
            return self._run(source, self.options, control, prefix)
        size = max(self.options.beam, POOL_PER_VARIANT * self.variants)
        pools = self._run(source, replace(self.options, beam=size, nbest=size), control, prefix)
        network, diversity = self.networks[0], self.options.diversity
        return [pick_variants(pool, self.variants, network, diversity) for pool in pools]

    def follow(
        self, source: Tensor, templates: Sequence[list[list[int]]], prefix: Tensor | None = None
    ) -> list[list[Found]]:
        """The best translations under each of a sentence's templates, in their order."""
        if self.pattern or self.variants:
            raise InputError("--tag-templates excludes --tag-pattern, --forbid-tags and --variants")
        size, blank = len(self.tagset), ((source != PAD).sum(1) == 1).tolist()
        owners = [row for row, each in enumerate(templates) if not blank[row] for _ in each]
        chains = [
            Automaton.chain(tags, size)
            for row, each in enumerate(templates)
            if not blank[row]
            for tags in each
        ]
        free = [row for row, each in enumerate(templates) if blank[row] or not each]
        results: list[list[Found]] = [[] for _ in templates]
        missed = set()
        for rows, control in ((owners, Control(chains, given=True)), (free, None)):
            start = None if prefix is None else prefix[rows]
            lists = self._run(source[rows], self.options, control, start)
            for row, found in zip(rows, lists, strict=True):
                results[row] += found
                missed |= set() if found else {row}
        # A gap would shift the other templates' outputs, so the whole line counts as failed.
        return [[] if row in missed else found for row, found in enumerate(results)]

    def gold(
        self, source: Tensor, tags: Sequence[list[int]], prefix: Tensor | None = None
    ) -> list[list[Found]]:
        """The oracle: one given tag for each piece of the reference."""
        chains = [Automaton.chain(each, len(self.tagset)) for each in tags]
        longest = max(self.options.max_len_b, *map(len, tags))
        options = replace(self.options, min_len=0, max_len_b=longest)
        return self._run(source, options, Control(chains, given=True, by_piece=True), prefix)

    @torch.no_grad()
    def _run(
        self, source: Tensor, options: SearchOptions, control: Control | None, prefix: Tensor | None
    ) -> list[list[Found]]:
        size = max(1, BUDGET * (25 if source.is_cuda else 1) // (options.beam * source.size(1)))
        size = -(-len(source) // max(1, -(-len(source) // size))) or 1  # parts of equal size
        found = []
        for start in range(0, len(source), size):
            part = slice(start, start + size)
            found += beam_search(
                self.networks,
                source[part],
                options,
                control and control._replace(automata=control.automata[part]),
                None if prefix is None else prefix[part],
            )
        return found
