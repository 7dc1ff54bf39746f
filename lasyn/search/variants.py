"""Picking good translations that are built differently, from a wide beam's list."""

from collections.abc import Sequence

import numpy as np

from lasyn.backbones.network import Network
from lasyn.search.options import Finished
from lasyn.search.words import word_spans

POOL_PER_VARIANT = 6


def overlap(pool: Sequence[Finished]) -> np.ndarray:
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
    pool: Sequence[Finished], count: int, network: Network, diversity: float
) -> list[Finished]:
    """The best of `pool`, then those that trade their score against likeness to the picked."""
    if not pool:
        return []
    names = network.tagset.names
    shapes = [
        tuple(names[h.tags[span.start]] for span in word_spans(network, h.pieces, h.tags))
        for h in pool
    ]
    # Variants that differ only in punctuation are picked last.
    builds = [tuple(tag for tag in shape if not _is_punctuation(tag)) for shape in shapes]
    stops = [bool(shape) and _is_punctuation(shape[-1]) for shape in shapes]
    alike, scores = overlap(pool), np.array([h.score for h in pool])
    picked = [0]
    while len(picked) < count:
        left = [i for i in range(len(pool)) if all(shapes[i] != shapes[j] for j in picked)]
        if not left:
            break
        worth = scores - diversity * alike[:, picked].mean(1)
        ranks = {
            i: (all(builds[i] != builds[j] for j in picked), stops[i] == stops[0], worth[i])
            for i in left
        }
        picked.append(max(ranks, key=ranks.__getitem__))
    return [pool[index] for index in sorted(picked)]


def _is_punctuation(tag: str) -> bool:
    return not tag[0].isalpha() or tag.startswith(("PUNCT", "HYPH"))
