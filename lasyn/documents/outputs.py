"""Where each document is written, and whether the file that is there may be replaced.

A translation cannot bear a mark of ours, so a hidden list beside it has its digest. A file that
somebody has edited since no longer has that digest, and is as safe as any stranger's file.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from lasyn.documents.formats import format_of, translated_name
from lasyn.errors import InputError
from lasyn.files import check_file, staged_file

WRITTEN, VERSION = ".lasyn-documents.json", 1


class Route(NamedTuple):
    path: Path
    out: Path | None
    root: Path | None  # the folder with the list of what was written
    named: bool  # by the user, and not just found in a folder


def plan(paths: Sequence[Path], out: str | None) -> list[Route]:
    """A route for each file. `out` is a folder, unless it is a file's name for a single file."""
    root = None if out is None else Path(out)
    if root and len(paths) == 1 and not paths[0].is_dir() and _names_a_file(str(out)):
        if format_of(root.name) not in (None, format_of(paths[0].name)) and format_of(
            paths[0].name
        ):
            raise InputError(f"{root}: a document keeps its format, which is {paths[0].suffix}")
        return [Route(paths[0], root, root.parent, True)]
    if root and not root.is_dir() and (root.exists() or format_of(root.name)):
        raise InputError(f"{root}: must be a folder, to hold several documents")
    routes = []
    for path in dict.fromkeys(paths):
        if not path.is_dir():
            routes.append(Route(path, root and root / translated_name(path.name), root, True))
            continue
        # Several folders keep their names, so that their files cannot meet.
        folder = root and (root if len(paths) == 1 else root / path.resolve().name)
        for each in _files(path, root):
            name = translated_name(str(each.relative_to(path)))
            routes.append(Route(each, folder and folder / name, root, False))
    return routes


def _names_a_file(out: str) -> bool:
    path = Path(out)
    if out.endswith(("/", os.sep)) or path.is_dir():
        return False
    return path.exists() or bool(path.suffix)


def _files(folder: Path, out: Path | None) -> Iterator[Path]:
    """All below it, but for hidden ones and the output's own folder."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    skipped = out and out.resolve()
    for place, folders, names in os.walk(folder, onerror=refuse):
        here = Path(place)
        folders[:] = sorted(x for x in folders if x[0] != "." and (here / x).resolve() != skipped)
        yield from (here / name for name in sorted(names) if name[0] != ".")


def check_routes(routes: Iterable[Route], also_read: Iterable[Path]) -> None:
    """Raise if a file that is read would be replaced, or two documents would get one name."""
    routes = list(routes)
    read = {_identity(path) for path in (*(each.path for each in routes), *also_read)} - {None}
    taken: dict[Path, Path] = {}
    for path, out, *_ in routes:
        if out and format_of(path.name):
            if _identity(out) in read:
                raise InputError(f"{out}: is one of the files that are read; write elsewhere")
            if taken.setdefault(out.resolve(), path) != path:
                raise InputError(
                    f"{taken[out.resolve()]} and {path} would both be written to {out}"
                )


def _identity(path: Path) -> tuple[int, int] | None:
    """The same under any name or link."""
    return (path.stat().st_dev, path.stat().st_ino) if path.is_file() else None


def check_output(out: Path, overwrite: bool) -> None:
    listed = _digests_of(out)
    guarded = listed and not overwrite and out.is_file() and out.stat().st_size
    if guarded and _digest(out.read_bytes()) not in listed:
        raise InputError(
            f"{out}: was edited after lasyn document wrote it; write elsewhere or pass --overwrite"
        )
    check_file(out, "lasyn document", lambda _: bool(listed), overwrite)


def write_output(out: Path, root: Path, data: bytes) -> None:
    with staged_file(out) as file:
        file.write(data)
    out, root = out.resolve(), root.resolve()
    if out.is_file():
        root = root if out.is_relative_to(root) else out.parent  # it is a link's target
        files = _listed(root) | {out.relative_to(root).as_posix(): _digest(data)}
        with staged_file(root / WRITTEN) as file:
            file.write(json.dumps({"version": VERSION, "files": files}, indent=1).encode() + b"\n")


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _digests_of(out: Path) -> set[str]:
    """It may have been written alone, or with any folder above it."""
    path = out.resolve()
    found = (_listed(folder).get(path.relative_to(folder).as_posix()) for folder in path.parents)
    return {each for each in found if isinstance(each, str)}


def _listed(folder: Path) -> dict[str, str]:
    try:
        fields = json.loads((folder / WRITTEN).read_bytes())
        version, files = fields["version"], dict(fields["files"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    if version != VERSION:
        raise InputError(f"{folder / WRITTEN}: has version {version}, from a newer lasyn")
    return files
