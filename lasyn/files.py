"""Writing folders so that nothing half-written passes for finished, and their manifests."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lasyn.errors import InputError


@contextmanager
def staged(folder: Path, manifest: str, outdated: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a scratch folder whose files move into `folder` on success, the manifest last.

    Files matching the `outdated` patterns are removed then; all others are left alone.
    """
    scratch = folder / ".partial"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        for pattern in (manifest, *outdated):
            for path in folder.glob(pattern):
                path.unlink()
        for path in sorted(scratch.iterdir(), key=lambda path: path.name == manifest):
            path.replace(folder / path.name)
    finally:
        shutil.rmtree(scratch)
        if not any(folder.iterdir()):
            folder.rmdir()


def check_version(found: object, known: int, what: object) -> None:
    if not isinstance(found, int):
        raise InputError(f"{what}: has no format version, so lasyn did not write it")
    if found > known:
        raise InputError(
            f"{what}: has format version {found}, newer than this lasyn's {known}; upgrade lasyn"
        )


def read_manifest(path: Path, version: int) -> dict[str, Any]:
    """The fields of a JSON manifest other than its version, which is checked."""
    try:
        fields = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: damaged ({error})") from error
    check_version(fields.pop("version", None), version, path)
    return fields


def write_manifest(path: Path, version: int, fields: dict[str, Any]) -> None:
    text = json.dumps({"version": version, **fields}, indent=1, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8")
