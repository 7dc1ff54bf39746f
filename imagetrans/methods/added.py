"""A run with further domains. As in Domain-Bank, each has its own layers; no old one moves."""

from collections.abc import Sequence

import torch
from torch import Tensor

from imagetrans.methods.base import Data, Losses, Method
from imagetrans.methods.cdgan.texture import TextureCDGAN, alike_crops
from imagetrans.methods.texture import random_crops
from imagetrans.networks.layers import listed

LOUDEST = 9 / 127.5  # the most that counts as calm, for a painting with no calm part
MOST_ADVERSARIAL = 1.5  # the term's usual size, with a domain of many pictures


class AddedPainter(TextureCDGAN):
    """The texture networks for one domain. Its data is that domain's pictures, then sources."""

    def prepare(self, data: Data) -> None:
        # A few pictures do not show how a domain's colours vary, so the parent's figure is a floor.
        inherited = self.palettes.deviation.clone()
        super().prepare(data[:1])
        self.palettes.deviation.clamp_(min=inherited)
        if self.calm:
            self.calm.calmest.clamp_(max=LOUDEST)

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        losses = super().forward(step, *batch)
        # Critics learn a single picture by heart, and would then drown the terms that keep a face.
        term = losses["generator"]["adversarial"]
        losses["generator"]["adversarial"] = term * (MOST_ADVERSARIAL / term.detach()).clamp(max=1)
        return losses

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        rows = 2 * self.config.batch
        source, colours = random_crops(self, [data[1]] * rows)
        only = torch.zeros(rows, dtype=torch.long, device=source.device)
        return alike_crops(self, [data[0]] * rows, source), only, source, colours, only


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
