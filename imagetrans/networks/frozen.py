"""Critics on a frozen pretrained network (Sauer et al. 2021, Kumari et al. 2022).

A discriminator that starts from random weights needs hours to learn what texture is. Small heads
on pretrained features need minutes. The frozen network is no submodule, so no run stores it.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from imagetrans.data.augment import chance, uniform
from imagetrans.data.tensors import to_grey
from imagetrans.errors import ImagetransError
from imagetrans.networks.layers import listed

NETWORK = "resnet18.a1_in1k"
CHANNELS = (64, 64, 128, 256)  # of the stem and the first three stages
# Each head's share of the generator's loss. Shallow heads alone give grain, not strokes.
SHARES = (0.075, 0.175, 0.375, 0.375)
SHIFT = 4  # pixels by which views are cut smaller, at a random offset


def fetch_resnet() -> nn.Module:
    import timm  # slow to import, and translating does not need it

    try:
        return timm.create_model(NETWORK, pretrained=True)
    except (OSError, RuntimeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ImagetransError(
            f"cannot fetch {NETWORK} for the texture critics ({reason})"
        ) from None


def folded(stem: Any) -> nn.Conv2d:
    """The 7x7 stride-2 stem as a 4x4 convolution on 2x2 pixels folded into channels.

    The result is the same, and its gradient is several times quicker on a CPU.
    """
    conv = nn.Conv2d(12, stem.out_channels, 4)
    conv.weight.data, conv.bias = (
        F.pixel_unshuffle(F.pad(stem.weight.data, (1, 0, 1, 0)), 2),
        stem.bias,
    )
    return conv


class FrozenStages(nn.Module):
    """ResNet-18 up to its third stage, with each batch norm folded into its convolution."""

    def __init__(self) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            resnet: Any = fetch_resnet().eval()
            self.stem = folded(fuse_conv_bn_eval(resnet.conv1, resnet.bn1))
        self.stages = nn.ModuleList([resnet.layer1, resnet.layer2, resnet.layer3])
        for block in [*resnet.layer1, *resnet.layer2, *resnet.layer3]:
            block.conv1, block.bn1 = fuse_conv_bn_eval(block.conv1, block.bn1), nn.Identity()
            block.conv2, block.bn2 = fuse_conv_bn_eval(block.conv2, block.bn2), nn.Identity()
            block.downsample = block.downsample and fuse_conv_bn_eval(*block.downsample)
        self.requires_grad_(False)

    def forward(self, pictures: Tensor) -> list[Tensor]:
        """(N, 3, H, W) in [-1, 1] -> features at 1/2, 1/4, 1/8 and 1/16 of the size."""
        mean, std = pictures.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])
        x = ((pictures + 1) / 2 - mean[:, None, None]) / std[:, None, None]
        x = F.pixel_unshuffle(F.pad(x, (4, 2, 4, 2)), 2)
        features = [self.stem(x.contiguous(memory_format=torch.channels_last)).relu()]
        x = F.max_pool2d(features[0], 3, 2, 1)
        for stage in self.stages:
            features.append(x := stage(x))
        return features


@cache
def load_resnet(device: str = "cpu", dtype: torch.dtype = torch.float32) -> FrozenStages:
    """One copy for each device and precision, fetched on first use."""
    return FrozenStages().to(device, dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]


def frozen_features(pictures: Tensor) -> list[Tensor]:
    """Each stage's (N, C, h, w), in the precision of the autocast in force."""
    kind = pictures.device.type
    dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
    return load_resnet(str(pictures.device), dtype)(pictures)


def standardisation(features: Tensor, axes: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    """Each channel's mean over `axes`, and a scale that does not magnify a dead channel."""
    std, mean = torch.std_mean(features, axes, correction=0)
    return mean, 1 / (std + 0.1 * std.mean() + 1e-6)


@dataclass(frozen=True)
class Jitter:
    """One random change for each row of a batch, to apply to a source and to its translation.

    Most views are grey and all vary in tone, so that a tint cannot satisfy the critics. The
    shift keeps the generator from aiming at the frozen network's grid.
    """

    saturation: Tensor
    contrast: Tensor
    offset: Tensor
    corner: list[int]

    @classmethod
    def draw(cls, like: Tensor, grey: float) -> "Jitter":
        coloured = 1 - chance(like, grey)
        offset = uniform(like, -0.15, 0.15) + coloured * uniform(like, -0.04, 0.04, 3)
        corner = torch.randint(SHIFT, (2,)).tolist()
        return cls(coloured * uniform(like, 0.7, 1.3), uniform(like, 0.8, 1.2), offset, corner)

    def __getitem__(self, rows: slice) -> "Jitter":
        return Jitter(self.saturation[rows], self.contrast[rows], self.offset[rows], self.corner)

    def __call__(self, pictures: Tensor) -> Tensor:
        (top, left), (height, width) = self.corner, pictures.shape[2:]
        view = pictures[..., top : top + height - SHIFT, left : left + width - SHIFT].float()
        return to_grey(view).lerp(view, self.saturation) * self.contrast + self.offset


def activate(x: Tensor) -> Tensor:
    """Give each patch's channels a mean square of 1, then apply a LeakyReLU.

    Without the norm, a few busy patches dominate what a head learns.
    """
    return F.leaky_relu(x * ((x * x).mean(1, keepdim=True) + 1e-4).rsqrt().to(x.dtype), 0.2)


class Head(nn.Module):
    """Scores each patch of one stage's features, once for every domain."""

    mean: Tensor
    scale: Tensor

    def __init__(self, stage: int, width: int, domains: int) -> None:
        super().__init__()
        channels = CHANNELS[stage]
        self.register_buffer("mean", torch.zeros(channels, 1, 1))
        self.register_buffer("scale", torch.ones(channels, 1, 1))
        # The two shallow stages are brought down to 1/8, which makes their heads cheap.
        self.first = nn.Conv2d(channels, width, 3, 2 if stage == 0 else 1, 1)
        self.second = nn.Conv2d(width, width, 3, 2 if stage < 2 else 1, 1)
        self.common, self.by_domain = nn.Conv2d(width, 1, 1), nn.Conv2d(width, domains, 1)

    def standardise(self, features: Tensor) -> Tensor:
        shift, scale = (t.to(features.dtype) for t in (-self.mean * self.scale, self.scale))
        return torch.addcmul(shift, features, scale)

    def forward(self, features: Tensor) -> Tensor:
        """Standardised (N, C, h, w) -> (N, domains, h', w')."""
        hidden = activate(self.second(activate(self.first(features))))
        return self.common(hidden).float() + self.by_domain(hidden).float()


class FeatureCritic(nn.Module):
    """A head on each frozen stage, trained with the hinge loss."""

    def __init__(self, width: int, domains: int) -> None:
        super().__init__()
        self.heads = listed(Head(stage, width, domains) for stage in range(len(CHANNELS)))

    @torch.no_grad()
    def calibrate(self, pictures: Tensor) -> None:
        """Measure each feature's mean and spread on some real pictures."""
        for head, features in zip(
            self.heads, load_resnet(str(pictures.device))(pictures), strict=True
        ):
            mean, scale = standardisation(features, (0, 2, 3))
            head.mean.copy_(mean[:, None, None])
            head.scale.copy_(scale[:, None, None])

    def features(self, pictures: Tensor) -> list[Tensor]:
        stages = frozen_features(pictures)
        return [head.standardise(x) for head, x in zip(self.heads, stages, strict=True)]

    def on_fakes(self, features: list[Tensor], labels: Tensor) -> tuple[Tensor, Tensor]:
        """The generator's loss and the critic's. `labels` is one-hot: (N, domains)."""
        return self.fake_losses(self.scores(features), labels)

    def scores(self, features: list[Tensor]) -> list[Tensor]:
        """Each head's (N, domains, h, w)."""
        return [head(x) for head, x in zip(self.heads, features, strict=True)]

    @staticmethod
    def fake_losses(by_domain: list[Tensor], labels: Tensor) -> tuple[Tensor, Tensor]:
        scores = [(s * labels[..., None, None]).sum(1) for s in by_domain]
        # Softplus gives the generator nothing for exaggerating a patch that already passes.
        generator = [
            2 * share * F.softplus(-s).mean() for share, s in zip(SHARES, scores, strict=True)
        ]
        return torch.stack(generator).sum(), torch.stack(
            [(1 + s).relu().mean() for s in scores]
        ).mean()

    @staticmethod
    def naming_loss(by_domain: list[Tensor], labels: Tensor) -> Tensor:
        """Cross-entropy of each picture's domain, from its mean scores in the two deep heads."""
        logits = torch.cat([3 * s.mean((2, 3)) for s in by_domain[2:]])
        return F.cross_entropy(logits, labels.repeat(2, 1))

    def on_reals(self, features: list[Tensor], labels: Tensor) -> tuple[Tensor, Tensor]:
        """The critic's loss for calling them real, and for calling them fake in other domains."""
        own, others = labels[..., None, None], max(1, labels.shape[1] - 1)
        scores = self.scores(features)
        real = [(1 - (s * own).sum(1)).relu().mean() for s in scores]
        foreign = [((1 + s).relu() * (1 - own)).sum(1).mean() / others for s in scores]
        return torch.stack(real).mean(), torch.stack(foreign).mean()
