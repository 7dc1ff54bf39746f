"""Picking variants from a pool of translations."""

from collections.abc import Callable, Sequence
from typing import Any


def pick_variants(
    pool: Sequence[int], count: int, merit: Callable[[int, list[int]], Any]
) -> list[int]:
    """The first of `pool`, then each time the one with the most merit beside those picked."""
    picked, left = list(pool[:1]), list(pool[1:])
    while left and len(picked) < count:
        picked.append(max(left, key=lambda at: merit(at, picked)))
        left.remove(picked[-1])
    return picked
