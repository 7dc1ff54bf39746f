"""The entry to the latent search, for both fairseq's commands and our own."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from lasyn.errors import InputError
from lasyn.models.backbone import Finished
from lasyn.models.batches import room
from lasyn.models.latent.network import Network
from lasyn.options import MAX_BEAM, SearchOptions
from lasyn.search.automata.automaton import Automaton
from lasyn.search.automata.moves import Constraint
from lasyn.search.automata.pattern import wanted_pattern
from lasyn.search.automata.phrases import Progress
from lasyn.search.pieces.beam import beam_search
from lasyn.search.pieces.pool import Pool, Spell
from lasyn.search.pieces.pruning import Pruning
from lasyn.search.pieces.strategies import PhraseSelector

# Variants come from one wide beam, and from a narrow one for each of the first few.
BEAM_PER_VARIANT = 4
AVOIDING_BEAM, MOST_AVOIDED = 5, 9
SURPLUS = 4  # constructions for each variant, since most drop or add a word and are screened out


class Steering:
    """Runs the latent search of a model or an ensemble under one set of options."""

    def __init__(
        self, networks: Sequence[Network], options: SearchOptions, spell: Spell = tuple
    ) -> None:
        """`spell` gives the text of pieces, so that no two variants read alike."""
        self.networks, self.options, self.variants = networks, options, options.variants
        self.tagset, self.spell = networks[0].tagset, spell
        if any(network.tagset != self.tagset for network in networks):
            raise InputError("the models of an ensemble must have the same tag set and variant")
        self.pattern = None
        if options.patterned:
            self.pattern = wanted_pattern(options.tag_pattern, options.forbid_tags, self.tagset)

    def search(
        self, source: Tensor, prefix: Tensor | None = None, prune: bool = False
    ) -> list[list[Finished]]:
        """Free, or under the pattern; as an n-best list, or as variants.

        Without `prune`, a free search keeps the very hypotheses that fairseq's would.
        """
        if self.variants:
            return [each.pick(self.variants) for each in self.pools(source, prefix)]
        pruning = Pruning.of(self.options) if prune and not self.pattern else None
        return self._run(source, self.options, self._control(len(source)), prefix, pruning=pruning)

    def _control(self, sentences: int) -> Constraint | None:
        return Constraint([self.pattern] * sentences) if self.pattern else None

    def pools(self, source: Tensor, prefix: Tensor | None = None) -> list[Pool]:
        """What each sentence's variants are picked from."""
        count = self.variants or 1
        pools = [Pool(self.networks[0], self.options.diversity, self.spell) for _ in source]

        def fill(rows: list[int], beam: int, avoid: Sequence[list[list[int]]] = ()) -> None:
            options = replace(self.options, beam=beam, nbest=beam, variants=None)
            start, control = None if prefix is None else prefix[rows], self._control(len(rows))
            lists = self._run(source[rows], options, control, start, avoid=avoid)
            for row, found in zip(rows, lists, strict=True):
                pools[row].add(found)

        beam = max(self.options.beam, BEAM_PER_VARIANT * count)
        fill(list(range(len(source))), beam)
        rows = [row for row, pool in enumerate(pools) if len(pool.found) > 1]
        # One beam's outputs differ in few places, so search again away from the variants so far.
        for size in range(1, min(count, MOST_AVOIDED + 1) if self.options.diversity else 0):
            picked = {row: [each.pieces for each in pools[row].pick(size)] for row in rows}
            picked = {row: each for row, each in picked.items() if len(each) == size}
            fill(list(picked), AVOIDING_BEAM, list(picked.values()))
        # Sentences that still have too few get wider beams, unless a pattern seems to fix the tags.
        rows = [row for row in rows if pools[row].constructions > 1 or not self.pattern]
        for wider, enough in ((3 * beam, SURPLUS * count), (9 * beam, SURPLUS * count // 2)):
            if wider <= MAX_BEAM:
                fill([row for row in rows if pools[row].constructions < enough], wider)
        return pools

    def follow(
        self, source: Tensor, templates: Sequence[list[list[int]]], prefix: Tensor | None = None
    ) -> list[list[Finished]]:
        """The best translations under each of a sentence's templates, in their order."""
        if self.pattern or self.variants:
            raise InputError("--tag-templates excludes --tag-pattern, --forbid-tags and --variants")
        size, pad = len(self.tagset), self.networks[0].backbone.specials.pad
        blank = ((source != pad).sum(1) == 1).tolist()
        owners = [row for row, each in enumerate(templates) if not blank[row] for _ in each]
        chains = [
            Automaton.chain(tags, size)
            for row, each in enumerate(templates)
            if not blank[row]
            for tags in each
        ]
        free = [row for row, each in enumerate(templates) if blank[row] or not each]
        results: list[list[Finished]] = [[] for _ in templates]
        missed = set()
        for rows, control in ((owners, Constraint(chains, given=True)), (free, None)):
            start = None if prefix is None else prefix[rows]
            lists = self._run(source[rows], self.options, control, start)
            for row, found in zip(rows, lists, strict=True):
                results[row] += found
                missed |= set() if found else {row}
        # A gap would shift the other templates' outputs, so the whole line counts as failed.
        return [[] if row in missed else found for row, found in enumerate(results)]

    def include(
        self, source: Tensor, phrases: Sequence[Sequence[Sequence[int]]], ordered: bool
    ) -> list[list[Finished]]:
        """The best translations that hold each of their sentence's phrases, given as pieces."""
        starts = [Progress.start(each, ordered) for each in phrases]
        return self._run(source, self.options, None, None, starts)

    def gold(
        self, source: Tensor, tags: Sequence[list[int]], prefix: Tensor | None = None
    ) -> list[list[Finished]]:
        """The oracle: one given tag for each piece of the reference."""
        chains = [Automaton.chain(each, len(self.tagset)) for each in tags]
        longest = max(self.options.max_len_b, *map(len, tags))
        options = replace(self.options, min_len=0, max_len_b=longest)
        return self._run(source, options, Constraint(chains, given=True, by_piece=True), prefix)

    @torch.no_grad()
    def _run(
        self,
        source: Tensor,
        options: SearchOptions,
        control: Constraint | None,
        prefix: Tensor | None,
        phrases: Sequence[Progress] = (),
        avoid: Sequence[list[list[int]]] = (),
        pruning: Pruning | None = None,
    ) -> list[list[Finished]]:
        width = max(each.width for each in self.networks)
        size = max(1, room(options.beam, source.device, width) // source.size(1))
        size = -(-len(source) // max(1, -(-len(source) // size))) or 1  # parts of equal size
        found, pad = [], self.networks[0].backbone.specials.pad
        for start in range(0, len(source), size):
            part = slice(start, start + size)
            found += beam_search(
                self.networks,
                source[part],
                options,
                control and control._replace(automata=control.automata[part]),
                None if prefix is None else prefix[part],
                PhraseSelector(options, phrases[part], pad) if phrases else None,
                avoid[part],
                pruning,
            )
        return found
