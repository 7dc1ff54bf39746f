"""Beam search in which guides judge whole words.

A hypothesis's total is log P(pieces) less its guides' costs. Tags are summed out inside the guides,
so no two hypotheses have the same pieces. The model runs on all R hypotheses of a batch at once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lasyn.models.batches import in_batches, padded
from lasyn.models.caches import survivors
from lasyn.models.interface import Model, Reading, Step
from lasyn.models.kernels.rows import top_k
from lasyn.models.recorder import EncoderCache, Recorder
from lasyn.search.words.guides import Guide, Offers
from lasyn.supervision import check_in

LIKELIEST = 20  # pieces that each hypothesis offers by probability alone
FAVOURED = 8  # more, from those that the guides favour


@dataclass
class Job:
    """One sentence's search."""

    source: list[int]
    guides: list[Guide]
    longest: int  # pieces before the end marker
    keep: int = 1  # how many translations to find
    prefix: Sequence[int] = ()  # whole words
    lenpen: float = 0.0
    margin: float = math.inf  # a hypothesis this far behind the best finished one is given up
    floor: float = -math.inf  # and so is one whose total is below this
    finished: list["Partial"] = field(default_factory=list)


class Partial(NamedTuple):
    """A translation so far. Its last word is open."""

    pieces: tuple[int, ...]
    step_scores: tuple[float, ...]
    total: float  # without the open word's cost
    states: tuple[Any, ...]  # the guides', before the open word
    word: str = ""
    tail: tuple[int, ...] = ()  # the open word's pieces
    tags: Any = None  # (Z,) the early estimate of its tag


class Offer(NamedTuple):
    """A hypothesis with one more piece."""

    rank: float
    distance: int
    row: int
    opens: bool
    hypothesis: Partial


def guided_search(
    model: Model, jobs: Sequence[Job], beam: int, cache: EncoderCache | None = None
) -> list[list[Reading]]:
    """Each job's translations, best first; none if its guides cannot be satisfied."""
    results: list[list[Reading]] = [[] for _ in jobs]
    for batch, source in in_batches([job.source for job in jobs], beam, model):
        own = [replace(jobs[at], finished=[]) for at in batch]
        recorder = Recorder(model.backbone, cache)
        _search(model, recorder, source, own, beam)
        found = [(row, each) for row, job in enumerate(own) for each in job.finished]
        if not found:
            continue
        pieces, rows = [list(each.pieces) for _, each in found], [row for row, _ in found]
        for (row, each), reading in zip(
            found, model.read(source, pieces, rows, recorder), strict=True
        ):
            score = _score(model, own[row], each)
            results[batch[row]].append(
                replace(reading, step_scores=list(each.step_scores), score=score)
            )
    return results


def _score(model: Model, job: Job, finished: Partial) -> float:
    return finished.total / (len(finished.pieces) + len(model.specials.lead)) ** job.lenpen


def _search(model: Model, recorder: Recorder, source: Tensor, jobs: list[Job], beam: int) -> None:
    """Fills each job's `finished`. Every beam is padded with None to the widest one's width."""
    stepper = recorder.start(recorder.encode(source), beam)
    beams: list[list[Partial | None]] = [
        [Partial((), (), 0.0, tuple(guide.start for guide in job.guides))] for job in jobs
    ]
    favoured = padded([[*{p for g in job.guides for p in g.pieces}, 0] for job in jobs], model)
    parents = torch.arange(len(jobs), device=source.device)
    states = before = stepper(torch.full_like(parents, model.specials.start)[:, None], parents)
    while True:
        width, flat = len(beams[0]), list(chain.from_iterable(beams))
        owners = [job for job in jobs for _ in range(width)]
        late = model.closing(before, states, [each.word if each else "" for each in flat])
        tags = [each and each.tags for each in flat] if late is None else late.cpu().numpy()
        closed = list(map(_close, owners, flat, tags))
        table = _propose(model, model.step(states), owners, flat, closed, favoured, beam)
        chosen = [
            _advance(model, job, range(at * width, (at + 1) * width), flat, closed, table, beam)
            for at, job in enumerate(jobs)
        ]
        going = survivors(torch.tensor(list(map(bool, chosen)), device=source.device))
        if not len(going):
            return
        if len(going) < len(jobs):
            stepper.keep_sentences(going)
            jobs, chosen = ([each[at] for at in going.tolist()] for each in (jobs, chosen))  # type: ignore[assignment]
            favoured = favoured[going]
        width = max(map(len, chosen))
        beams = [[o.hypothesis for o in each] + [None] * (width - len(each)) for each in chosen]
        offers = [o for each in chosen for o in each + each[:1] * (width - len(each))]
        columns = [(o.row, o.opens, o.hypothesis.pieces[-1]) for o in offers]
        parents, opens, tokens = source.new_tensor(columns).T.contiguous()
        before = torch.where(opens[:, None].bool(), states[parents], before[parents])
        states = stepper(tokens.view(-1, width), parents)


def _close(job: Job, hypothesis: Partial | None, tags: Any) -> Partial | None:
    """The hypothesis if its open word ended here."""
    if hypothesis is None or not hypothesis.pieces:
        return hypothesis
    total, states = hypothesis.total, []
    for guide, state in zip(job.guides, hypothesis.states, strict=True):
        state, cost = guide.close(state, hypothesis.word, tags)
        total -= cost
        states.append(state)
    return hypothesis._replace(total=total, states=tuple(states), word="", tail=())


class Proposals(NamedTuple):
    """K candidate pieces for each of R hypotheses. Some are repeated."""

    pieces: list[list[int]]
    scores: list[list[float]]
    end_scores: list[float]
    tags: np.ndarray  # (R, K, Z)


def _propose(
    model: Model,
    step: Step,
    jobs: list[Job],  # for each row
    hypotheses: list[Partial | None],
    closed: list[Partial | None],
    favoured: Tensor,  # (sentences, pieces)
    beam: int,
) -> Proposals:
    log_probs, specials = step.log_probs, model.specials
    end_scores = log_probs[:, specials.eos].tolist()
    log_probs[:, [specials.eos, specials.pad, *specials.never]] = -math.inf
    forced, wanted = [], np.ones((len(jobs), len(model.tagset)), np.float32)
    for row, (job, each, after) in enumerate(zip(jobs, hypotheses, closed, strict=True)):
        forced.append([specials.pad])
        if each and after:
            forced[row] += job.prefix[len(each.pieces) : len(each.pieces) + 1]
            for guide, state, unclosed in zip(job.guides, after.states, each.states, strict=True):
                forced[row] += guide.proposals(state, unclosed, each.word, each.tail)
                if (tags := guide.wanted(state)) is not None and tags.any():
                    wanted[row] = tags
    pieces, size = padded(forced, model), log_probs.size(1)
    log_probs[:, specials.unk] = -math.inf
    favoured = favoured.repeat_interleave(len(jobs) // len(favoured), 0)
    columns = [top_k(log_probs, min(size, max(LIKELIEST, beam)))[1], pieces]
    columns.append(_likeliest(log_probs, favoured, FAVOURED))
    if not wanted.all():
        mass = step.tag_mass(torch.from_numpy(wanted).to(log_probs)).nan_to_num_(0, 0, 0)
        columns.append(top_k(mass.mul_(2).add_(log_probs), min(size, FAVOURED))[1])
    pieces = torch.cat(columns, 1)
    scores = log_probs.gather(1, pieces).tolist()
    return Proposals(pieces.tolist(), scores, end_scores, step.tags(pieces).cpu().numpy())


def _likeliest(log_probs: Tensor, pieces: Tensor, count: int) -> Tensor:
    """Up to `count` of each row's `pieces`."""
    return pieces.gather(1, log_probs.gather(1, pieces).topk(min(count, pieces.size(1))).indices)


def _advance(
    model: Model,
    job: Job,
    rows: range,
    hypotheses: list[Partial | None],
    closed: list[Partial | None],
    table: Proposals,
    beam: int,
) -> list[Offer]:
    """One sentence's next beam, which is empty when its search is over."""
    check_in()
    parents: list[Partial] = []
    found = []  # parent, row, column, opens
    for row in rows:
        each, after = hypotheses[row], closed[row]
        if not (each and after):
            continue
        length = len(each.pieces)
        if each.word and length >= len(job.prefix):
            _finish(model, job, after, table.end_scores[row])
        if length >= job.longest:
            continue
        parents += [each, after]
        for piece, column in {p: at for at, p in enumerate(table.pieces[row])}.items():
            opens = not length or model.boundaries.opens(each.pieces[-1], piece)
            # The prefix is written as it is given, and its last word may not grow.
            fits = piece == job.prefix[length] if length < len(job.prefix) else True
            if fits and (opens or length != len(job.prefix)):
                found.append((len(parents) - 2 + opens, row, column, opens))
    least = _least(job)
    totals = np.array([parents[at].total + table.scores[row][k] for at, row, k, _ in found])
    found = [each for each, total in zip(found, totals, strict=True) if total > least]
    if not found:
        return []
    totals = totals[totals > least]
    state, at_row, at_column, _ = map(list, zip(*found, strict=True))
    pieces = [table.pieces[row][column] for _, row, column, _ in found]
    spell = model.boundaries.piece
    words = [parents[at].word + spell(piece)[0] for at, piece in zip(state, pieces, strict=True)]
    tails = [(*parents[at].tail, piece) for at, piece in zip(state, pieces, strict=True)]
    tags = table.tags[at_row, at_column]
    if not model.tags_every_piece:
        for index, at in enumerate(state):
            tags[index] = parents[at].tags if parents[at].tail else tags[index]
    ranks, distances = totals.copy(), np.zeros(len(found), np.int64)
    for index, guide in enumerate(job.guides):
        offers = Offers([each.states[index] for each in parents], state, words, tails, tags)
        cost, distance = guide.estimate(offers)
        ranks -= cost
        distances += distance
    chosen = []
    for at in share_places(ranks, distances, beam, job.margin):
        parent, (_, row, column, opens) = parents[state[at]], found[at]
        grown = (*parent.pieces, pieces[at]), (*parent.step_scores, table.scores[row][column])
        each = Partial(*grown, totals[at], parent.states, words[at], tails[at], tags[at])
        chosen.append(Offer(ranks[at], distances[at], row, opens, each))
    return chosen if any(each.rank > least - 0.01 for each in chosen) else []


def _finish(model: Model, job: Job, closed: Partial, score: float) -> None:
    total = closed.total + score
    total -= sum(guide.end(state) for guide, state in zip(job.guides, closed.states, strict=True))
    if total > _least(job):
        pieces, scores = (*closed.pieces, model.specials.eos), (*closed.step_scores, score)
        job.finished.append(Partial(pieces, scores, float(total), ()))
        job.finished.sort(key=lambda each: -_score(model, job, each))
        del job.finished[job.keep :]


def _least(job: Job) -> float:
    """The total that is worth going on with. Totals only fall as hypotheses grow.

    Totals are compared, not scores for each piece, which would reward padding a pattern with words.
    """
    totals = [each.total for each in job.finished]
    last = min(totals) if len(totals) == job.keep else -math.inf
    return max(job.floor, last, max(totals, default=-math.inf) - job.margin)


def share_places(ranks: np.ndarray, distances: np.ndarray, beam: int, margin: float) -> list[int]:
    """The indices of the candidates that make the next beam.

    By rank alone, a beam would put off what is required. So candidates are grouped by distance
    from acceptance, and the groups take places in turn. A group that is no better than a nearer
    one is merged into it. A candidate over `margin` behind its group's best is dropped.
    """
    groups: list[list[int]] = []
    for distance in np.unique(distances):
        members = (distances == distance).nonzero()[0]
        members = members[np.argsort(-ranks[members])[:beam]].tolist()
        if groups and ranks[groups[-1][0]] >= ranks[members[0]]:
            groups[-1] = sorted(groups[-1] + members, key=lambda at: -ranks[at])
        else:
            groups.append(members)
    groups = [[at for at in each if ranks[at] > ranks[each[0]] - margin] for each in groups]
    # The last group has the best of all, which keeps its place even with more groups than places.
    turns = chain.from_iterable(zip_longest(groups[-1], *groups[:-1]))
    return [at for at in turns if at is not None][:beam]
