"""Writing files so that a crash never leaves half of one, and a full disk names the file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from imagetrans.errors import ImagetransError


@contextmanager
def naming(place: Path | str) -> Iterator[None]:
    """Add `place` to the errors of the block: a failed write does not name its file."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(place)) from error


def require_room(folder: Path) -> None:
    """Refuse an output folder that cannot be made, because a file is in its way."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise ImagetransError(f"{nearest} is a file, not a folder; choose another --out")


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[BinaryIO]:
    """A file that replaces `path` in one move, if the block ends well.

    `durable` also guards against a power cut, at a cost in time.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # Short and hidden: a name of 255 bytes must fit, and no reader may pick the file up. Durable
    # files lie in locked folders; the others may have several writers, so each has its own name.
    partial = path.with_name(f".{path.name[-40:]}{'' if durable else os.getpid()}.part")
    try:
        with naming(path):
            with partial.open("w+b") as file:
                yield file
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes, durable: bool = True) -> None:
    with replacing(path, durable) as file:
        file.write(content)


def append(path: Path, content: bytes) -> None:
    """Add to a log. A crash may cut the last record short, so readers must allow for that."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with naming(path), path.open("ab") as file:
        file.write(content)
