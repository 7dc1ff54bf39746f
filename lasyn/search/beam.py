"""Batched beam search. S sentences are still live, with W hypotheses each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.backbones.caches import survivors
from lasyn.backbones.interface import Backbone
from lasyn.backbones.network import Network
from lasyn.search.candidates import Candidates, Proposer
from lasyn.search.lattice import Lattice
from lasyn.search.moves import Control, Moves
from lasyn.search.options import Finished, SearchOptions
from lasyn.search.selection import merge, number_equal, repeats, share_by_distance
from lasyn.search.softmax import SoftmaxProposer


class Beam(NamedTuple):
    """The hypotheses that are still open."""

    total: Tensor  # (S, W) summed step scores; -inf marks an empty place
    row: Tensor  # (S, W) the row of the last step that each extends
    piece: Tensor  # (S, W)
    state: Tensor  # (S, W) in the automaton
    prefix_id: Tensor  # (S, W) equal for hypotheses with equal pieces
    history: Tensor  # (S, W, t) the pieces, kept only to block repeats


class Step(NamedTuple):
    """All of a step's candidates, (S, W, M) each. The last of the M is the end marker."""

    total: Tensor
    state: Tensor
    prefix_id: Tensor


def length_limits(
    backbones: Sequence[Backbone], source: Tensor, options: SearchOptions
) -> tuple[Tensor, Tensor]:
    """The fewest and the most pieces before the end marker: (S,) each. A blank stays blank."""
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
    control: Control | None = None,
    prefix: Tensor | None = None,  # (S, length), padded on the right
) -> list[list[Finished]]:
    """Each sentence's n best, best first; none if nothing fits the control and the limits."""
    backbones = [network.backbone for network in networks]
    return run_beam(backbones, Proposer(networks, options, control), source, options, prefix)


def run_beam(
    backbones: Sequence[Backbone],
    propose: Proposer | SoftmaxProposer,
    source: Tensor,
    options: SearchOptions,
    prefix: Tensor | None = None,
) -> list[list[Finished]]:
    """`beam_search`, with the candidates of any output layer."""
    moves, control, like = propose.moves, propose.control, propose.like
    specials = backbones[0].specials
    steppers = [each.start(each.encode(source), options.beam) for each in backbones]
    lattice = Lattice(len(source), options.beam, options.lenpen, specials, like)
    least, most = length_limits(backbones, source, options)
    live = torch.arange(len(source), device=source.device)
    zero = torch.zeros_like(live)[:, None]
    start = zero if moves is None else moves.start[:, None]
    first, history = zero + specials.start, zero[..., None][..., :0]
    beam = Beam(zero.to(like), live[:, None], first, start, zero, history)

    for step in range(int(most.max()) + 1):
        shape = beam.total.shape
        forced = forced_pieces(prefix, step, live)
        found = propose(
            [stepper(beam.piece, beam.row.flatten()) for stepper in steppers],
            beam.state.flatten(),
            None if forced is None else forced.repeat_interleave(shape[1]),
            repeats(beam.history.flatten(0, 1), options.no_repeat_ngram_size, propose.size),
        )
        found = Candidates(*(each.unflatten(0, shape) for each in found))
        total = beam.total[..., None] + found.score
        may_end = step >= least[live]
        if forced is not None:
            may_end = torch.where(forced == specials.pad, may_end, forced == specials.eos)
            may_end |= step >= most[live]
        total[~may_end, :, -1] = -math.inf
        room = most[live] - step - 1  # pieces that may follow this one
        if moves is None or control is None:
            ahead, chosen = _choose_freely(total, room, options.beam)
        else:
            ahead = _follow(moves, beam, found, total, room, options)
            chosen = _choose_steered(
                moves, control, beam, found, ahead, propose.stops, options.beam
            )
        lattice.finish(live, ahead.total[..., -1], found.tag[..., -1])

        total, piece, tag, state, prefix_id = (
            each[..., :-1].flatten(1).gather(1, chosen)
            for each in (ahead.total, found.piece, found.tag, *ahead[1:])
        )
        parent = chosen // (found.score.size(2) - 1)
        best = total.amax(1)
        promise = lattice.normalised(best)
        lattice.extend(live, parent, piece, tag, total)
        row = parent + shape[1] * torch.arange(shape[0], device=live.device)[:, None]
        history = beam.history.flatten(0, 1)[row]
        if options.no_repeat_ngram_size:
            history = torch.cat([history, piece[..., None]], -1)
        beam = Beam(total, row, piece, state, prefix_id, history)

        done = lattice.scores[live, -1] > -math.inf
        if options.no_early_stop:
            done &= promise <= lattice.scores[live, -1]
        if control:
            # Poor hypotheses can satisfy a control early, so go on while an open one has a higher
            # total than the finished ones. Totals, not normalised scores: those reward padding.
            done &= best < lattice.totals[live, options.nbest - 1]
        going = survivors(~done & (best > -math.inf))
        if not len(going):
            break
        if len(going) < len(live):
            live, beam = live[going], Beam(*(each[going] for each in beam))
            for stepper in steppers:
                stepper.keep_sentences(going)
    return lattice.read(options.nbest)


def _choose_freely(total: Tensor, room: Tensor, size: int) -> tuple[Step, Tensor]:
    """As in fairseq, a hypothesis ends only if ending is among the `size` best candidates."""
    total[room < 0, :, :-1] = -math.inf
    ends, others = total[..., -1], total[..., :-1].flatten(1)
    cut = total.flatten(1).topk(min(size, total[0].numel())).values[:, -1:]
    ends.masked_fill_(ends < cut, -math.inf)
    unused = torch.zeros_like(total, dtype=torch.long)
    return Step(total, unused, unused), others.topk(min(size, others.size(1))).indices


def _follow(
    moves: Moves, beam: Beam, found: Candidates, total: Tensor, room: Tensor, options: SearchOptions
) -> Step:
    """Drop candidates that cannot be accepted in time; merge those of equal pieces and state."""
    targets = moves.next[beam.state].clamp_min(0)  # (S, W, G)
    state = F.pad(targets.repeat_interleave((total.size(2) - 1) // targets.size(2), 2), (0, 1))
    late = moves.distance[state] > room[:, None, None]
    late[..., -1] = moves.distance[beam.state] > 0
    total = total.masked_fill(late, -math.inf).flatten(1)
    parent_id = beam.prefix_id[..., None].expand_as(state).flatten(1)
    prefix_id = number_equal(parent_id, found.piece.flatten(1))
    same = number_equal(prefix_id, state.flatten(1))
    total = merge(total, same, summed=options.latent_score != "joint")
    return Step(total.view_as(state), state, prefix_id.view_as(state))


def _choose_steered(
    moves: Moves,
    control: Control,
    beam: Beam,
    found: Candidates,
    step: Step,
    stops: Tensor,
    size: int,
) -> Tensor:
    total, state = step.total[..., :-1], step.state[..., :-1]
    size = min(size, total[0].numel())
    if control.given:
        return total.flatten(1).topk(size).indices
    # A hypothesis that goes on where the model would stop is adding words only to satisfy the
    # pattern, so it ranks last. The exception is a full stop that completes the pattern.
    distance = moves.distance[state]
    closes = torch.isin(found.tag[..., :-1], stops) & (distance == 0)
    tacked_on = (found.wants_end & (moves.distance[beam.state] > 0))[..., None] & ~closes
    return share_by_distance(total.flatten(1), distance.flatten(1), tacked_on.flatten(1), size)
