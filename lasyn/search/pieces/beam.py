"""Batched beam search. S sentences are still live, with W hypotheses each."""

import math
from collections.abc import Sequence
from functools import partial
from typing import cast

import torch
from torch import Tensor

from lasyn.models.backbone import DROPPED, Backbone, Finished
from lasyn.models.caches import survivors
from lasyn.models.latent.network import Network
from lasyn.models.packing import Packing
from lasyn.options import SearchOptions
from lasyn.search.automata.moves import Constraint
from lasyn.search.pieces.candidates import Propose, Proposer, Rows, repeats
from lasyn.search.pieces.lattice import Lattice
from lasyn.search.pieces.pruning import Pruning, propose_packed
from lasyn.search.pieces.selection import Beam, Selector, SteeredSelector
from lasyn.search.pieces.softmax import SoftmaxProposer
from lasyn.search.pieces.strategies import GroupSelector, OverlapSelector, SiblingSelector
from lasyn.supervision import check_in


def length_limits(
    backbones: Sequence[Backbone], source: Tensor, options: SearchOptions
) -> tuple[Tensor, Tensor]:
    """The fewest and the most pieces before the end marker: (S,) each. A blank source gets 0."""
    lengths = (source != backbones[0].specials.pad).sum(1)
    positions = min(backbone.max_target for backbone in backbones)
    least = torch.full_like(lengths, options.min_len)
    most = (lengths * options.max_len_a + options.max_len_b).long()
    if options.match_source_len:
        least = most = lengths - 1
    most = most.clamp(max=positions - 1) * (lengths > 1)
    return torch.minimum(least, most), most


def forced_pieces(prefix: Tensor | None, step: int, live: Tensor) -> Tensor | None:
    return prefix[live, step] if prefix is not None and step < prefix.size(1) else None


def beam_search(
    networks: Sequence[Network],
    source: Tensor,  # (S, length) with end markers
    options: SearchOptions,
    control: Constraint | None = None,
    prefix: Tensor | None = None,  # (S, length), padded on the right
    select: Selector | None = None,
    avoid: Sequence[Sequence[Sequence[int]]] = (),  # each sentence's translations to differ from
    pruning: Pruning | None = None,
) -> list[list[Finished]]:
    """Each sentence's n-best list, best first; empty if nothing fits the control and the limits."""
    backbones, propose = [each.backbone for each in networks], Proposer(networks, options, control)
    if propose.moves is not None and control is not None:
        select = SteeredSelector(options, propose.moves, control.given, propose.stops)
    if avoid:
        select = OverlapSelector(select or Selector(options), avoid)
    return run_beam(backbones, propose, source, options, prefix, select, pruning)


def run_beam(
    backbones: Sequence[Backbone],
    propose: Proposer | SoftmaxProposer,
    source: Tensor,
    options: SearchOptions,
    prefix: Tensor | None = None,
    select: Selector | None = None,
    pruning: Pruning | None = None,
) -> list[list[Finished]]:
    """`beam_search`, with the candidates of any output layer."""
    select, specials = select or _selector(options), backbones[0].specials
    steppers = [each.start(each.encode(source), options.beam) for each in backbones]
    lattice = Lattice(len(source), options.beam, options.lenpen, specials, propose.like)
    least, most = length_limits(backbones, source, options)
    live = torch.arange(len(source), device=source.device)
    zero = torch.zeros_like(live)[:, None]
    first, history = zero + specials.start, zero[..., None][..., :0]
    beam = Beam(zero.to(propose.like), live[:, None], first, select.start(zero), zero, history)

    for step in range(int(most.max()) + 1):
        check_in()
        sentences, width = beam.total.shape
        forced = forced_pieces(prefix, step, live)
        parents, offer = beam.row, cast(Propose, propose)
        if pruning:
            real = beam.total > -math.inf
            parents = parents.where(real, DROPPED)
            offer = partial(propose_packed, propose, Packing(real))
        rows = Rows(
            [stepper(beam.piece, parents.flatten()) for stepper in steppers],
            beam.state.flatten(),
            live.repeat_interleave(width),
            None if forced is None else forced.repeat_interleave(width),
            repeats(beam.history.flatten(0, 1), options.no_repeat_ngram_size, propose.size),
        )
        found = select.candidates(offer, rows, beam)  # (S, W, M), the end marker last
        total = beam.total[..., None] + found.score
        may_end = step >= least[live]
        if forced is not None:
            may_end = torch.where(forced == specials.pad, may_end, forced == specials.eos)
            may_end |= step >= most[live]
        total[~may_end, :, -1] = -math.inf
        room = most[live] - step - 1  # pieces that may follow this one
        total[room < 0, :, :-1] = -math.inf
        choice = select.choose(live, beam, found, total, room)
        if pruning:
            pruning.cut_ends(choice.ends, choice.total, lattice.to_beat(live))
        lattice.finish(live, choice.ends, found.tag[..., -1])

        piece, tag = (choice.take(each) for each in (found.piece, found.tag))
        parent = choice.chosen // total.size(2)
        row = parent + width * torch.arange(sentences, device=live.device)[:, None]
        history = beam.history.flatten(0, 1)[row]
        if options.no_repeat_ngram_size:
            history = torch.cat([history, piece[..., None]], -1)
        if pruning:
            pruning.cut(choice.total, lattice.to_beat(live))
        best = choice.total.amax(1)
        best_if_ended = lattice.normalised(best)
        lattice.extend(live, parent, piece, tag, choice.total)
        beam = Beam(choice.total, row, piece, choice.state, choice.prefix_id, history)

        done = lattice.scores[live, -1] > -math.inf
        if options.no_early_stop:
            done &= best_if_ended <= lattice.scores[live, -1]
        if (constrained := select.constrained(live)) is not None:
            # Poor hypotheses can satisfy a control early, so go on while an open one has a higher
            # total than the finished ones. Length-normalised scores would reward filler words.
            done &= ~constrained | (best < lattice.totals[live, options.nbest - 1])
        going = survivors(~done & (best > -math.inf))
        if not len(going):
            break
        if len(going) < len(live):
            live, beam = live[going], Beam(*(each[going] for each in beam))
            for stepper in steppers:
                stepper.keep_sentences(going)
    return lattice.read(options.nbest)


def _selector(options: SearchOptions) -> Selector:
    if options.diverse_beam_groups > 0:
        return GroupSelector(options)
    return SiblingSelector(options) if options.diversity_rate > 0 else Selector(options)
