"""The baseline for `paint`: plain optimisation of the pixels (Gatys et al. 2016), on VGG-16."""

from functools import cache

import timm
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn

from imagetrans.data.tensors import to_bytes, to_image
from transmetrics.judge import IMAGENET_MEAN, IMAGENET_STD

NETWORK = "vgg16.tv_in1k"
STYLE_LAYERS, CONTENT_LAYER = (1, 6, 11, 18, 25), 20  # each stage's first ReLU, and relu4_2
STYLE_WEIGHT = 1e3


@cache
def vgg() -> nn.Sequential:
    layers = timm.create_model(NETWORK, pretrained=True).features[: max(STYLE_LAYERS) + 1]  # type: ignore[index]
    return layers.eval().requires_grad_(False).to(memory_format=torch.channels_last)  # type: ignore[call-overload, union-attr]


def describe(pixels: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Content features and Gram matrices of (1, 3, H, W) levels."""
    mean, std = torch.tensor([IMAGENET_MEAN, IMAGENET_STD])[..., None, None]
    outputs = [((pixels / 255 - mean) / std).contiguous(memory_format=torch.channels_last)]
    for layer in vgg():
        outputs.append(layer(outputs[-1]))
    rows = [outputs[index + 1][0].flatten(1) for index in STYLE_LAYERS]
    return outputs[CONTENT_LAYER + 1], [r @ r.T / r.shape[1] for r in rows]


def gatys(photo: Image.Image, painting: Image.Image, passes: int) -> Image.Image:
    """L-BFGS from the photo, for about `passes` evaluations of the loss."""
    pixels = to_bytes(photo)[None].float().contiguous()
    content, style = describe(pixels)[0], describe(to_bytes(painting)[None].float())[1]
    optimiser = torch.optim.LBFGS([pixels.requires_grad_()], max_iter=passes, tolerance_grad=0)

    def loss() -> Tensor:
        optimiser.zero_grad()
        features, grams = describe(pixels)
        apart = sum(F.mse_loss(own, wanted) for own, wanted in zip(grams, style, strict=True))
        total = 1e4 * (F.mse_loss(features, content) + STYLE_WEIGHT * apart)
        total.backward()
        return total

    optimiser.step(loss)
    return to_image(pixels.detach()[0].round().clamp(0, 255).byte())
