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

from filelock import FileLock, Timeout
from PIL import Image, ImageChops, ImageStat

from imagetrans.data.pictures import encode_picture
from imagetrans.errors import ImagetransError
from imagetrans.files import append, write_atomically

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
            if path.is_dir():
                raise ImagetransError(f"{path} is a folder; choose another --out")
            if self.overwrite or not (path.exists() or path.is_symlink()):
                continue
            if path.parent not in ledgers:
                ledgers[path.parent] = read_ledger(path.parent)
            ours = path.is_file() and (
                entry(self.command, path, path.read_bytes()) in ledgers[path.parent]
                or recognise(path)
            )
            if not ours:
                raise ImagetransError(
                    f"{path} is not what `imagetrans {self.command}` wrote there; {ADVICE}"
                )

    def write(self, path: Path, content: bytes) -> None:
        # The entry goes first, so that a crash leaves no file of ours unlisted. Its newline leads,
        # so that an entry cut short does not spoil the next.
        append(path.parent / LEDGER, b"\n" + entry(self.command, path, content))
        write_atomically(path, content, durable=False)


def entry(command: str, path: Path, content: bytes) -> bytes:
    return json.dumps([hashlib.sha256(content).hexdigest()[:32], command, path.name]).encode()


def read_ledger(folder: Path) -> set[bytes]:
    ledger = folder / LEDGER
    return set(ledger.read_bytes().splitlines()) if ledger.is_file() else set()


def is_translation(path: Path) -> bool:
    """Whether the ledger beside a file lists it as a translated picture."""
    content, ledger = path.read_bytes(), read_ledger(path.parent)
    return any(entry(command, path, content) in ledger for command in ("translate", "adapt"))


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
