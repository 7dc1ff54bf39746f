"""Choosing the next beam from each sentence's candidates. Tensors are (S, candidates)."""

import math

import torch
from torch import Tensor


def number_equal(*columns: Tensor) -> Tensor:
    """Give the same small number to candidates of a sentence that agree in every column."""
    key = torch.arange(len(columns[0]), device=columns[0].device)[:, None]
    for column in columns:
        key = key * (column.max() + 1) + column
    return key.unique(return_inverse=True)[1]


def merge(score: Tensor, same: Tensor, summed: bool) -> Tensor:
    """Leave one candidate of each number in `same`: the best, with its score or their sum."""
    flat, same = score.flatten(), same.flatten()
    best = torch.full_like(flat, -math.inf).scatter_reduce_(0, same, flat, "amax")[same]
    places = torch.arange(len(flat), device=flat.device)
    winners = torch.where(flat == best, places, len(flat))
    first = torch.full_like(places, len(flat)).scatter_reduce_(0, same, winners, "amin")[same]
    if summed:
        shares = (flat - best).exp_().nan_to_num_(0.0)
        best = best + torch.zeros_like(flat).index_add_(0, same, shares)[same].log_()
    return best.masked_fill_(places != first, -math.inf).view_as(score)


def share_by_distance(score: Tensor, distance: Tensor, last: Tensor, beam: int) -> Tensor:
    """Indices of a beam that takes turns among the distances from acceptance.

    Chosen by score alone, a beam puts off the required tags and tacks them on at the end.
    Candidates marked `last` only get places that nothing else wants.
    """
    size = score.size(1)
    score, by_score = score.sort(dim=1, descending=True, stable=True)
    span = int(distance.max()) + 1
    own = (2 * distance + last).gather(1, by_score)
    best = score.new_full((len(score), 2 * span), -math.inf).scatter_reduce_(1, own, score, "amax")
    # Candidates are grouped by distance. A group whose best score is below that of a nearer group
    # is merged into it: with its own places, a bad hypothesis could stay in one endless word.
    joined = best.cummax(1).indices.gather(1, own)
    behind = ((own | joined) % 2).masked_fill_(score.isinf(), 2)
    group, by_group = (behind * span + joined // 2).sort(dim=1, stable=True)
    places = torch.arange(size, device=score.device)
    opens = group != group.roll(1, 1)
    rank = places - (places * opens).cummax(1).values
    turn = (group // span * size + rank) * span + group % span
    # The best of all keeps its place even when there are more distances than places.
    turn.masked_fill_((by_group == 0) & (group < span), -1)
    return by_score.gather(1, by_group.gather(1, turn.topk(beam, largest=False).indices))


def repeats(history: Tensor, size: int, pieces: int) -> Tensor | None:
    """Pieces that would complete an n-gram already in `history`: (R, t) -> (R, V) bool"""
    if not 0 < size <= history.size(1):
        return None
    grams = history.unfold(1, size, 1)  # (R, n-grams, size)
    matches = (grams[..., :-1] == history[:, None, history.size(1) - size + 1 :]).all(-1)
    counts = history.new_zeros(len(history), pieces, dtype=torch.int16)
    return counts.scatter_add_(1, grams[..., -1], matches.to(counts)) > 0
