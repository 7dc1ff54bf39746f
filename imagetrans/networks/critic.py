"""The discriminator, its least-squares losses, and the pool of earlier fakes."""

import torch
from torch import Tensor, nn

from imagetrans.data.augment import for_critic
from imagetrans.networks.layers import Stack, Unit
from imagetrans.settings import Training


class Critic(nn.Module):
    """A PatchGAN as in pix2pix. With `domains`, it has a classifier on top."""

    def __init__(self, config: Training, domains: int = 0, projection: bool = False) -> None:
        super().__init__()
        self.augment, self.projection = config.diff_augment, projection
        # Small pictures get fewer layers: the last two convolutions need a 4x4 map.
        halvings = min(config.critic_layers - 2, config.size.bit_length() - 3)
        self.layers = Stack()
        channels = 3
        for depth in range(halvings + 1):
            wider = config.critic_width * 2 ** min(depth, 3)
            conv = nn.Conv2d(channels, wider, 4, 2 if depth < halvings else 1, 1)
            self.layers.append(Unit(conv, wider, wider if depth and config.critic_norm else 0))
            channels = wider
        self.score = nn.Conv2d(channels, 1, 4, 1, 1)
        self.classifier = nn.Linear(channels, domains) if domains else None
        self.embedding = nn.Linear(domains, channels, bias=False) if projection else None

    def features(self, pictures: Tensor) -> Tensor:
        return self.layers(for_critic(pictures) if self.augment else pictures)

    def forward(self, pictures: Tensor) -> Tensor:
        """A score for each patch: (N, 1, h, w)."""
        return self.score(self.features(pictures))

    def with_domains(self, pictures: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Patch scores, and (N, domains) logits. `labels` is one-hot."""
        features = self.features(pictures)  # (N, C, h, w)
        scores = self.score(features)
        if self.embedding is not None:
            direction = self.embedding(labels)[..., None, None] / features.shape[1] ** 0.5
            match = (features * direction).sum(1, keepdim=True)
            scores = scores + nn.functional.avg_pool2d(match, 2, 1)
        return scores, self.classify(features)

    def classify(self, features: Tensor) -> Tensor:
        assert self.classifier is not None
        return self.classifier(features.mean((2, 3)))


def as_real(scores: Tensor) -> Tensor:
    """The least-squares loss for scores that should say real."""
    return (scores.float() - 1).square().mean()


def as_fake(scores: Tensor) -> Tensor:
    return scores.float().square().mean()


def l1(a: Tensor, b: Tensor) -> Tensor:
    return (a - b).abs().mean()


class Pool(nn.Module):
    """Shows the discriminator an earlier fake half of the time (Shrivastava et al. 2017)."""

    kept: Tensor  # (capacity, 3, size, size)

    def __init__(self, capacity: int, size: int) -> None:
        super().__init__()
        self.register_buffer("kept", torch.zeros(capacity, 3, size, size))

    def scores(self, critic: Critic, fakes: Tensor, current: Tensor, step: Tensor) -> Tensor:
        """The scores that the critic learns from. Without a pool, the `current` ones serve."""
        capacity, device = len(self.kept), fakes.device
        if not capacity:
            return current
        shown = []
        for row, fake in enumerate(fakes.detach().float().split(1)):
            seen = step * len(fakes) + row
            filling = seen < capacity
            swap = (torch.rand((), device=device) < 0.5) & ~filling
            slot = torch.where(filling, seen, torch.randint(capacity, (1,), device=device))
            earlier = self.kept[slot]
            shown.append(torch.where(swap, earlier, fake))
            self.kept[slot] = torch.where(swap | filling, fake, earlier)
        return critic(torch.cat(shown))
