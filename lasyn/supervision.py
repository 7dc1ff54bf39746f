"""Letting a caller pause or stop long work.

A loop that can run long calls `check_in` on each round. During a pause, another thread may use the
same translator.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Supervisor = Callable[[bool], None]  # is told whether it may pause
_supervisor: ContextVar[Supervisor | None] = ContextVar("supervisor", default=None)


@contextmanager
def supervised(supervisor: Supervisor) -> Iterator[None]:
    """This thread's work calls `supervisor` often. It pauses by blocking, and stops by raising."""
    token = _supervisor.set(supervisor)
    try:
        yield
    finally:
        _supervisor.reset(token)


def check_in(may_pause: bool = True) -> None:
    """Work may not pause while it holds a lock, as a `cached_property` does."""
    if supervisor := _supervisor.get():
        supervisor(may_pause)


def is_supervised() -> bool:
    return _supervisor.get() is not None
