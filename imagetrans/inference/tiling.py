"""Running a network over a picture of any size, in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn

from imagetrans.data.tensors import from_unit, to_bytes, to_image, to_unit
from imagetrans.methods.base import Method
from imagetrans.networks.layers import Noise, Norm

TILE = 768  # pictures with up to TILE * TILE * 2 pixels go through whole
PATCHES = 6  # along each side, for the statistics of a larger one


def translate_picture(
    method: Method, image: Image.Image, weights: Tensor, tile: int = TILE
) -> Image.Image:
    """An RGB picture -> one of the same size. `weights` has one row, on the method's device."""

    def run(batch: Tensor) -> Tensor:
        """Bytes (N, 3, H, W) -> bytes (N, 3, H, W)."""
        height, width = batch.shape[2:]
        padding = (0, -width % method.stride, 0, -height % method.stride)
        padded = F.pad(to_unit(batch.to(weights.device)), padding, mode="replicate")
        output = method.translate(padded, weights.expand(len(batch), -1))
        return from_unit(output[..., :height, :width]).cpu()

    width, height = image.size
    if height * width <= 2 * tile * tile or not method.local:
        return to_image(run(to_bytes(image)[None])[0])
    result = Image.new("RGB", image.size)
    with fixed_statistics(method, run, patches(image, tile // 3)) as halo:
        for top, left in product(range(0, height, tile), range(0, width, tile)):
            y, x = max(top - halo, 0), max(left - halo, 0)
            box = x, y, min(left + tile + halo, width), min(top + tile + halo, height)
            with placed_at(method, y, x):
                output = run(to_bytes(image.crop(box))[None])[0]
            inner = output[:, top - y : top - y + tile, left - x : left - x + tile]
            result.paste(to_image(inner), (left, top))
    return result


def patches(image: Image.Image, side: int) -> Tensor:
    """Evenly spread squares, as bytes. A shrunken copy would not do: its textures are finer."""
    tops, lefts = (
        sorted({min(max((2 * i + 1) * n // (2 * PATCHES) - side // 2, 0), max(n - side, 0))
                for i in range(PATCHES)})
        for n in (image.height, image.width)
    )  # fmt: skip
    width, height = (min(side, n) for n in image.size)
    boxes = [(x, y, x + width, y + height) for y, x in product(tops, lefts)]
    return torch.stack([to_bytes(image.crop(box)) for box in boxes])


@contextmanager
def placed_at(method: Method, top: int, left: int) -> Iterator[None]:
    """Give a tile the noise of its own place in the picture."""
    layers = [layer for layer in method.modules() if isinstance(layer, Noise)]
    try:
        for layer in layers:
            layer.origin = top, left
        yield
    finally:
        for layer in layers:
            layer.origin = 0, 0


@contextmanager
def fixed_statistics(
    method: Method, run: Callable[[Tensor], Tensor], sample: Tensor
) -> Iterator[int]:
    """Make every norm use the statistics of `sample`, and yield how far the network sees.

    With both, a tile's inner part equals the same part of one pass over the whole picture.
    """
    reach = 0.0

    def add_reach(layer: nn.Conv2d | nn.ConvTranspose2d, inputs: tuple[Tensor, ...]) -> None:
        nonlocal reach
        # The half cell covers the resizing that may follow.
        reach += (layer.kernel_size[0] // 2 + 0.5) * sample.shape[2] / inputs[0].shape[2]

    norms = [layer for layer in method.modules() if isinstance(layer, Norm)]
    hooks = [
        layer.register_forward_pre_hook(add_reach)
        for layer in method.modules()
        if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d)
    ]
    try:
        for norm in norms:
            norm.measure = True
        run(sample)
        for norm in norms:
            norm.measure = False
        yield (int(reach) // method.stride + 1) * method.stride
    finally:
        for hook in hooks:
            hook.remove()
        for norm in norms:
            norm.measure, norm.statistics = False, None
