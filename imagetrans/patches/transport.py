"""Nearest neighbours that use all of a painting's patches, in about their own proportions.

Plain nearest neighbours give a photo the painting's few smoothest patches everywhere, and those
look like any painting. Optimal transport gives each patch a rebate on its distances, which is
large for one that no query would take.
"""

import numpy as np
from numpy.typing import NDArray

from imagetrans.patches.grid import Array

CHUNK = 2**18  # distances that fit in the processor's cache
ITERATIONS = 20
DAMPING = 0.95  # below 1, an odd patch may stay unused


def squares(rows: Array) -> Array:
    return np.einsum("...i,...i->...", rows, rows)


def nearest(
    queries: Array, keys: Array, extra: Array, toll: tuple[Array, Array] | None = None
) -> tuple[NDArray[np.intp], Array]:
    """For each query, the key with the least cost, and that cost.

    It is the squared distance, plus the key's `extra`, plus the query's toll times the key's.
    With two more columns, all but the query's own square is one dot product.
    """
    own, theirs = toll or (np.zeros(len(queries), np.float32), np.zeros_like(extra))
    left = np.column_stack([queries, np.ones_like(own), own])
    right = np.vstack([-2 * keys.T, squares(keys) + extra, theirs])
    step = max(1, CHUNK // len(keys))
    starts = range(0, len(left), step)
    found = np.concatenate([(left[i : i + step] @ right).argmin(1) for i in starts])
    return found, squares(queries - keys[found]) + extra[found] + own * theirs[found]


def potentials(queries: Array, keys: Array, blur: float) -> Array:
    """What each query would pay for a key, by Sinkhorn's iteration (Cuturi 2013).

    `blur` is the difference in squared distance that still counts as a tie.
    """
    costs = squares(queries)[:, None] - 2 * queries @ keys.T + squares(keys)
    least = costs.min(1)
    costs -= least[:, None]
    kernel = np.exp(np.maximum((costs.min(0) - costs) / blur, -60))
    weights = np.ones(len(queries), np.float32)
    for _ in range(ITERATIONS):
        weights = (kernel @ (len(queries) / len(keys) / (weights @ kernel)) ** DAMPING) ** -DAMPING
    return least + blur * np.log(weights)


def rebates(keys: Array, queries: Array, paid: Array) -> Array:
    """What each key must take off its distances before one of the queries would pay for it."""
    return nearest(keys, queries, -paid)[1]
