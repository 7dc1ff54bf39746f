"""What a method declares to the trainer."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from imagetrans.augment import jiggle
from imagetrans.config import Training
from imagetrans.tensors import to_unit

# objective -> term -> weighted scalar
Losses = dict[str, dict[str, Tensor]]
# Bytes (N, 3, H, W) for each domain. In phase II: the target's, then the examples.
Data = Sequence[Tensor]


class Method(nn.Module):
    """Networks and losses, with no loop. Discriminators have names that start with `critic`."""

    stride = 4  # the sides of a translated picture are multiples of this
    local = True  # False where the networks take whole pictures at the training size only

    def __init__(self, config: Training, domains: Sequence[str]) -> None:
        super().__init__()
        self.config = config
        self.domains = list(domains)

    def objectives(self) -> dict[str, list[str]]:
        """The parameters that each objective updates. Its gradient reaches no others."""
        critic = self.named("critic")
        rest = [name for name in self.named("") if name not in critic]
        return {"generator": rest, "critic": critic}

    def prepare(self, data: Data) -> None:
        """Set buffers that depend on the data, before the first step."""

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        """One step's batch. Processes split each tensor along its first axis."""
        return tuple(self.views(pictures) for pictures in data)

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        raise NotImplementedError

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        """(N, 3, H, W) -> (N, 3, H, W). `weights` is (N, domains): each target's share."""
        raise NotImplementedError

    def to_domain(self, pictures: Tensor, domain: int) -> Tensor:
        """Translate a batch of whole pictures at the training size."""
        weights = torch.eye(len(self.domains), device=pictures.device)[domain]
        return self.translate(pictures, weights.expand(len(pictures), -1)).clamp(-1, 1)

    def samples(self, pictures: Tensor) -> dict[str, Tensor]:
        """The rows of a sample grid, under their captions."""
        rows = {f"to {name}": self.to_domain(pictures, i) for i, name in enumerate(self.domains)}
        return {"input": pictures} | rows

    def named(self, *prefixes: str) -> list[str]:
        return [name for name, _ in self.named_parameters() if name.startswith(prefixes)]

    def tensors(self) -> dict[str, Tensor]:
        """Parameters and buffers by name, with tied ones listed once."""
        return dict(self.named_parameters()) | dict(self.named_buffers())

    def views(self, pictures: Tensor) -> Tensor:
        """A batch of augmented pictures, drawn from bytes."""
        return self.augmented(pictures[torch.randint(len(pictures), (self.config.batch,))])

    def augmented(self, pixels: Tensor) -> Tensor:
        config = self.config
        pictures = to_unit(pixels.to(next(self.parameters()).device))
        return jiggle(pictures, config.size, config.rotate, config.shift, config.flip)
