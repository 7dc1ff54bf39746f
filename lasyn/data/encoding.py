"""Tagging and encoding rows of text on several cores, in order and in bounded memory."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from lasyn.data.tagging import Tagger, Word, align, given_words
from lasyn.errors import InputError
from lasyn.text.subwords import EOS, Subwords

CHUNK_ROWS = 500
Row = tuple[str, ...]


class Pair(NamedTuple):
    """A sentence pair as piece ids with end markers, and a tag for each target piece."""

    source: list[int]
    target: list[int]
    tags: list[str] | None


@dataclass
class Encoder:
    """Turns rows of text into pairs. Without a tagger, a row's third cell holds its tags."""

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
    # The parent handles Ctrl-C. However it ends, even by SIGKILL, its workers follow.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(rows: list[Row]) -> list[Pair]:
    return _worker(rows)


def encode_rows(rows: Iterable[Row], encoder: Encoder, workers: int) -> Generator[Pair, None, None]:
    stream = iter(rows)
    chunks = iter(lambda: list(islice(stream, CHUNK_ROWS)), [])
    if workers == 1:
        for chunk in chunks:
            yield from encoder(chunk)
        return
    # Forked workers inherit the loaded spaCy model. Where there is no fork, it is sent to them.
    forks = "fork" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("fork" if forks else "spawn")
    other_children = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(workers, context, _start_worker, (encoder,))
    try:
        # Executor.map would read the whole corpus ahead.
        pending: deque[Future[list[Pair]]] = deque()
        for chunk in chunks:
            pending.append(pool.submit(_work, chunk))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()
    except BrokenProcessPool as error:
        raise InputError("a worker was killed; if memory ran out, try fewer --workers") from error
    except BaseException:  # we are stopped, so the chunks under way are not waited for
        for worker in set(multiprocessing.active_children()) - other_children:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
