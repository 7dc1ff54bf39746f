"""Conversions between pictures, bytes (..., 3, H, W) and the networks' range of [-1, 1]."""

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor


def to_bytes(image: Image.Image) -> Tensor:
    return torch.from_numpy(np.array(image)).permute(2, 0, 1)


def to_image(pixels: Tensor) -> Image.Image:
    return Image.fromarray(pixels.permute(1, 2, 0).cpu().numpy())


def square(image: Image.Image, size: int) -> Tensor:
    """The middle square of a picture at `size`, as bytes."""
    return to_bytes(ImageOps.fit(image, (size, size), Image.Resampling.BICUBIC))


def to_grey(pictures: Tensor) -> Tensor:
    """Luma: (N, 3, H, W) -> (N, 1, H, W)."""
    return (pictures * pictures.new_tensor([0.299, 0.587, 0.114])[:, None, None]).sum(1, True)


def to_unit(pixels: Tensor) -> Tensor:
    return pixels / 127.5 - 1


def from_unit(values: Tensor) -> Tensor:
    return ((values.float() + 1) * 127.5).round().clamp(0, 255).to(torch.uint8)
