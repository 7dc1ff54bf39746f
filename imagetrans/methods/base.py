"""What a method declares: its networks and losses to the trainer, and its presets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from imagetrans.data.augment import random_view
from imagetrans.data.tensors import to_unit
from imagetrans.errors import ImagetransError
from imagetrans.settings import SMALL_PICTURE, AdaptConfig, Training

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

    def select(self, data: list[Tensor]) -> list[Tensor]:
        """The pictures of each domain that the run trains on."""
        return data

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

    def part_for(self, weights: Tensor) -> tuple["Method", Tensor]:
        """The networks that translating towards `weights` needs, and their part of `weights`."""
        return self, weights

    def to_domain(self, pictures: Tensor, domain: int) -> Tensor:
        """Translate a batch of whole pictures at the training size."""
        weights = torch.eye(len(self.domains), device=pictures.device)[domain]
        return self.translate(pictures, weights.expand(len(pictures), -1)).clamp(-1, 1)

    def samples(self, pictures: Tensor) -> dict[str, Tensor]:
        """The rows of a sample grid, under their captions."""
        rows = {f"to {name}": self.to_domain(pictures, i) for i, name in enumerate(self.domains)}
        return {"input": pictures} | rows

    def named(self, *prefixes: str) -> list[str]:
        """The names of the parameters that start with one of `prefixes`."""
        return [name for name, _ in self.named_parameters() if name.startswith(prefixes)]

    def tensors(self) -> dict[str, Tensor]:
        """Parameters and buffers by name, with tied ones listed once."""
        return dict(self.named_parameters()) | dict(self.named_buffers())

    def inference_tensors(self) -> dict[str, Tensor]:
        """The tensors that translating needs: all but the discriminators and their pools."""
        return {
            name: tensor
            for name, tensor in self.tensors().items()
            if not (name.startswith("critic") or name.endswith(".kept"))
        }

    def views(self, pictures: Tensor) -> Tensor:
        """A batch of augmented pictures, drawn from bytes."""
        return self.augmented(pictures[torch.randint(len(pictures), (self.config.batch,))])

    def augmented(self, pixels: Tensor) -> Tensor:
        """Bytes (N, 3, load_size, load_size) -> a random view of each, (N, 3, size, size)."""
        config = self.config
        pictures = to_unit(pixels.to(next(self.parameters()).device))
        return random_view(pictures, config.size, config.rotate, config.shift, config.flip)


@dataclass(frozen=True)
class Spec:
    """A method as the registry knows it."""

    config: type[Training]
    presets: dict[str, Training]  # by name; one must be `cpu`
    build: Callable[[Any, Sequence[str]], Method]  # from a config and the domains' names
    domains: int | None = None  # how many it takes; None is two or more
    small_preset: str = "cpu"  # the default with a --size of 32 or less
    # Phase II, if it has one: from a config, domains, its own settings and the count of examples.
    adaptation: Callable[[Any, Sequence[str], AdaptConfig, int], Method] | None = None
    # Presets as each earlier release had them, so that the command that began a run resumes it.
    former_presets: list[dict[str, Training]] = field(default_factory=list)

    def preset(self, name: str) -> Training:
        if name not in self.presets:
            raise ImagetransError(f"no preset {name!r}; choose from {', '.join(self.presets)}")
        return self.presets[name]

    def default_preset(self, settings: dict[str, Any]) -> str:
        """`texture`, unless the size is small or a setting belongs to other networks."""
        size = settings.get("size")
        if isinstance(size, int) and size <= SMALL_PICTURE:
            return self.small_preset
        if "texture" not in self.presets or settings.get("network", "texture") != "texture":
            return "cpu"
        texture, cpu = self.presets["texture"], self.presets["cpu"]
        foreign = settings.keys() & (texture.unused() - cpu.unused())
        return "cpu" if foreign and "network" not in settings else "texture"
