"""Translating pictures with a trained run."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor
from tqdm import tqdm

from imagetrans.datasets import normal
from imagetrans.devices import choose_device
from imagetrans.errors import ImagetransError
from imagetrans.methods.base import Method
from imagetrans.outputs import Outcome, plan_outputs
from imagetrans.pictures import (
    FORMATS,
    StrPath,
    as_shown,
    find_pictures,
    read_picture,
    write_picture,
)
from imagetrans.runs import load_method
from imagetrans.tensors import to_bytes, to_image
from imagetrans.tiling import translate_pixels

Target = str | Mapping[str, float] | None
LONGEST = 1 << 15  # pixels along a side that was enlarged, as for a picture one pixel high


def domain_weights(domains: list[str], to: Target) -> Tensor:
    """Shares that sum to 1, from a name, `monet=2,ukiyoe=1`, or a mapping: (1, domains)."""
    listing = ", ".join(domains)
    if to is None:
        if len(domains) > 1:
            raise ImagetransError(f"choose a target domain from {listing}")
        to = domains[0]
    if isinstance(to, str):
        to = {to: 1.0} if normal(to) in domains else parse_blend(to)
    weights = torch.zeros(1, len(domains))
    for name, share in to.items():
        if normal(name) not in domains:
            raise ImagetransError(f"no domain {name!r}; this run has {listing}")
        weights[0, domains.index(normal(name))] += share
    if not (weights.isfinite().all() and weights.min() >= 0 and weights.sum() > 0):
        raise ImagetransError("the shares of a blend must be 0 or more, and not all 0")
    return weights / weights.sum()


def parse_blend(text: str) -> dict[str, float]:
    shares: dict[str, float] = {}
    for part in text.split(","):
        name, equals, share = map(str.strip, part.partition("="))
        try:
            shares[name] = shares.get(name, 0.0) + (float(share) if equals else 1.0)
        except ValueError:
            raise ImagetransError(f"--to {text}: write a blend as a=0.7,b=0.3") from None
    return shares


def check_options(strength: float, size: int | None) -> None:
    if not (math.isfinite(strength) and 0 <= strength <= 2):
        raise ImagetransError(f"--strength must be from 0 to 2, not {strength}")
    if size is not None and not 16 <= size <= 8192:
        raise ImagetransError(f"--size must be from 16 to 8192, not {size}")


def working_size(method: Method, image: Image.Image, size: int | None) -> tuple[int, int]:
    config, short = method.config, min(image.size)
    if not method.local or (size is None and not config.native):
        return config.size, config.size
    scale = (size or max(short, config.size)) / short
    width, height = (min(round(n * scale), max(n, LONGEST)) for n in image.size)
    return width, height


@torch.no_grad()
def translate_image(
    method: Method,
    image: Image.Image,
    weights: Tensor,
    strength: float = 1.0,
    size: int | None = None,
) -> Image.Image:
    device = next(method.parameters()).device
    work = image.resize(working_size(method, image, size), Image.Resampling.BICUBIC)
    result = to_image(translate_pixels(method, to_bytes(work), weights.to(device)))
    result = result.resize(image.size, Image.Resampling.BICUBIC)
    return result if strength == 1 else Image.blend(image, result, strength)


class Translator:
    """A run, loaded once and called on one picture at a time."""

    def __init__(self, run: StrPath, device: str = "auto") -> None:
        self._method = load_method(run)[1].to(choose_device(device))
        self.domains = self._method.domains

    def __call__(
        self,
        image: Image.Image | StrPath,
        to: Target = None,
        strength: float = 1.0,
        size: int | None = None,
    ) -> Image.Image:
        """An RGB picture of the input's size. The options are those of `translate`."""
        check_options(strength, size)
        weights = domain_weights(self.domains, to)
        shown = as_shown(image) if isinstance(image, Image.Image) else read_picture(image)
        return translate_image(self._method, shown, weights, strength, size)


def translate(
    run: StrPath,
    inputs: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    to: Target = None,
    format: str | None = None,
    strength: float = 1.0,
    size: int | None = None,
    device: str = "auto",
    quiet: bool = False,
) -> Outcome:
    """Translate files and folders into `out`. A bad picture is reported and stops no other.

    Without `to`, a run with several domains writes a subfolder for each.
    """
    check_options(strength, size)
    suffix = format and "." + format.lower().lstrip(".")
    if suffix and suffix not in FORMATS:
        raise ImagetransError(f"--format {format}: choose from {' '.join(FORMATS)}")
    method = load_method(run)[1].to(choose_device(device))
    targets = {Path(out): to}
    if to is None and len(method.domains) > 1:
        targets = {Path(out) / folder_name(name): name for name in method.domains}
    found = find_pictures(inputs)
    jobs = [
        (domain_weights(method.domains, target), plan_outputs(found, folder, suffix))
        for folder, target in targets.items()
    ]
    outcome = Outcome()
    for path in tqdm(found, unit="picture", disable=quiet or None):
        try:
            image = read_picture(path)
            for weights, plan in jobs:
                write_picture(translate_image(method, image, weights, strength, size), plan[path])
                outcome.written.append(plan[path])
        except ImagetransError as error:
            outcome.skip(str(error))
    return outcome


def folder_name(domain: str) -> str:
    """An attribute's name may hold anything, and must not lead out of the output folder."""
    return domain.replace("/", "_").replace("\\", "_").lstrip(".") or "_"
