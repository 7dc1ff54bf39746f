"""Picking variants from a pool of translations, for every kind of model."""

from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import NamedTuple

ORDER = 4  # of the longest n-grams that count as shared
Ngrams = list[set[tuple[Hashable, ...]]]  # for each order


class Member(NamedTuple):
    """A translation, with what it is compared by. Neither has its punctuation."""

    words: tuple[Hashable, ...]
    tags: tuple[str, ...]
    closed: bool  # it ends in punctuation
    score: float

    @classmethod
    def of(cls, words: Sequence[Hashable], tags: Sequence[str], score: float) -> "Member":
        kept = [at for at, word in enumerate(words) if any(map(str.isalnum, str(word)))]
        closed = len(words) - 1 not in kept
        return cls(tuple(words[at] for at in kept), tuple(tags[at] for at in kept), closed, score)


def pick_variants(
    pool: Sequence[Member],
    count: int,
    diversity: float,
    allowed: Callable[[int, list[int]], bool] = lambda at, picked: True,
    alike: Callable[[int, int], bool] = lambda one, other: False,
) -> list[int]:
    """The first of `pool`, then each time the one with the most merit beside those picked.

    `allowed` may be slow: it is asked only about a member whose turn has come. Those come
    first that are built `alike` to none of the picks, and then those with new tags.
    """
    grams = cache(lambda at: _ngrams(pool[at].words))
    overlap = cache(lambda one, other: _f_score(grams(one), grams(other)))
    same = cache(alike)
    picked, left = list(range(len(pool)))[:1], list(range(1, len(pool)))

    def merit(at: int) -> tuple[bool, bool, bool, float]:
        each, first = pool[at], pool[0]
        shared = sum(overlap(at, other) for other in picked) / len(picked)
        # Dropping words is the cheapest way to differ, so a shorter translation pays for it.
        dropped = max(0.0, 1 - len(each.words) / max(1, len(first.words)))
        return (
            not any(same(at, other) for other in picked),
            all(each.tags != pool[other].tags for other in picked),
            each.closed == first.closed,
            each.score - diversity * shared - dropped,
        )

    while left and len(picked) < count:
        left.sort(key=merit, reverse=True)
        while left:
            at = left.pop(0)
            if all(pool[at].words != pool[other].words for other in picked) and allowed(at, picked):
                picked.append(at)
                break
    return picked


def _ngrams(words: Sequence[Hashable]) -> Ngrams:
    shifted = [words[start:] for start in range(ORDER)]
    return [set(zip(*shifted[: size + 1], strict=False)) for size in range(ORDER)]


def _f_score(one: Ngrams, other: Ngrams) -> float:
    """The mean F-score of shared n-grams, a smooth stand-in for BLEU."""
    pairs = zip(one, other, strict=True)
    return sum(2 * len(a & b) / max(1, len(a) + len(b)) for a, b in pairs) / ORDER
