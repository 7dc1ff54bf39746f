"""Translating pictures and clips with a trained run."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from imagetrans.data.datasets import normal
from imagetrans.data.pictures import StrPath, as_shown, read_picture
from imagetrans.devices import choose_device, memory_advice
from imagetrans.errors import ImagetransError
from imagetrans.inference.tiling import translate_picture
from imagetrans.methods.base import Method
from imagetrans.output.naming import Outcome
from imagetrans.output.ownership import Writer
from imagetrans.rendering.batch import render_files, suffix_of
from imagetrans.rendering.style import Options, Style, read_mask, with_shorter_side
from imagetrans.runs import load_method

Target = str | Mapping[str, float] | None
BROADEST = 2  # by default, texture networks see at most this many times their pictures' side
DEFAULT = Options()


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


def working_size(method: Method, image: Image.Image, options: Options) -> tuple[int, int]:
    """The width and height at which the networks see a picture."""
    config, short, side = method.config, min(image.size), options.side(image.size)
    if not method.local or not (side or config.native):
        return config.size, config.size
    if not side:
        # Strokes have the size in pixels that they were trained at, and would vanish in a large
        # picture.
        side = max(
            min(short, BROADEST * config.view_size) if config.textured else short, config.size
        )
    return with_shorter_side(image.size, side)


def style_of(method: Method, weights: Tensor, options: Options) -> Style:
    """A run's way of painting towards the domains in `weights`, which is (1, domains)."""
    method, weights = method.part_for(weights.to(next(method.parameters()).device))
    if options.sharp is None:
        options = replace(options, sharp=getattr(method.config, "sharp", False))

    @torch.no_grad()
    def brush(copy: Image.Image) -> Image.Image:
        with memory_advice("pass a smaller --size"):
            return translate_picture(method, copy, weights)

    size = partial(working_size, method, options=options)
    return Style(size, brush, options, fade=options.strength)


def translate_image(
    method: Method, image: Image.Image, weights: Tensor, options: Options = DEFAULT
) -> Image.Image:
    """An RGB picture -> its translation, of the same size."""
    return style_of(method, weights, options)(image)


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
        stroke_scale: float | None = None,
        keep_colours: bool = False,
        mask: Image.Image | StrPath | None = None,
        sharp: bool | None = None,
    ) -> Image.Image:
        """An RGB picture of the input's size. The options are those of `translate`."""
        options = Options(strength, size, stroke_scale, keep_colours, read_mask(mask), sharp)
        weights = domain_weights(self.domains, to)
        shown = as_shown(image)[0] if isinstance(image, Image.Image) else read_picture(image)
        return translate_image(self._method, shown, weights, options)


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
    stroke_scale: float | None = None,
    overwrite: bool = False,
    keep_colours: bool = False,
    mask: StrPath | None = None,
    sharp: bool | None = None,
) -> Outcome:
    """Translate files and folders into `out`. A bad file is reported and stops no other.

    Without `to`, a run with several domains writes a subfolder for each.
    """
    options = Options(strength, size, stroke_scale, keep_colours, read_mask(mask), sharp)
    suffix, writer = suffix_of(format), Writer("translate", overwrite)
    method = load_method(run)[1].to(choose_device(device))
    targets = {Path(out): to}
    if to is None and len(method.domains) > 1:
        targets = {Path(out) / folder_name(name): name for name in method.domains}
    styles = {
        folder: style_of(method, domain_weights(method.domains, target), options)
        for folder, target in targets.items()
    }
    masks = [Path(mask)] if mask else []
    return render_files(styles, inputs, Path(out), suffix, writer, quiet, masks)


def folder_name(domain: str) -> str:
    """A domain's name as one folder's name: an attribute may be called `../x`."""
    return domain.replace("/", "_").replace("\\", "_").lstrip(".") or "_"
