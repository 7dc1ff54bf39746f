"""Tagging and encoding rows of text on several cores, in order and in bounded memory."""

import multiprocessing
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from lasyn.data.tagging import Tagger, Word, align, given_words
from lasyn.text.subwords import EOS, Subwords

CHUNK_ROWS = 500
Row = tuple[str, ...]


class Pair(NamedTuple):
    source: list[int]
    target: list[int]
    tags: list[str] | None


@dataclass
class Encoder:
    subwords: Subwords
    tagger: Tagger | None

    def __call__(self, rows: list[Row]) -> list[Pair]:
        tagged: Iterable[list[Word] | None]
        if self.tagger:
            tagged = self.tagger(row[1] for row in rows)
        else:
            tagged = (given_words(row[1], row[2]) if len(row) == 3 else None for row in rows)
        pairs = []
        for (source, target, *_), words in zip(rows, tagged, strict=True):
            ids, spans = self.subwords.encode_with_spans(target)
            tags = None if words is None else align(target, words, spans)
            pairs.append(Pair([*self.subwords.encode(source), EOS], [*ids, EOS], tags))
        return pairs


_worker: Encoder


def _start_worker(encoder: Encoder) -> None:
    global _worker
    _worker = encoder


def _work(rows: list[Row]) -> list[Pair]:
    return _worker(rows)


def encode_rows(rows: Iterable[Row], encoder: Encoder, workers: int) -> Iterator[Pair]:
    stream = iter(rows)
    chunks = iter(lambda: list(islice(stream, CHUNK_ROWS)), [])
    if workers == 1:
        for chunk in chunks:
            yield from encoder(chunk)
        return
    # Forked workers inherit the loaded spaCy model.
    context = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(workers, context, _start_worker, (encoder,)) as pool:
        # Executor.map would read the whole corpus ahead.
        pending: deque[Future[list[Pair]]] = deque()
        for chunk in chunks:
            pending.append(pool.submit(_work, chunk))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()
