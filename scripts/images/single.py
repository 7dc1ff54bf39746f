"""A style from one painting: `paint` beside a tint and Gatys's optimisation."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import timm
import torch
import torch.nn.functional as F
from gatys import gatys, vgg
from painters import PAINTERS, SHOWN, labelled_grid, subject
from PIL import Image, ImageChops, ImageFilter, ImageOps
from study import Row, Study
from torch import Tensor, nn

import imagetrans
from imagetrans.data.pictures import find_pictures, read_picture, write_picture
from imagetrans.data.tensors import from_unit, to_bytes, to_grey, to_image, to_unit
from imagetrans.evaluation import tricks
from imagetrans.evaluation.grey import SIZE
from transmetrics.intervals import bootstrap
from transmetrics.judge import LinearJudge, source_is_nearest

COUNT = 10  # paintings, and photos
CROPS = 8  # of each painting, for the judge that is fitted on them
GATYS_PASSES = 40
TEXTURE_NETWORK = "resnet50.a1_in1k"
Painting = Callable[[Image.Image, Path], Image.Image]


def stacked(images: list[Image.Image]) -> Tensor:
    return to_unit(torch.stack([to_bytes(image) for image in images]))


def paintings(study: Study) -> list[Path]:
    """The painters' first test paintings, in turns."""
    folders = [find_pictures(study.data / "painters/test" / name) for name in PAINTERS]
    return [path for row in zip(*folders, strict=True) for path in row][:COUNT]


def crops(image: Image.Image, count: int) -> list[Image.Image]:
    """Random squares of at least half the side, at the judge's size."""
    random, made = np.random.default_rng(0), []
    for side in random.integers(SIZE // 2, SIZE - 32, count).tolist():
        left, top = random.integers(SIZE - side, size=2).tolist()
        made.append(image.resize((SIZE, SIZE), box=(left, top, left + side, top + side)))
    return made


@cache
def texture_network() -> nn.Module:
    options = {"pretrained": True, "features_only": True, "out_indices": (0, 1, 2)}
    return timm.create_model(TEXTURE_NETWORK, **options).eval()  # type: ignore[arg-type]


@torch.no_grad()
def grams(pictures: Tensor) -> Tensor:
    """Gram matrices of three stages, on grey pictures, each of unit length: (N, D)."""
    rows = []
    for batch in (2.2 * to_grey(pictures) + 0.2).expand(-1, 3, -1, -1).split(5):
        stages = [stage.flatten(2) for stage in texture_network()(batch)]
        rows.append(torch.cat([F.normalize((s @ s.mT).flatten(1)) for s in stages], 1))
    return torch.cat(rows)


def tinted(photo: Image.Image, like: Path) -> Image.Image:
    system = tricks.tint({"": stacked([read_picture(like)])})
    return to_image(from_unit(system(stacked([photo]), "", ""))[0])


def overlaid(photo: Image.Image, like: Path) -> Image.Image:
    """A double exposure: the tint, plus all of the painting's detail."""
    painting = read_picture(like).resize(photo.size)
    detail = ImageChops.subtract(painting, painting.filter(ImageFilter.GaussianBlur(2)), offset=128)
    return ImageChops.add(tinted(photo, like), detail, offset=-128)


def painted(photo: Image.Image, like: Path) -> Image.Image:
    return imagetrans.Painter(like)(photo)


def optimised(photo: Image.Image, like: Path) -> Image.Image:
    return gatys(photo, read_picture(like), GATYS_PASSES)


def paint(study: Study) -> None:
    """Each test painting on each test photo. Gatys's optimisation gets one photo for each."""
    likes = paintings(study)
    art = [read_picture(path) for path in likes]
    photos = [read_picture(p) for p in find_pictures(study.data / "painters/test/photo")][:COUNT]
    features = study.grey_features
    pieces = features(stacked([crop for image in art for crop in crops(image, CROPS)]))
    judge = LinearJudge(pieces, torch.arange(COUNT).repeat_interleave(CROPS))

    def measure(name: str, system: Painting, pairs: list[tuple[int, int]]) -> Row:
        started, images = time.process_time(), []
        for like, photo in pairs:
            images.append(system(photos[photo], likes[like]))
            write_picture(images[-1], study.runs / "paint" / name / f"{like}-{photo}.png")
        seconds, made = (time.process_time() - started) / len(pairs), stacked(images)
        tokens, (wanted, sources) = features(made), torch.tensor(pairs).T
        hits = {
            "painting, by texture": source_is_nearest(grams(made), grams(stacked(art)), wanted),
            "painting, by grey judge": judge.predict(tokens) == wanted,
            "source kept": source_is_nearest(tokens, features(stacked(photos)), sources),
        }
        return {k: bootstrap(v.float()) for k, v in hits.items()} | {"seconds": seconds}

    every = list(product(range(COUNT), range(COUNT)))
    few, rows = every[:: COUNT + 1], []
    for name, system, pairs in (
        ("`paint`", painted, every),
        ("tint", tinted, every),
        ("double exposure", overlaid, every),
        ("`paint`", painted, few),
        (f"Gatys, {GATYS_PASSES} passes", optimised, few),
    ):
        key = "paint", study.data / "painters/test", name, pairs
        head = {"system": name, "pairs": len(pairs)}
        rows.append(study.row(head, key, measure, system.__name__, system, pairs))
    study.publish("paint", rows)


def paint_figure(study: Study) -> None:
    """The manual's picture: subjects under one painting with thick strokes and one with fine."""
    likes = [*find_pictures(study.data / "styles/starry-night"), paintings(study)[0]]
    photos = [subject(study, name) for name in SHOWN[:3]]
    rows: list[list[Image.Image | None]] = [[None, *photos]]
    for like in likes:
        painting = ImageOps.fit(read_picture(like), (SIZE, SIZE))
        rows.append([painting, *(painted(photo, like) for photo in photos)])
    columns = dict(zip(("painting", *SHOWN[:3]), zip(*rows, strict=True), strict=True))
    labelled_grid(columns).save(study.picture_path("paint.jpg"), quality=85)


def paint_speed(study: Study) -> None:
    """The whole command at 512x512, beside the optimisation that study `paint` scores."""
    photo, (like,) = (
        study.data / "subjects/astronaut.png",
        find_pictures(study.data / "styles/starry-night"),
    )
    command = [sys.executable, "-m", "imagetrans", "paint", photo, "--like", like]
    vgg()  # loading it is not timed
    times = [sum(os.times()[:4])]
    subprocess.run([*map(str, command), "--out", str(study.runs / "timed")], check=True)
    times.append(sum(os.times()[:4]))
    gatys(read_picture(photo), read_picture(like).resize((512, 512)), GATYS_PASSES)
    ours, theirs = np.diff([*times, sum(os.times()[:4])])
    row = {"`paint`": f"{ours:.1f} s", f"Gatys, {GATYS_PASSES} passes": f"{theirs:.1f} s"}
    study.publish("paint-speed", [row | {"time ratio": f"{ours / theirs:.2f}"}])
