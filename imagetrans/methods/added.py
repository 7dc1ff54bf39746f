"""A run with further domains. As in Domain-Bank, each has its own layers; no old one moves."""

from collections.abc import Sequence

import torch
from torch import Tensor

from imagetrans.methods.base import Data, Losses, Method
from imagetrans.methods.cdgan.config import CDGANConfig
from imagetrans.methods.cdgan.texture import TextureCDGAN
from imagetrans.methods.texture import keeping_terms, lost_edges, random_crops
from imagetrans.networks.frozen import Jitter
from imagetrans.networks.layers import listed
from imagetrans.networks.moments import MomentCritic

LOUDEST = 9 / 127.5  # the most that counts as calm, for a painting with no calm part
REAL_CROPS, OTHER_CROPS = 256, 48  # on which the critic is fitted
# A painter that aims at the domain's own features stops halfway, between it and the old domains.
# It aims this many times their distance beyond.
LEAD = 1.5


class AddedPainter(TextureCDGAN):
    """The texture generator for one domain.

    Its data is that domain's pictures, sources, and sources as the old domains paint them.
    """

    def __init__(self, config: CDGANConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        del self.critic
        self.critic_moments = MomentCritic()

    def prepare(self, data: Data) -> None:
        # A few pictures do not show how a domain's colours vary, so the parent's figure is a floor.
        inherited = self.palettes.deviation.clone()
        self.palettes.fit(data[:1])
        self.palettes.deviation.clamp_(min=inherited)
        if self.calm:
            self.calm.fit(data[:1])
            self.calm.calmest.clamp_(max=LOUDEST)
        views = []
        for pictures, count in zip(data, (REAL_CROPS, OTHER_CROPS, OTHER_CROPS), strict=True):
            crops = torch.cat([random_crops(self, [pictures])[0] for _ in range(count)])
            views.append(Jitter.draw(crops, self.config.grey)(crops))
        real, sources, rivals = views
        self.critic_moments.fit(real, sources, rivals, LEAD)

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        """Crops of sources, and their whole pictures' colours."""
        return random_crops(self, [data[1]] * 2 * self.config.batch)

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        source, colours = batch
        only, jitter = source.new_ones(len(source), 1), Jitter.draw(source, self.config.grey)
        fake, moved, terms = self.paint(self.palettes(source, only, colours), only)
        terms["moments"], made, content = self.critic_moments(jitter(fake), jitter(source), step)
        terms["edges"] = self.config.edges * lost_edges(fake, moved)
        return {"generator": terms | keeping_terms(self.config, fake, moved, (made, content))}


class Extended(Method):
    """A trained method, and a painter for each domain that was added to it."""

    def __init__(self, base: Method, painters: Sequence[Method]) -> None:
        parts = [base, *painters]
        super().__init__(base.config, [name for part in parts for name in part.domains])
        self.parts = listed(parts)
        self.stride = max(part.stride for part in parts)

    def shares(self, weights: Tensor) -> list[tuple[Method, Tensor]]:
        """Each part with its columns of `weights`, unless they are all 0."""
        columns = weights.split([len(part.domains) for part in self.parts], 1)
        return [
            (part, own)
            for part, own in zip(self.parts, columns, strict=True)
            if torch.compiler.is_compiling() or own.any()  # an export needs all
        ]

    def part_for(self, weights: Tensor) -> tuple[Method, Tensor]:
        used = self.shares(weights)
        return used[0] if len(used) == 1 else (self, weights)

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        """A blend across parts mixes their pictures."""
        output = torch.zeros_like(pictures)
        for part, own in self.shares(weights):
            share = own.sum(1, keepdim=True)
            made = part.translate(pictures, own / share.clamp(min=1e-12))
            output = output + share[..., None, None] * made
        return output

    def inference_tensors(self) -> dict[str, Tensor]:
        return {
            f"parts.{index}.{name}": tensor
            for index, part in enumerate(self.parts)
            for name, tensor in part.inference_tensors().items()
        }
