"""One thread that does all the translating, for as many waiting requests at once as it can."""

import time
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Condition, Thread
from typing import Any

from lasyn.errors import InputError
from lasyn.memory import release_memory
from lasyn.results import Translation
from lasyn.server.limits import Refusal
from lasyn.translator import Translator

BATCH_CHARACTERS = 5000  # a larger batch is hardly faster, and its first client waits longer
# Seconds to wait after a batch, so that its clients' next requests can join the next one.
# Otherwise the clients would split into two half-size batches that take turns.
LINGER = 0.01


@dataclass(eq=False)
class Ticket:
    """The lines of one request."""

    translator: Translator
    lines: list[str]
    requests: list[dict[str, Any]]  # for each line, its options among those marked `per_line`
    templates: Sequence[str] | None = None
    options: dict[str, Any] = field(default_factory=dict)  # the others; a glossary is a mapping
    answer: Future[list[Translation]] = field(default_factory=Future)

    def joins(self, other: "Ticket") -> bool:
        return (
            self.translator is other.translator
            and self.options == other.options
            and (self.templates is None) == (other.templates is None)
        )


class Batcher:
    """A queue of jobs. The oldest goes next, with those that can share its call."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._closed = capacity, False
        self._waiting: list[Ticket] = []
        self._change = Condition()
        self._worker = Thread(target=self._work, daemon=True)
        self._worker.start()

    def __len__(self) -> int:
        return len(self._waiting)

    def submit(self, job: Ticket) -> None:
        with self._change:
            if len(self._waiting) >= self._capacity:
                raise Refusal(503, f"{self._capacity} requests are waiting; try again shortly")
            self._waiting.append(job)
            self._change.notify()

    def withdraw(self, job: Ticket) -> None:
        """Drop a job whose client has left, unless it has begun."""
        with self._change:
            if job in self._waiting:
                self._waiting.remove(job)

    def close(self) -> None:
        with self._change:
            self._closed = True
            self._change.notify()
        self._worker.join()

    def _work(self) -> None:
        while batch := self._take():
            _answer(batch)
            release_memory()
            if len(batch) > 1 or self._waiting:
                time.sleep(LINGER)

    def _take(self) -> list[Ticket]:
        with self._change:
            self._change.wait_for(lambda: self._waiting or self._closed)
            batch: list[Ticket] = []
            room = BATCH_CHARACTERS
            for job in self._waiting:
                size = sum(map(len, job.lines))
                if not batch or (size <= room and job.joins(batch[0])):
                    batch.append(job)
                    room -= size
            self._waiting = [job for job in self._waiting if job not in batch]
            for job in batch:
                job.answer.set_running_or_notify_cancel()
            return batch


def _answer(batch: list[Ticket]) -> None:
    try:
        results = iter(_translate(batch))
    except Exception as error:
        if len(batch) == 1:
            batch[0].answer.set_exception(error)
            return
        for job in batch:  # so that only the one at fault fails
            _answer([job])
    else:
        for job in batch:
            job.answer.set_result([next(results) for _ in job.lines])


def _translate(batch: list[Ticket]) -> list[Translation]:
    first = batch[0]
    lines = [line for job in batch for line in job.lines]
    settings = dict(first.options)
    settings["requests"] = [each for job in batch for each in job.requests]
    if first.templates is not None:
        settings["tag_templates"] = [each for job in batch for each in job.templates or ()]
    if not (terms := settings.pop("glossary", None)):
        return first.translator.translate(lines, **settings)
    with TemporaryDirectory() as folder:
        path = Path(folder, "glossary.tsv")
        rows = ("\t".join(" ".join(term.split()) for term in pair) for pair in terms.items())
        path.write_text("\n".join(rows), "utf-8")
        try:
            return first.translator.translate(lines, glossary=path, **settings)
        except InputError as error:
            raise InputError(str(error).replace(str(path), "glossary")) from error
