"""Translating pictures with a trained run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor
from tqdm import tqdm

from imagetrans.data.datasets import normal
from imagetrans.data.pictures import (
    FORMATS,
    MAX_PIXELS,
    StrPath,
    as_shown,
    encode_picture,
    find_pictures,
    read_picture,
    read_with_extras,
)
from imagetrans.devices import choose_device, memory_advice
from imagetrans.errors import ImagetransError
from imagetrans.inference.tiling import translate_picture
from imagetrans.methods.base import Method
from imagetrans.output.naming import Outcome, plan_outputs, without_outputs
from imagetrans.output.ownership import Writer, holds_only
from imagetrans.runs import load_method
from imagetrans.settings import flag

Target = str | Mapping[str, float] | None
LONGEST = 1 << 15  # pixels along a side that was enlarged, as for a picture one pixel high
BROADEST = (
    2  # by default, texture networks see at most this many times their training pictures' side
)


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


@dataclass(frozen=True)
class Options:
    """How a picture is translated: the flags of `translate`."""

    strength: float = 1.0
    size: int | None = None
    stroke_scale: float | None = None

    def __post_init__(self) -> None:
        for name, low, high in (("strength", 0, 2), ("size", 16, 8192), ("stroke_scale", 0.5, 64)):
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise ImagetransError(f"{flag(name)} must be from {low} to {high}, not {value}")
        if self.size and self.stroke_scale:
            raise ImagetransError("--size and --stroke-scale both set the strokes' size; give one")


DEFAULT = Options()


def working_size(method: Method, image: Image.Image, options: Options) -> tuple[int, int]:
    """The width and height at which the networks see a picture."""
    config, short = method.config, min(image.size)
    side = options.size or (options.stroke_scale and max(16, short / options.stroke_scale))
    if not method.local or not (side or config.native):
        return config.size, config.size
    if not side:
        # Strokes have the size in pixels that they were trained at, and would vanish in a large
        # picture.
        side = max(
            min(short, BROADEST * config.view_size) if config.textured else short, config.size
        )
    width, height = (min(round(n * side / short), max(n, LONGEST)) for n in image.size)
    if width * height > MAX_PIXELS:
        raise ImagetransError(
            f"enlarged to {width}x{height}, over the limit of {MAX_PIXELS:,} pixels"
        )
    return width, height


@torch.no_grad()
def translate_image(
    method: Method, image: Image.Image, weights: Tensor, options: Options = DEFAULT
) -> Image.Image:
    """An RGB picture -> its translation, of the same size. `weights` is (1, domains)."""
    weights, size = (
        weights.to(next(method.parameters()).device),
        working_size(method, image, options),
    )
    with memory_advice("pass a smaller --size"):
        result = translate_picture(method, resized(image, size), weights)
        result = resized(result, image.size)
        return result if options.strength == 1 else Image.blend(image, result, options.strength)


def resized(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    return image if image.size == size else image.resize(size, Image.Resampling.BICUBIC)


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
    ) -> Image.Image:
        """An RGB picture of the input's size. The options are those of `translate`."""
        options = Options(strength, size, stroke_scale)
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
) -> Outcome:
    """Translate files and folders into `out`. A bad picture is reported and stops no other.

    Without `to`, a run with several domains writes a subfolder for each.
    """
    options, writer = Options(strength, size, stroke_scale), Writer("translate", overwrite)
    suffix = format and "." + format.lower().lstrip(".")
    if suffix and suffix not in FORMATS:
        raise ImagetransError(f"--format {format}: choose from {' '.join(FORMATS)}")
    method = load_method(run)[1].to(choose_device(device))
    targets = {Path(out): to}
    if to is None and len(method.domains) > 1:
        targets = {Path(out) / folder_name(name): name for name in method.domains}
    found = without_outputs(find_pictures(inputs), [Path(out), *targets], suffix)
    jobs = [
        (domain_weights(method.domains, target), plan_outputs(found, folder, suffix))
        for folder, target in targets.items()
    ]
    sources = {output: (path, weights) for weights, plan in jobs for path, output in plan.items()}

    def made_before(output: Path) -> bool:
        path, weights = sources[output]
        return holds_only(output, translate_image(method, read_picture(path), weights, options))

    writer.check(sources, made_before)
    outcome = Outcome()
    for path in tqdm(found, unit="picture", disable=quiet or None):
        try:
            image, extras = read_with_extras(path)
            for weights, plan in jobs:
                result = translate_image(method, image, weights, options)
                writer.write(plan[path], encode_picture(result, plan[path], extras))
                outcome.written.append(plan[path])
                del result  # free its memory before the next is made
        except ImagetransError as error:
            outcome.skip(str(error) if str(path) in str(error) else f"{path}: {error}")
    return outcome


def folder_name(domain: str) -> str:
    """A domain's name as one folder's name: an attribute may be called `../x`."""
    return domain.replace("/", "_").replace("\\", "_").lstrip(".") or "_"
