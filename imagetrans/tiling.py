"""Running a network over a picture of any size, in bounded memory."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imagetrans.layers import Norm
from imagetrans.methods.base import Method
from imagetrans.tensors import from_unit, to_unit

TILE = 768  # pictures with up to TILE * TILE * 2 pixels go through whole
PATCHES = 6  # along each side, for the statistics of a larger one


def translate_pixels(method: Method, pixels: Tensor, weights: Tensor, tile: int = TILE) -> Tensor:
    """Bytes (3, H, W) -> bytes (3, H, W). `weights` has one row, on the method's device."""

    def run(batch: Tensor) -> Tensor:
        height, width = batch.shape[2:]
        padding = (0, -width % method.stride, 0, -height % method.stride)
        padded = F.pad(to_unit(batch.to(weights.device)), padding, mode="replicate")
        output = method.translate(padded, weights.expand(len(batch), -1))
        return from_unit(output[..., :height, :width]).cpu()

    height, width = pixels.shape[1:]
    if height * width <= 2 * tile * tile or not method.local:
        return run(pixels[None])[0]
    result = torch.empty_like(pixels)
    with fixed_statistics(method, run, patches(pixels, tile // 3)) as halo:
        for top, left in product(range(0, height, tile), range(0, width, tile)):
            y, x = max(top - halo, 0), max(left - halo, 0)
            output = run(pixels[None, :, y : top + tile + halo, x : left + tile + halo])[0]
            inner = output[:, top - y : top - y + tile, left - x : left - x + tile]
            result[:, top : top + tile, left : left + tile] = inner
    return result


def patches(pixels: Tensor, side: int) -> Tensor:
    """Evenly spread squares. A shrunken copy would not do: its textures are finer."""
    starts = [
        sorted({min(max((2 * i + 1) * n // (2 * PATCHES) - side // 2, 0), max(n - side, 0))
                for i in range(PATCHES)})
        for n in pixels.shape[1:]
    ]  # fmt: skip
    return torch.stack([pixels[:, y : y + side, x : x + side] for y, x in product(*starts)])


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
