"""Ancestral sampling from P(y). Each piece is reported with its likeliest tag."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from lasyn.models.backbone import Finished
from lasyn.models.latent.network import Network
from lasyn.models.latent.scores import StepScores
from lasyn.options import Sampling, SearchOptions
from lasyn.search.pieces.beam import forced_pieces, length_limits
from lasyn.search.pieces.candidates import repeats
from lasyn.search.pieces.lattice import Lattice


def sample(
    networks: Sequence[Network],
    source: Tensor,
    options: SearchOptions,
    sampling: Sampling,
    prefix: Tensor | None = None,
) -> list[list[Finished]]:
    """`options.nbest` independent draws for each sentence, best first, with untempered scores."""
    draws, heads = options.nbest, [network.head for network in networks]
    source = source.repeat_interleave(draws, 0)
    prefix = None if prefix is None else prefix.repeat_interleave(draws, 0)
    least, most = length_limits([n.backbone for n in networks], source, options)
    steppers = [n.backbone.start(n.backbone.encode(source), 1) for n in networks]
    pad, eos, unk, first, never, _ = networks[0].backbone.specials
    lattice = Lattice(
        len(source), 1, options.lenpen, networks[0].backbone.specials, heads[0].output
    )
    live = rows = torch.arange(len(source), device=source.device)
    history = torch.full_like(live, first)[:, None]  # (R, t + 1)
    total = heads[0].output.new_zeros(len(source), 1)
    for step in range(int(most.max()) + 1):
        scores = StepScores(heads, [stepper(history[:, -1:], rows) for stepper in steppers])
        mass = scores.mass()[0].clamp_min_(torch.finfo(total.dtype).tiny)
        logits = mass.log_() / sampling.temperature
        logits[:, unk] -= options.unkpen
        logits[:, list(never)] = -math.inf
        logits[step < least[live], eos] = -math.inf
        banned = repeats(history[:, 1:], options.no_repeat_ngram_size, logits.size(1))
        piece = _draw(
            logits if banned is None else logits.masked_fill_(banned, -math.inf), sampling
        )
        forced = forced_pieces(prefix, step, live)
        if forced is not None:
            piece = torch.where(forced[:, None] == pad, piece, forced[:, None])
        piece[step >= most[live]] = eos
        joint = scores.log_joint(torch.arange(len(live), device=live.device), piece)
        best, tag = joint.max(-1)
        total = total + (best if options.latent_score == "joint" else joint.logsumexp(-1))
        lattice.finish(live, total.masked_fill(piece != eos, -math.inf), tag)
        lattice.extend(live, torch.zeros_like(piece), piece, tag, total)
        rows = (piece[:, 0] != eos).nonzero()[:, 0]
        if not len(rows):
            break
        live, total, history = live[rows], total[rows], torch.cat([history, piece], 1)[rows]
        for stepper in steppers:
            stepper.keep_sentences(rows)
    found = [each[0] for each in lattice.read(1)]
    return [
        sorted(found[start : start + draws], key=lambda each: -each.score)
        for start in range(0, len(found), draws)
    ]


def _draw(logits: Tensor, sampling: Sampling) -> Tensor:
    """(R, V) -> (R, 1). As in fairseq, top-p wins over top-k."""
    probabilities = logits.softmax(1)
    if sampling.topp > 0:
        ranked, order = probabilities.sort(descending=True)
        ranked.masked_fill_(ranked.cumsum(1) - ranked >= sampling.topp, 0)
    elif sampling.topk > 0:
        ranked, order = probabilities.topk(min(sampling.topk, logits.size(1)))
    else:
        return probabilities.multinomial(1)
    return order.gather(1, ranked.multinomial(1))
