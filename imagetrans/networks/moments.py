"""A critic with nothing to learn: the mean and covariance of a domain's frozen features.

A trained critic needs thousands of steps, and until then leads a generator in circles. This one is
fitted in one pass. Features are whitened by the domain's covariance, so what is rare in its
pictures counts most.
"""

import torch
from torch import Tensor, nn

from imagetrans.networks.frozen import CHANNELS, frozen_features, standardisation
from imagetrans.networks.layers import listed

SHARES = (0.5, 0.5, 1.5, 1.5)  # of each stage; the shallow ones alone give grain, not strokes
MEAN_WEIGHT = 8.0  # beside the covariance
MEMORY = 0.9  # a few crops have not a domain's moments, so those of recent steps are averaged
CHUNK = 16  # pictures in a pass, while fitting


def rows(features: Tensor) -> Tensor:
    """(N, C, h, w) -> (places, C). A large map has more neighbours than its moments need."""
    step = 1 + features.shape[2] // 30
    return features[..., ::step, ::step].permute(0, 2, 3, 1).flatten(0, 2).float()


class Moments(nn.Module):
    """The moments to reach in one stage, and how far recent outputs were from them."""

    centre: Tensor  # (C,): with `scale`, it standardises the features of the domain and of sources
    scale: Tensor
    mean: Tensor  # (C,)
    whitening: Tensor  # (C, C); the rest are of whitened features
    lead: Tensor  # (C,)
    covariance: Tensor  # (C, C)
    mean_gap: Tensor
    covariance_gap: Tensor
    shrinkage = 0.1  # added to each variance, so that a direction with none is not magnified

    def __init__(self, channels: int) -> None:
        super().__init__()
        for name in ("centre", "scale", "mean", "lead", "mean_gap"):
            self.register_buffer(name, torch.zeros(channels))
        for name in ("whitening", "covariance", "covariance_gap"):
            self.register_buffer(name, torch.zeros(channels, channels))

    def standardise(self, features: Tensor) -> Tensor:
        """(N, C, h, w) -> the same."""
        return (features - self.centre[:, None, None]) * self.scale[:, None, None]

    def fit(self, real: Tensor, sources: Tensor, rivals: Tensor, lead: float) -> None:
        """From (places, C) rows. It aims `lead` times the rivals' distance past the real mean."""
        self.centre, self.scale = standardisation(torch.cat([real[: len(sources)], sources]), (0,))
        variances, axes = torch.linalg.eigh(torch.cov((real * self.scale).T, correction=0))
        padded = variances.clamp(min=0) + self.shrinkage
        self.whitening = self.scale[:, None] * axes * padded.rsqrt()
        self.mean, self.covariance = real.mean(0), torch.diag(variances / padded)
        self.lead = lead * (self.mean - rivals.mean(0)) @ self.whitening

    def forward(self, made: Tensor, step: Tensor) -> Tensor:
        """(places, C) -> the running gap's size, with its gradient through this step's share."""
        white = (made - self.mean) @ self.whitening
        mean, covariance = white.mean(0) - self.lead, white.T @ white / len(white) - self.covariance
        share = 1 - MEMORY * (step > 0)
        self.mean_gap = self.mean_gap.lerp(mean.detach(), share)
        self.covariance_gap = self.covariance_gap.lerp(covariance.detach(), share)

        def along_gap(first: Tensor, second: Tensor) -> Tensor:
            return MEAN_WEIGHT * first @ self.mean_gap + (second * self.covariance_gap).sum()

        size = along_gap(self.mean_gap, self.covariance_gap)
        return along_gap(mean, covariance) / (2 * len(mean) * size + 1e-8).sqrt()


class MomentCritic(nn.Module):
    """`Moments` for each frozen stage."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = listed(Moments(channels) for channels in CHANNELS)

    @torch.no_grad()
    def fit(self, real: Tensor, sources: Tensor, rivals: Tensor, lead: float) -> None:
        """From (N, 3, H, W) crops: of the domain, of sources, and of what it should be unlike."""

        def described(pictures: Tensor) -> list[Tensor]:
            chunks = [map(rows, frozen_features(chunk)) for chunk in pictures.split(CHUNK)]
            return [torch.cat(stage) for stage in zip(*chunks, strict=True)]

        sets = map(described, (real, sources, rivals))
        for stage, *features in zip(self.stages, *sets, strict=True):
            stage.fit(*features, lead)

    def forward(self, made: Tensor, sources: Tensor, step: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The loss for `made`, and its and its sources' standardised features in the last stage."""
        features, content = frozen_features(made), frozen_features(sources)[-1]
        with torch.autocast(made.device.type, enabled=False):
            parts = zip(SHARES, self.stages, features, strict=True)
            loss = torch.stack([share * stage(rows(x), step) for share, stage, x in parts]).sum()
        last = self.stages[-1]
        return loss, last.standardise(features[-1]), last.standardise(content)
