"""Finding a data set's domains, and decoding their pictures once."""

import hashlib
import logging
import tempfile
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from imagetrans.attributes import read_attributes
from imagetrans.errors import ImagetransError
from imagetrans.files import naming
from imagetrans.pictures import is_hidden, pictures_under, read_picture
from imagetrans.tensors import square

log = logging.getLogger("imagetrans")


def normal(name: str) -> str:
    """macOS stores accents decomposed; people type them composed."""
    return unicodedata.normalize("NFC", name)


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise ImagetransError(f"{folder}: {'not a' if folder.exists() else 'no such'} folder")


def subfolders(data: Path) -> dict[str, Path]:
    require_folder(data)
    return {normal(p.name): p for p in sorted(data.iterdir()) if p.is_dir() and not is_hidden(p)}


def folder_domains(data: Path, chosen: Sequence[str] = ()) -> dict[str, list[Path]]:
    """The pictures of each subfolder, or of the chosen ones in their order."""
    found = {name: list(pictures_under(path)) for name, path in subfolders(data).items()}
    listing = ", ".join(f"{name} ({len(files)})" for name, files in found.items()) or "none"
    domains = {}
    for name in map(normal, chosen or list(found)):
        if not found.get(name):
            problem = "no pictures in" if name in found else "no"
            raise ImagetransError(f"{data}: {problem} domain {name!r}; found {listing}")
        domains[name] = found[name]
    if len(domains) < 2:
        raise ImagetransError(f"{data}: needs two or more domain folders; found {listing}")
    if not chosen and {"train", "test"} <= set(domains):
        raise ImagetransError(f"{data}: holds splits ({listing}); use --data {data / 'train'}")
    return domains


def attribute_domains(data: Path, file: Path, chosen: Sequence[str]) -> dict[str, list[Path]]:
    require_folder(data)
    domains = {}
    for domain, names in read_attributes(file, chosen).items():
        if not names:
            raise ImagetransError(f"{file}: no picture is in domain {domain!r}")
        domains[domain] = [data / name.replace("\\", "/") for name in names]
        if not any(path.is_file() for path in domains[domain]):
            raise ImagetransError(f"{data}: has none of the files in {file}, such as {names[0]}")
    return domains


def decode(paths: Sequence[Path], size: int) -> tuple[Tensor, list[Path]]:
    """Bytes (N, 3, size, size) and the paths that they came from. Bad files are named and skipped.

    The bytes live in a temporary file, so a data set may be larger than memory.
    """

    def read(path: Path) -> Tensor | None:
        try:
            return square(read_picture(path), size)
        except ImagetransError as error:
            log.warning("skipped %s", error)
            return None

    kept = []
    with (
        naming(tempfile.gettempdir()),
        tempfile.TemporaryFile() as file,
        ThreadPoolExecutor(torch.get_num_threads()) as pool,
    ):
        for path, pixels in zip(paths, pool.map(read, paths), strict=True):
            if pixels is not None:
                file.write(pixels.numpy().tobytes())
                kept.append(path)
        if not kept:
            raise ImagetransError(f"{paths[0].parent}: none of {len(paths)} pictures can be read")
        file.flush()
        array = np.memmap(file, np.uint8, "r+", shape=(len(kept), 3, size, size))
    return torch.from_numpy(array), kept


def spread(pictures: Tensor, most: int) -> Tensor:
    """Up to `most` evenly spaced rows."""
    return pictures[torch.linspace(0, len(pictures) - 1, min(most, len(pictures))).round().long()]


def fingerprint(data: Sequence[Tensor]) -> str:
    """Changes when the pictures do, and not when their folder moves."""
    digest = hashlib.sha256()
    for pictures in data:
        digest.update(str(tuple(pictures.shape)).encode())
        digest.update(pictures.contiguous().numpy().data)
    return digest.hexdigest()[:16]
