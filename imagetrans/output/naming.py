"""Naming output files, so that none replaces an input or another output."""

import logging
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from imagetrans.errors import ImagetransError
from imagetrans.output.ownership import is_translation


@dataclass
class Outcome:
    """The files that a command wrote, and a message for each input that it could not use."""

    written: list[Path] = field(default_factory=list)
    failed: list[str] = field(default_factory=list)

    def skip(self, message: str) -> None:
        logging.getLogger("imagetrans").warning("skipped %s", message)
        self.failed.append(message)


def without_outputs(
    inputs: dict[Path, Path], folders: Iterable[Path], suffix: str | None
) -> dict[Path, Path]:
    """Drop what a search of the input folders found in output folders below them.

    Where an input folder is the output folder itself, only earlier translations are dropped.
    """
    outputs = [folder.resolve() for folder in folders]

    def is_output(path: Path, name: Path) -> bool:
        return any(path.parents[up].resolve() in outputs for up in range(len(name.parts) - 1))

    made = {
        folder / name.with_suffix(suffix)
        for folder in outputs
        for name in inputs.values()
        if suffix and name.suffix != suffix
    }
    kept = {
        path: name
        for path, name in inputs.items()
        if not is_output(path, name) and not (path.resolve() in made and is_translation(path))
    }
    if not kept:
        raise ImagetransError(f"every picture found is in the output folder {outputs[0]}")
    return kept


def plan_outputs(
    inputs: dict[Path, Path], out: Path, suffix: str | None, also_read: Iterable[Path] = ()
) -> dict[Path, Path]:
    """Map inputs (as `find_pictures` gives them) to outputs. A name in use gains -2, -3, ...

    `also_read` are further inputs, such as a mask, that no output may replace.
    """
    wanted = {path: name.with_suffix(suffix or name.suffix) for path, name in inputs.items()}
    reserved = {folded(name) for name in wanted.values()}
    used: set[str] = set()
    planned = {}
    for path, name in wanted.items():
        if folded(name) in used:
            numbered = (wanted[path].with_stem(f"{wanted[path].stem}-{n}") for n in count(2))
            name = next(other for other in numbered if folded(other) not in reserved)
            reserved.add(folded(name))
        used.add(folded(name))
        planned[path] = out / name
    originals = identities([*inputs, *also_read])
    for output in planned.values():
        if identities([output]) & originals:
            raise ImagetransError(f"{output} is an input and would be overwritten; change --out")
    return planned


def folded(name: Path) -> str:
    """One key for names that macOS or Windows take for the same."""
    return unicodedata.normalize("NFC", str(name)).casefold()


def identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    return {(stat.st_dev, stat.st_ino) for stat in (p.stat() for p in paths if p.exists())}
