"""The overwrite rule: a command replaces only what the same command wrote, unless told to.

Each output folder has a hidden ledger, with a line for every file written there: its digest, the
command and the name. A file that was edited since no longer matches, so it counts as the user's.
A run folder needs no ledger, because its config.json says what it is (see `runs.claim`).
"""

import hashlib
import io
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout
from PIL import Image, ImageChops, ImageStat

from imagetrans.data.pictures import encode_picture
from imagetrans.errors import ImagetransError
from imagetrans.files import append, replacing, require_room

LEDGER, LOCK = ".imagetrans-written", ".imagetrans-lock"
ADVICE = "choose another --out, or pass --overwrite"


@dataclass(frozen=True)
class Writer:
    """Writes the files of one command."""

    command: str
    overwrite: bool = False

    def check(
        self, paths: Iterable[Path], recognise: Callable[[Path], bool] = lambda path: False
    ) -> None:
        """Refuse if any of `paths` holds somebody else's file. Call it before the first write.

        `recognise` says whether a file that no ledger lists is this command's all the same:
        release 0.1 kept no ledger, and hidden files get lost when a folder is copied.
        """
        ledgers: dict[Path, set[bytes]] = {}
        for path in paths:
            require_room(path.parent)
            if path.is_dir():
                raise ImagetransError(f"{path} is a folder; choose another --out")
            if self.overwrite or not (path.exists() or path.is_symlink()):
                continue
            if path.parent not in ledgers:
                ledgers[path.parent] = read_ledger(path.parent)
            ours = path.is_file() and (
                is_listed(path, [self.command], ledgers[path.parent]) or recognise(path)
            )
            if not ours:
                raise ImagetransError(
                    f"{path} is not what `imagetrans {self.command}` wrote there; {ADVICE}"
                )

    def write(self, path: Path, content: bytes) -> None:
        with self.streaming(path) as file:
            file.write(content)

    @contextmanager
    def streaming(self, path: Path) -> Iterator[BinaryIO]:
        """A file to write piece by piece. It takes the name `path` once it is whole."""
        with replacing(path, durable=False) as file:
            yield file
            # The entry goes first, so that a crash leaves no file of ours unlisted. Its newline
            # leads, so that an entry cut short does not spoil the next.
            append(path.parent / LEDGER, b"\n" + entry(self.command, path, digest(file)))


def digest(file: BinaryIO) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()[:32]  # type: ignore[call-overload]


def entry(command: str, path: Path, digest: str) -> bytes:
    return json.dumps([digest, command, path.name]).encode()


def is_listed(path: Path, commands: Iterable[str], ledger: set[bytes]) -> bool:
    with path.open("rb") as file:
        content = digest(file)
    return any(entry(command, path, content) in ledger for command in commands)


def read_ledger(folder: Path) -> set[bytes]:
    ledger = folder / LEDGER
    return set(ledger.read_bytes().splitlines()) if ledger.is_file() else set()


def is_translation(path: Path) -> bool:
    """Whether the ledger beside a file lists it as a translated picture."""
    return is_listed(path, ("translate", "adapt", "paint"), read_ledger(path.parent))


def holds_only(path: Path, image: Image.Image) -> bool:
    """Whether a file is `image`, up to rounding, with no metadata that replacing it would lose."""
    expected = Image.open(io.BytesIO(encode_picture(image, path)))
    try:
        with Image.open(path) as found:
            if (found.size, found.mode) != (expected.size, expected.mode):
                return False
            difference = ImageChops.difference(found.convert("RGB"), expected.convert("RGB"))
            bare = found.info.keys() <= expected.info.keys()
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return False
    # Another machine rounds a few pixels the other way, and JPEG spreads that over their blocks.
    return bare and max(ImageStat.Stat(difference).rms) < 1


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other commands out of a folder whose files belong together."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ImagetransError(f"{folder} is being written by another command") from None
    try:
        yield
    finally:
        lock.release()
