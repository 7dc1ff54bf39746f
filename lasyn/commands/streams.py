"""Reading from pipes, whose lines come slowly and can be read only once."""

import json
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from queue import Empty, Queue
from tempfile import SpooledTemporaryFile
from threading import Thread

from lasyn.text.lines import Length


class Arrivals:
    """Lines, read ahead by a thread, so that a pause in them can be noticed on any system."""

    def __init__(self, lines: Iterable[str], ahead: int) -> None:
        self.ended = False
        self._queue: Queue[str | Exception | None] = Queue(ahead)
        Thread(target=self._read, args=(lines,), daemon=True).start()

    def _read(self, lines: Iterable[str]) -> None:
        # Python aborts if it closes standard input at exit while this thread is reading it.
        # Holding a reference keeps it from being closed.
        _held = sys.stdin
        try:
            for line in lines:
                self._queue.put(line)
            self._queue.put(None)
        except Exception as error:
            self._queue.put(error)

    def burst(self, pause: float | None) -> Iterator[str]:
        """Wait for a line, and go on until none comes for `pause` seconds, or until the end."""
        timeout = None
        while not self.ended:
            try:
                line = self._queue.get(timeout=timeout)
            except Empty:
                return
            if isinstance(line, Exception):
                raise line
            self.ended, timeout = line is None, pause
            if line is not None:
                yield line


def regular_file(path: object) -> tuple[int, int] | None:
    """What identifies a regular file under any name; None for a pipe, a terminal or nothing."""
    try:
        status = os.stat(0 if path == "-" else str(path))  # noqa: PTH116
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def spool(name: object, lines: Iterable[str]) -> tuple[Iterator[str], Length]:
    """Count lines that can be read only once, without holding them in memory."""
    file = SpooledTemporaryFile(1 << 20, "w+", encoding="utf-8", newline="\n")  # noqa: SIM115
    length = Length.of(name, (file.write(json.dumps(x) + "\n") and x.strip() for x in lines))
    file.seek(0)

    def replay() -> Iterator[str]:
        with file:
            yield from map(json.loads, file)

    return replay(), length
