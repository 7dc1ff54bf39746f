"""Which source words each word of a translation comes from, by the decoder's attention.

A heads, S source and T target words.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from lasyn.models.batches import by_length, padded
from lasyn.models.interface import Model

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # scripts in which a character is a word
WORD = re.compile(rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0900-\u0963\ufffd])+|\S")
BATCH_PIECES = 1000
Span = tuple[int, int]  # characters, from the first to one past the last


class Alignment(NamedTuple):
    """A word is a run of letters and digits, or any other character that is not a space."""

    source: list[Span]
    target: list[Span]
    weights: np.ndarray  # (T, S); each row sums to one

    def inside(self, start: int, end: int) -> np.ndarray:
        """(T,) each target word's weight on these characters of the source."""
        return self.weights[:, [a < end and start < b for a, b in self.source]].sum(1)


def words_of(text: str) -> list[Span]:
    return [match.span() for match in WORD.finditer(text)]


def align(model: Model, pairs: Sequence[tuple[str, str]]) -> list[Alignment]:
    """For each source sentence and its translation. It takes one pass of the model, no search."""
    found = {at: combine(*pairs[at], heads) for at, heads in word_attention(model, pairs)}
    return [found.get(at) or by_position(*pair) for at, pair in enumerate(pairs)]


def by_position(source: str, target: str) -> Alignment:
    """Each word comes from the one at the same relative position."""
    sources, targets = words_of(source), words_of(target)
    weights = np.zeros((len(targets), len(sources)))
    for at in range(len(targets) if sources else 0):
        weights[at, int((at + 0.5) * len(sources) / len(targets))] = 1
    return Alignment(sources, targets, weights)


def combine(source: str, target: str, heads: np.ndarray) -> Alignment:
    weights = heads[0].mean(0) + 1e-9
    return Alignment(words_of(source), words_of(target), weights / weights.sum(1, keepdims=True))


def word_attention(
    model: Model, pairs: Sequence[tuple[str, str]]
) -> Iterator[tuple[int, np.ndarray]]:
    """A pair's place, and its attention (2, A, T, S): as a word is written, and as it is read back.

    Pairs that are empty or too long for the model are left out.
    """
    vocabulary, limits = model.vocabulary, model.backbone
    encode_source, encode = cache(vocabulary.encode_source), cache(vocabulary.encode)
    sources = [encode_source(text) for text, _ in pairs]
    targets = [[*encode(text), model.specials.eos] for _, text in pairs]
    lengths = {
        at: max(len(source), len(target))
        for at, (source, target) in enumerate(zip(sources, targets, strict=True))
        if len(source) <= limits.max_source and len(target) <= limits.max_target
        if len(source) > len(encode_source("")) and len(target) > 1
    }
    for batch in by_length(lengths, BATCH_PIECES):
        sides = (padded([side[at] for at in batch], model) for side in (sources, targets))
        for at, heads in zip(batch, model.attention(*sides).cpu().numpy(), strict=True):
            columns = _membership(pairs[at][0], encode_source)
            rows = _membership(pairs[at][1], encode)
            rows /= rows.sum(1, keepdims=True)
            by_word = heads[:, :, : columns.shape[1]] @ columns.T
            size = rows.shape[1]
            yield at, np.stack([rows @ by_word[:, :size], rows @ by_word[:, 1 : size + 1]])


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
