"""Turn the makers' files in RAW into OUT/{train,test}/DOMAIN/. The shell scripts call this."""

import argparse
import gzip
import hashlib
import os
import shutil
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.io import loadmat

from imagetrans import ImagetransError
from imagetrans.data.attributes import read_attributes
from imagetrans.data.pictures import pictures_under, read_picture

SPLITS = ("train", "test")
PAINTERS = ("monet", "vangogh", "cezanne", "ukiyoe")
# The left and right halves of pix2pix's pictures, which are also CycleGAN's A and B.
SIDES = {
    "facades": ("photo", "labels"),
    "maps": ("photo", "map"),
    "summer2winter_yosemite": ("summer", "winter"),
}
CELEBA = ("Black_Hair", "Blond_Hair", "Brown_Hair", "Male", "not_Male")


def find(raw: Path, *patterns: str) -> Path:
    for pattern in patterns:
        if found := sorted(raw.rglob(pattern)):
            return found[0]
    raise ImagetransError(f"found no {patterns[0]} in the download or the --from copy")


def place(out: Path, *parts: str) -> Path:
    path = out.joinpath(*parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def sides(name: str) -> tuple[str, ...]:
    return SIDES.get(name) or (tuple(name.split("2")) if name.count("2") == 1 else ("A", "B"))


def idx(raw: Path, name: str, header: int) -> np.ndarray:
    path = find(raw, f"{name}.gz", name)
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return np.frombuffer(content, np.uint8, offset=header)


def digits(raw: Path, out: Path, name: str) -> None:
    for split, stem in zip(SPLITS, ("train", "t10k"), strict=True):
        svhn = loadmat(find(raw, f"{split}_32x32.mat"))
        sets = {
            "mnist": (
                idx(raw, f"{stem}-images-idx3-ubyte", 16).reshape(-1, 28, 28),
                idx(raw, f"{stem}-labels-idx1-ubyte", 8),
            ),
            "svhn": (np.moveaxis(svhn["X"], 3, 0), svhn["y"].ravel() % 10),  # 0 is stored as 10
        }
        for domain, (pictures, labels) in sets.items():
            for index, (pixels, label) in enumerate(zip(pictures, labels, strict=True)):
                path = place(out, split, domain, str(int(label)), f"{index:05}.png")
                Image.fromarray(pixels).save(path)


def copy_side(folder: Path, side: str, out: Path, domain: str) -> None:
    """Some sets repeat training pictures as test pictures, and some have no others."""
    train, test = (
        {hashlib.sha256(p.read_bytes()).digest(): p for p in pictures_under(folder / f"{s}{side}")}
        for s in SPLITS
    )
    test = {key: path for key, path in test.items() if key not in train}
    test = test or {key: train.pop(key) for key in list(train)[::10]}
    for split, files in zip(SPLITS, (train, test), strict=True):
        for path in files.values():
            shutil.copyfile(path, place(out, split, domain, path.name))


def cyclegan(raw: Path, out: Path, name: str) -> None:
    if name == "painters":
        for painter in PAINTERS:
            copy_side(find(raw, f"{painter}2photo/trainA").parent, "A", out, painter)
        copy_side(find(raw, "monet2photo/trainB").parent, "B", out, "photo")
        return
    name = "summer2winter_yosemite" if name == "seasons" else name
    for side, domain in zip("AB", sides(name), strict=True):
        copy_side(find(raw, "trainA").parent, side, out, domain)


def pix2pix(raw: Path, out: Path, name: str) -> None:
    for split, folder in (("train", find(raw, "train")), ("test", find(raw, "test", "val"))):
        for path in pictures_under(folder):
            pair = read_picture(path)
            half = pair.width // 2
            for left, domain in zip((0, half), sides(name), strict=True):
                picture = pair.crop((left, 0, left + half, pair.height))
                picture.save(place(out, split, domain, f"{path.stem}.png"))


def celeba(raw: Path, out: Path, name: str) -> None:
    attributes = find(raw, "list_attr_celeba.*")
    pictures = {path.name: path for path in pictures_under(find(raw, "img_align_celeba"))}
    rows = find(raw, "list_eval_partition.*").read_text().replace(",", " ").split()
    splits = {
        file: {"0": "train", "2": "test"}.get(part)
        for file, part in zip(rows[::2], rows[1::2], strict=True)
    }
    for file, path in pictures.items():
        os.link(path, place(out, "images", file))
    for domain, files in read_attributes(attributes, CELEBA).items():
        for file in files:
            if file in pictures and (split := splits.get(file)):
                os.link(pictures[file], place(out, split, domain, file))
    shutil.copyfile(attributes, out / "attributes.txt")


def main() -> None:
    kinds = {kind.__name__: kind for kind in (digits, cyclegan, pix2pix, celeba)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=list(kinds))
    parser.add_argument("name")
    parser.add_argument("raw", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    try:
        for train in sorted(args.raw.rglob("train")):
            if (train.parent / "test").is_dir() and any(p.is_dir() for p in train.iterdir()):
                for split in SPLITS:  # a copy that is laid out already
                    shutil.move(train.parent / split, args.out / split)
                return
        kinds[args.kind](args.raw, args.out, args.name)
    except (ImagetransError, OSError, EOFError, ValueError) as error:
        raise SystemExit(f"{args.name}: {error}") from None


if __name__ == "__main__":
    main()
