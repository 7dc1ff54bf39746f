"""Ending a request when its time is up, its client leaves or the server stops."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Request
from starlette.requests import ClientDisconnect

from lasyn.server.batching import Batcher
from lasyn.server.limits import Refusal
from lasyn.server.tickets import Ticket

STOPPING = "the server is stopping"


class Deadlines:
    """Those of the requests under way."""

    def __init__(self) -> None:
        self._open: set[asyncio.Timeout] = set()
        self._stopping = False

    @asynccontextmanager
    async def within(self, seconds: float) -> AsyncIterator[None]:
        if self._stopping:
            raise Refusal(503, STOPPING)
        deadline = asyncio.timeout(seconds)
        try:
            async with deadline:
                self._open.add(deadline)
                yield
        except TimeoutError as error:
            if not deadline.expired():
                raise
            if self._stopping:
                raise Refusal(503, STOPPING) from error
            late = f"not done within this server's limit of {seconds:g} seconds; send less at once"
            raise Refusal(504, late) from error
        finally:
            self._open.discard(deadline)

    def expire_all(self) -> None:
        self._stopping = True
        for deadline in self._open:
            if not deadline.expired():
                deadline.reschedule(0)


async def answer_to(ticket: Ticket, batcher: Batcher, request: Request) -> Any:
    """However the wait ends, the work on the ticket ends with it."""
    batcher.submit(ticket)
    answer = asyncio.wrap_future(ticket.answer)
    left = asyncio.ensure_future(request.receive())  # after the body, only a disconnection comes
    try:
        await asyncio.wait((answer, left), return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise ClientDisconnect
        return answer.result()
    finally:
        batcher.withdraw(ticket)
        left.cancel()
        answer.cancel()
