"""Which source words each word of a translation comes from, by the decoder's attention.

A heads, S source and T target words.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from lasyn.models.batches import by_length, padded
from lasyn.models.interface import Model
from lasyn.models.recorder import EncoderCache
from lasyn.supervision import check_in
from lasyn.text.coded import WORD
from lasyn.text.placeholders import Span

BATCH_PIECES = 1000
THRESHOLD = 0.4  # a word belongs to a span if more than this share of its weight is inside


class Alignment(NamedTuple):
    """A word is a run of letters and digits, or any other character that is not a space."""

    source: list[Span]
    target: list[Span]
    weights: np.ndarray  # (T, S); each row sums to one

    def inside(self, start: int, end: int) -> np.ndarray:
        """(T,) each target word's weight on these characters of the source."""
        return self.weights[:, [a < end and start < b for a, b in self.source]].sum(1)

    def run(self, start: int, end: int) -> Span:
        """The characters of the translation that these characters of the source became."""
        gains = run_gains(self.inside(start, end))
        first, last = np.unravel_index(gains.argmax(), gains.shape)
        return self.target[first][0], self.target[last][1]


def run_gains(inside: np.ndarray) -> np.ndarray:
    """How well each run of target words, by its first and last, fits a span: (T,) -> (T, T)"""
    sums = np.concatenate([[0], np.cumsum(inside - THRESHOLD)])
    return np.where(np.tri(len(inside), dtype=bool).T, sums[1:] - sums[:-1, None], -np.inf)


def words_of(text: str) -> list[Span]:
    return [match.span() for match in WORD.finditer(text)]


def align(
    model: Model, pairs: Sequence[tuple[str, str]], cache: EncoderCache | None = None
) -> list[Alignment]:
    """For each source sentence and its translation. It takes one pass of the model, no search."""
    found = dict(_by_attention(model, pairs, cache))
    return [found.get(at) or by_position(*pair) for at, pair in enumerate(pairs)]


def by_position(source: str, target: str) -> Alignment:
    """Each word comes from the one at the same relative position."""
    sources, targets = words_of(source), words_of(target)
    weights = np.zeros((len(targets), len(sources)))
    for at in range(len(targets) if sources else 0):
        weights[at, int((at + 0.5) * len(sources) / len(targets))] = 1
    return Alignment(sources, targets, weights)


def _by_attention(
    model: Model, pairs: Sequence[tuple[str, str]], cache: EncoderCache | None
) -> Iterator[tuple[int, Alignment]]:
    """With their places. Pairs that are empty or too long for the model are left out."""
    vocabulary, limits = model.vocabulary, model.backbone
    encode_source, encode = map(lru_cache(None), (vocabulary.encode_source, vocabulary.encode))
    sources = [encode_source(text) for text, _ in pairs]
    targets = [[*encode(text), model.specials.eos] for _, text in pairs]
    lengths = {
        at: max(len(source), len(target))
        for at, (source, target) in enumerate(zip(sources, targets, strict=True))
        if len(source) <= limits.max_source and len(target) <= limits.max_target
        if len(source) > len(encode_source("")) and len(target) > 1
    }
    for batch in by_length(lengths, BATCH_PIECES):
        check_in()
        given, written = (padded([side[at] for at in batch], model) for side in (sources, targets))
        heads = model.attention(given, written, cache).nan_to_num_()  # (B, A, T, N) in pieces
        # The lowest layers look up the piece just written, and the others the one to come.
        low = max(1, heads.size(1) // 3)
        behind = heads[:, :low, 1:].mean(1).cpu().numpy()
        ahead = heads[:, min(low, heads.size(1) - 1) :, :-1].mean(1).cpu().numpy()
        for row, at in enumerate(batch):
            source, target = pairs[at]
            rows, columns = _membership(target, encode), _membership(source, encode_source)
            back, forth = (
                _shares(rows @ each[row, : rows.shape[1], : columns.shape[1]] @ columns.T)
                for each in (behind, ahead)
            )
            yield at, Alignment(words_of(source), words_of(target), (2 * back + forth) / 3)


def _shares(weights: np.ndarray) -> np.ndarray:
    weights = weights + 1e-9
    return weights / weights.sum(1, keepdims=True)


def _membership(text: str, encode: Callable[[str], list[int]]) -> np.ndarray:
    """(words, pieces): one where a piece spells a part of a word.

    Tokenisers give no offsets in common, so the pieces up to each word's end are counted.
    """
    ids, empty = encode(text), encode("")
    first, count = len(commonprefix([ids, empty])), len(ids) - len(empty)
    ends, before = [0], 0
    for chunk in text.split():
        ends += [before + len(encode(chunk[:end])) - len(empty) for _, end in words_of(chunk)]
        before = ends[-1]
    table = np.zeros((len(ends) - 1, len(ids)), np.float32)
    for row, (start, end) in enumerate(pairwise(round(x * count / (before or 1)) for x in ends)):
        start = max(0, min(start, end - 1, count - 1))
        table[row, first + start : first + max(end, start + 1)] = 1
    return table
