"""Finding a data set's domains, and decoding their pictures once."""

import hashlib
import logging
import re
import tempfile
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median_low

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from imagetrans.data.attributes import read_attributes
from imagetrans.data.pictures import find_pictures, is_hidden, pictures_under, read_picture
from imagetrans.data.tensors import square
from imagetrans.errors import ImagetransError
from imagetrans.files import naming

log = logging.getLogger("imagetrans")
SPLITS = ("train", "test", "val", "valid", "validation")
# A split and a domain in one name: trainA as in CycleGAN, or train_A and test-zebra.
SPLIT_AND_DOMAIN = re.compile(rf"((?i:{'|'.join(SPLITS)}))(?:[_-](.+)|([A-Za-z]))")


def normal(name: str) -> str:
    """A name with its accents composed, as people type them. macOS stores them decomposed."""
    return unicodedata.normalize("NFC", name)


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise ImagetransError(f"{folder}: {'not a' if folder.exists() else 'no such'} folder")


def subfolders(data: Path) -> dict[str, Path]:
    require_folder(data)
    return {normal(p.name): p for p in sorted(data.iterdir()) if p.is_dir() and not is_hidden(p)}


def split_name(name: str) -> tuple[str, str] | None:
    """("train", "A") for trainA, and None for a name that holds no split."""
    match = SPLIT_AND_DOMAIN.fullmatch(name)
    return (match[1].lower(), match[2] or match[3]) if match else None


def split_folders(folder: Path) -> dict[str, Path]:
    """A folder's train/ and its test/ or val/, if it has both kinds."""
    found = {n.lower(): path for n, path in subfolders(folder).items() if n.lower() in SPLITS}
    return found if "train" in found and len(found) > 1 else {}


def joined_folders(data: Path) -> dict[tuple[str, str], Path]:
    """The subfolders by (split, domain), if `data` is laid out as trainA, trainB, testA, ..."""
    found = {key: path for name, path in subfolders(data).items() if (key := split_name(name))}
    return found if sum(split == "train" for split, _ in found) > 1 else {}


def domain_folders(data: Path, split: str = "train") -> dict[str, Path]:
    """Each domain's folder for a split: DOMAIN/, DOMAIN/SPLIT/, or CycleGAN's SPLITDOMAIN/."""
    if joined := joined_folders(data):
        return {domain: path for (own, domain), path in joined.items() if own == split}
    found = subfolders(data)
    splits = {name: split_folders(path) for name, path in found.items()}
    return {
        n: splits[n].get(split, path / split) if splits[n] else path for n, path in found.items()
    }


def folder_domains(data: Path, chosen: Sequence[str] = ()) -> dict[str, list[Path]]:
    """The training pictures of each domain, or of the chosen ones in their order."""
    folders = domain_folders(data)
    # A subfolder can always be chosen by its own name, as in --domains trainA trainB.
    named = {name: path for name, path in subfolders(data).items() if name in chosen}
    found = {name: list(pictures_under(path)) for name, path in sorted((named | folders).items())}
    listing = ", ".join(f"{name} ({len(files)})" for name, files in found.items()) or "none"
    if not chosen and (splits := split_folders(data)):
        raise ImagetransError(f"{data}: holds splits ({listing}); use --data {splits['train']}")
    domains = {}
    for name in map(normal, chosen or list(found)):
        if not found.get(name):
            problem = "no pictures in" if name in found else "no"
            raise ImagetransError(f"{data}: {problem} domain {name!r}; found {listing}")
        domains[name] = found[name]
    if len(domains) < 2:
        raise ImagetransError(f"{data}: needs two or more domain folders; found {listing}")
    return domains


def single_domain(data: Path) -> dict[str, list[Path]]:
    """The pictures of one domain's folder, without any test split that it holds, or one picture."""
    if data.is_file():
        return {normal(data.stem): list(find_pictures(data))}
    if joined_folders(data):
        names = ", ".join(path.name for path in domain_folders(data).values())
        raise ImagetransError(f"{data}: holds several domains; point --data at one of {names}")
    folder = split_folders(data).get("train", data)
    if folder != data:
        log.warning("%s holds splits, so only %s is trained on", data, folder)
    return {normal(data.resolve().name): list(find_pictures(folder))}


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


def typical_side(paths: Sequence[Path], sample: int = 64) -> int:
    """The median shorter side of some pictures, from their headers; 0 if none can be opened."""
    sides = []
    for path in paths[:: max(1, len(paths) // sample)]:
        # `decode` names the bad files.
        with suppress(OSError, ValueError, Image.DecompressionBombError), Image.open(path) as image:
            sides.append(min(image.size))
    return median_low(sides) if sides else 0


def decode(paths: Sequence[Path], size: int) -> tuple[Tensor, list[Path]]:
    """Bytes (N, 3, size, size) and the paths that they came from. Bad files are named and skipped.

    The bytes live in a temporary file, so a data set may be larger than memory.
    """

    def read(path: Path) -> Tensor | None:
        try:
            return square(read_picture(path), size)
        except ImagetransError as error:
            if len(paths) == 1:
                raise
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
    """A digest of the pictures' pixels, which stays the same when their folder moves."""
    digest = hashlib.sha256()
    for pictures in data:
        digest.update(str(tuple(pictures.shape)).encode())
        digest.update(pictures.contiguous().numpy().data)
    return digest.hexdigest()[:16]
