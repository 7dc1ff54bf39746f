"""Picking good translations that are built differently, from a wide beam's list."""

from collections.abc import Sequence

import numpy as np

from lasyn.decoding.options import Found
from lasyn.decoding.words import word_spans
from lasyn.model.network import Network

POOL_PER_VARIANT = 6


def overlap(pool: Sequence[Found]) -> np.ndarray:
    """(n, n) mean F-score of shared 1- to 4-grams of pieces, a smooth stand-in for BLEU."""
    total = np.zeros((len(pool), len(pool)))
    for size in range(1, 5):
        grams = [set(zip(*(h.pieces[i:] for i in range(size)), strict=False)) for h in pool]
        numbers = {gram: index for index, gram in enumerate(set().union(*grams))}
        has = np.zeros((len(pool), len(numbers)), np.float32)
        for row, found in zip(has, grams, strict=True):
            row[[numbers[gram] for gram in found]] = 1
        counts = has.sum(1)
        total += 2 * (has @ has.T) / np.maximum(counts + counts[:, None], 1)
    return total / 4


def pick_variants(
    pool: Sequence[Found], count: int, network: Network, diversity: float
) -> list[Found]:
    """The best of `pool`, then those that trade their score against likeness to the picked."""
    if not pool:
        return []
    shapes = [tuple(h.tags[s.start] for s in word_spans(network, h.pieces, h.tags)) for h in pool]
    alike, scores = overlap(pool), np.array([h.score for h in pool])
    picked = [0]
    while len(picked) < count:
        taken = {shapes[index] for index in picked}
        left = [index for index, shape in enumerate(shapes) if shape not in taken]
        if not left:
            break
        worth = scores - diversity * alike[:, picked].mean(1)
        picked.append(left[int(worth[left].argmax())])
    return [pool[index] for index in sorted(picked)]
