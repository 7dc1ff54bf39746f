"""The queue, and the threads that take turns to translate what waits in it.

Only one thread translates at a time. It passes its turn on between two steps of a search, so a
short request does not wait for the whole of a long one.
"""

import time
from collections.abc import Collection
from threading import Condition, Thread

from lasyn.memory import release_memory
from lasyn.server.limits import Refusal
from lasyn.server.tickets import Size, Ticket
from lasyn.supervision import supervised

# What each thread takes. Their number bounds the memory, and no size can hold up a smaller one.
LANES = ({Size.SHORT}, {Size.LONG}, {Size.LONG, Size.FILE}, {Size.LONG, Size.FILE})
# Seconds. A short request should end within its first turn, even on a busy machine.
TURN, FIRST_TURNS = 0.25, {Size.SHORT: 2.0, Size.LONG: 0.75, Size.FILE: 0.25}
BATCH_CHARACTERS = 2000  # a larger batch is hardly faster, and the next one waits longer
# Seconds to wait after a batch, so that its clients' next requests can join the next one.
# Otherwise the clients would split into two half-size batches that take turns.
LINGER = 0.01


class Abandoned(BaseException):
    """Ends work that nobody waits for. No `except Exception` on its way can swallow it."""


class Batcher:
    """A queue of tickets. In each lane the oldest goes next, with those that can share its call."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._closed = capacity, False
        self._waiting: list[Ticket] = []
        self._turns: list[list[Ticket]] = []  # the batches under way; the first has the turn
        self._turn_ends = 0.0
        self._change = Condition()
        self._threads = [Thread(target=self._work, args=(lane,), daemon=True) for lane in LANES]
        for thread in self._threads:
            thread.start()

    def counts(self) -> dict[str, int]:
        with self._change:
            return {"waiting": len(self._waiting), "running": sum(map(len, self._turns))}

    def submit(self, ticket: Ticket) -> None:
        with self._change:
            if len(self._waiting) >= self._capacity:
                raise Refusal(503, f"{self._capacity} requests are waiting; try again shortly")
            self._waiting.append(ticket)
            self._change.notify_all()

    def withdraw(self, ticket: Ticket) -> None:
        """Drop it from the queue. If it has begun, its batch stops once all of it is withdrawn."""
        with self._change:
            ticket.withdrawn = True
            if ticket in self._waiting:
                self._waiting.remove(ticket)
            self._change.notify_all()

    def close(self, patience: float) -> None:
        """Stop all work, and wait up to `patience` seconds for the threads."""
        with self._change:
            if self._closed:
                return
            self._closed = True
            self._change.notify_all()
        end = time.monotonic() + patience
        for thread in self._threads:
            thread.join(max(0, end - time.monotonic()))

    def _work(self, sizes: Collection[Size]) -> None:
        while batch := self._take(sizes):
            try:
                with self._change:
                    self._await_turn(batch, FIRST_TURNS[batch[0].size])
                self._answer(batch, batch)
            except Abandoned:
                pass
            with self._change:
                self._turns.remove(batch)
                self._change.notify_all()
            crowded = len(batch) > 1 or bool(self._waiting)
            del batch  # or an idle thread would keep its last request and answer
            release_memory()
            time.sleep(LINGER * crowded)

    def _take(self, sizes: Collection[Size]) -> list[Ticket]:
        with self._change:
            while not (fitting := [each for each in self._waiting if each.size in sizes]):
                if self._closed:
                    return []
                self._change.wait()
            batch, room = fitting[:1], BATCH_CHARACTERS - fitting[0].characters
            for ticket in fitting[1:]:
                if ticket.characters <= room and ticket.joins(batch[0]):
                    batch.append(ticket)
                    room -= ticket.characters
            self._waiting = [each for each in self._waiting if each not in batch]
            for ticket in batch:
                ticket.answer.set_running_or_notify_cancel()
            self._turns.append(batch)
            return batch

    def _answer(self, batch: list[Ticket], part: list[Ticket]) -> None:
        try:
            with supervised(lambda may_pause: self._check(batch, may_pause)):
                answers = part[0].run(part)
        except Exception as error:
            if len(part) == 1:
                part[0].answer.set_exception(error)
                return
            for ticket in part:  # so that only the one at fault fails
                self._answer(batch, [ticket])
        else:
            for ticket, answer in zip(part, answers, strict=True):
                ticket.answer.set_result(answer)

    def _check(self, batch: list[Ticket], may_pause: bool) -> None:
        if self._abandoned(batch):
            raise Abandoned
        if may_pause and len(self._turns) > 1 and time.monotonic() > self._turn_ends:
            with self._change:
                self._turns.append(self._turns.pop(0))
                self._change.notify_all()
                self._await_turn(batch, TURN)

    def _await_turn(self, batch: list[Ticket], seconds: float) -> None:
        self._change.wait_for(lambda: self._turns[0] is batch or self._abandoned(batch))
        if self._abandoned(batch):
            raise Abandoned
        self._turn_ends = time.monotonic() + seconds

    def _abandoned(self, batch: list[Ticket]) -> bool:
        return self._closed or all(each.withdrawn for each in batch)
