"""Bootstrap intervals. Needs numpy only."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Estimate:
    """A figure and the ends of its interval. A format spec applies to all three numbers."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or ".3f"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"

    def __str__(self) -> str:
        return format(self)


def bootstrap(
    values: ArrayLike,
    statistic: Callable[[np.ndarray], float] = np.mean,
    resamples: int = 1000,
    level: float = 0.95,
    seed: int = 0,
) -> Estimate:
    """A statistic of the rows of `values`, with its percentile interval.

    For a paired comparison, pass the differences. For a corpus-level score, pass one row of
    counts for each item and a statistic that sums them.
    """
    rows = np.asarray(values)
    if len(rows) == 0:
        raise ValueError("an interval needs at least one value")
    random = np.random.default_rng(seed)
    draws = [statistic(rows[random.integers(len(rows), size=len(rows))]) for _ in range(resamples)]
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2])
    return Estimate(float(statistic(rows)), float(low), float(high))
