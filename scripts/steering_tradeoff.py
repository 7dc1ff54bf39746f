"""Quality against overlap among a sentence's outputs, and two methods compared at equal quality."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sacrebleu.metrics import BLEU

from transmetrics.intervals import Estimate, bootstrap

# (sentences, 2, 10): BLEU's counts of the outputs against the reference, and against each other.
Counts = np.ndarray


def count(outputs: Sequence[Sequence[str]], references: Sequence[str]) -> Counts:
    """Summed, these give the mean BLEU and pairwise BLEU of `lasyn evaluate --lowercase`."""
    tokenise, table = BLEU().tokenizer, []

    def ngrams(text: str) -> list[Counter]:
        words = tokenise(text.lower()).split()
        return [Counter(zip(*(words[i:] for i in range(n)), strict=False)) for n in range(1, 5)]

    def counts(output: list[Counter], reference: list[Counter]) -> list[int]:
        matches = [(a & b).total() for a, b in zip(output, reference, strict=True)]
        totals = [each.total() for each in output]
        return [*matches, *totals, totals[0], reference[0].total()]

    for group, text in zip(outputs, references, strict=True):
        own, reference = [ngrams(each) for each in group], ngrams(text)
        pairs = [(each, reference) for each in own], permutations(own, 2)
        table.append([np.sum([[0] * 10, *(counts(*pair) for pair in p)], 0) for p in pairs])
    return np.array(table)


def quality_and_overlap(totals: np.ndarray) -> list[float]:
    """Mean BLEU and pairwise BLEU, from summed counts (2, 10)."""
    return [BLEU.compute_bleu(x[:4], x[4:8], x[8], x[9], "exp").score for x in totals.tolist()]


def overlap_gap(ours: Counts, rival: Sequence[Counts]) -> Estimate:
    """Our pairwise BLEU less the rival's at our mean BLEU, with a paired interval over sentences.

    The rival's is interpolated between its two nearest settings.
    """

    def gap(rows: np.ndarray) -> float:
        (quality, overlap), *points = map(quality_and_overlap, rows.sum(0))
        qualities, overlaps = np.array(sorted(points)).T
        return overlap - float(np.interp(quality, qualities, overlaps))

    return bootstrap(np.stack([ours, *rival], 1), gap)


def plot(rows: Sequence[dict[str, Any]], path: Path) -> None:
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for method, marker in zip(dict.fromkeys(row["method"] for row in rows), "*so^", strict=True):
        points = [row for row in rows if row["method"] == method]
        x, y = ([point[name] for point in points] for name in ("pairwise BLEU", "mean BLEU"))
        axes.plot(x, y, marker=marker, markersize=14 if marker == "*" else 6, label=method)
    axes.set(
        xlabel="pairwise BLEU (lower is more diverse)",
        ylabel="mean BLEU of five outputs",
        title="Multi30k De→En, test 2016",
    )
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)
