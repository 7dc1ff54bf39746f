"""Writing outputs safely, and the manifests that describe output folders.

The overwrite rule: a command replaces only what the same command wrote. For any other file it
raises before writing, unless given `overwrite`. Nothing half-written passes for finished.
"""

import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from lasyn.errors import InputError

# These files exist only while a folder is written, or after the writer was killed.
LOCK, SCRATCH, JOURNAL = ".lasyn-lock", ".lasyn-partial", ".lasyn-journal"


@dataclass(frozen=True)
class Manifest:
    """The JSON file that marks a folder as the finished output of one command."""

    name: str
    command: str  # such as "lasyn export"
    keys: tuple[str, ...]  # fields that tell it from another program's file of the same name
    files: Callable[[dict[str, Any]], Iterable[str]]  # maps its fields to the folder's other files

    def listed(self, folder: Path) -> set[str]:
        """Its own name and its files' names, or nothing if `folder` has no such manifest."""
        try:
            fields = json.loads((folder / self.name).read_bytes())
            if all(key in fields for key in ("version", *self.keys)):
                return {self.name, *self.files(fields)}
        except (OSError, ValueError, LookupError, TypeError):
            pass
        return set()

    def owned(self, folder: Path) -> set[str]:
        """The names that the command wrote in `folder`, those of a killed run included."""
        return self.listed(folder) | self.unfinished(folder)

    def unfinished(self, folder: Path) -> set[str]:
        """The names that a run was replacing when it was killed."""
        try:
            return set(json.loads((folder / JOURNAL).read_bytes())[self.command])
        except (OSError, ValueError, LookupError, TypeError):
            return set()


def check_folder(
    folder: Path, manifest: Manifest, names: Iterable[str] = (), overwrite: bool = False
) -> None:
    """Raise if the manifest or any of `names` cannot be written. Call it before long work."""
    _check_parents(folder)
    owned = manifest.owned(folder)
    for name in (manifest.name, *names):
        check_file(folder / name, manifest.command, lambda path: path.name in owned, overwrite)


@contextmanager
def staged(
    folder: Path, manifest: Manifest, names: Iterable[str] = (), overwrite: bool = False
) -> Iterator[Path]:
    """Lock `folder`, and yield a scratch folder whose files move into it on success.

    `names` are checked at once, and whatever else was written is checked before the move.
    Files that only the earlier manifest lists are removed. All others are left alone.
    """
    check_folder(folder, manifest, names, overwrite)
    with locked(folder):
        scratch = folder / SCRATCH
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            yield scratch
            written = {path.name for path in scratch.iterdir()}
            check_folder(folder, manifest, sorted(written), overwrite)
            _move_in(folder, manifest, written)
        finally:
            shutil.rmtree(scratch)


def _move_in(folder: Path, manifest: Manifest, written: set[str]) -> None:
    scratch = folder / SCRATCH
    owned = manifest.owned(folder) & {path.name for path in folder.iterdir()}
    outdated = owned - manifest.listed(scratch) - written
    # If we are killed without a manifest, the journal tells the next run which files are ours.
    (scratch / JOURNAL).write_text(json.dumps({manifest.command: sorted(owned | written)}))
    (scratch / JOURNAL).replace(folder / JOURNAL)
    others = written - {manifest.name}
    if outdated or owned & others:  # the old manifest is about to become untrue
        (folder / manifest.name).unlink(missing_ok=True)
    for name in sorted(outdated):
        (folder / name).unlink(missing_ok=True)
    for name in (*sorted(others), manifest.name):
        (scratch / name).replace(folder / name)
    (folder / JOURNAL).unlink()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make `folder`, and keep other lasyn commands out of it. If it stays empty, it is removed."""
    from filelock import FileLock, Timeout  # slow to import, and most commands only read

    logging.getLogger("filelock").setLevel(logging.INFO)  # importing fairseq turns on debug logs
    new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"{folder}: another lasyn command is writing there") from None
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file; filelock does it there
            (folder / LOCK).unlink()
        lock.release()
        if new:
            with suppress(OSError):
                folder.rmdir()


def check_file(
    path: Path, command: str, is_ours: Callable[[Path], bool], overwrite: bool = False
) -> None:
    """Raise if writing `path` would lose a file that `command` did not write."""
    _check_parents(path.parent)
    if path.is_dir():
        raise InputError(f"{path}: is a folder")
    # An empty file, as from mktemp, or a device has nothing to lose.
    if not overwrite and path.is_file() and path.stat().st_size and not is_ours(path):
        raise InputError(
            f"{path}: exists, and {command} did not write it; write elsewhere or pass --overwrite"
        )


def is_page(path: Path) -> bool:
    """Whether a file is a page from `write_page`, whose title therefore must not change."""
    with path.open("rb") as file:
        head = file.read(1000)
    return head.startswith(b"<!doctype html>") and b"<title>LaSyn translations</title>" in head


@contextmanager
def staged_file(path: Path) -> Iterator[IO[bytes]]:
    """Yield a file that replaces `path` on success. Call `check_file` first."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()  # a link keeps pointing at the new file
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{SCRATCH}-{os.getpid()}")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _check_parents(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest}: is a file, not a folder")
