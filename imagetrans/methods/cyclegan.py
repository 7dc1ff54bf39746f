"""CycleGAN (Zhu et al. 2017), the baseline: a generator and a discriminator for each domain."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import torch
from torch import Tensor, nn

from imagetrans.methods.base import Losses, Method, Spec
from imagetrans.networks.autoencoders import autoencoder, through
from imagetrans.networks.critic import Critic, Pool, as_fake, as_real, l1
from imagetrans.networks.layers import listed
from imagetrans.settings import DIGITS, NARROW, Training


@dataclass(frozen=True)
class CycleGANConfig(Training):
    """CycleGAN, between two domains."""

    POSITIVE = (*Training.POSITIVE, "blocks")

    cycle: float = 10.0
    identity: float = 0.0
    network: Literal["resnet", "conv"] = "resnet"
    """The networks of OST's paper at 256 and at 32 pixels."""
    conv_norm: bool = False
    """conv: instance norm after each inner convolution."""
    blocks: int = 6
    """resnet: residual blocks on each side of the code."""
    pool: int = 50
    """Earlier translations that the discriminators also see."""
    source_pictures: int = 0
    """Use only this many pictures of the first domain, chosen by --seed; 0 uses all."""

    def unused(self) -> set[str]:
        return super().unused() | {"blocks" if self.network == "conv" else "conv_norm"}


class Generator(nn.Module):
    """An autoencoder that translates into one domain."""

    def __init__(self, config: CycleGANConfig) -> None:
        super().__init__()
        self.outer, self.inner = autoencoder(
            config.network, config.width, config.blocks, conv_norm=config.conv_norm
        )

    def forward(self, pictures: Tensor) -> Tensor:
        return through(self.outer, self.inner, self.outer, pictures).tanh()


class CycleGAN(Method):
    """Two generators, each trained to fool a discriminator and to undo the other."""

    config: CycleGANConfig

    def __init__(self, config: CycleGANConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        # Each is indexed by the domain that it makes or judges.
        self.generators = listed(Generator(config) for _ in domains)
        self.critics = listed(Critic(config) for _ in domains)
        self.pools = listed(Pool(config.pool, config.size) for _ in domains)

    def select(self, data: list[Tensor]) -> list[Tensor]:
        if not self.config.source_pictures:
            return data
        order = torch.randperm(
            len(data[0]), generator=torch.Generator().manual_seed(self.config.seed)
        )
        return [data[0][order[: self.config.source_pictures]], data[1]]

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        terms, critic_terms = {}, {}
        for target, side in enumerate("ab"):
            source, real = batch[1 - target], batch[target]
            generator, critic = self.generators[target], self.critics[target]
            fake = generator(source)
            scores = critic(fake)
            back = self.generators[1 - target](fake)
            terms[f"adversarial_{side}"] = as_real(scores)
            terms[f"cycle_{side}"] = self.config.cycle * l1(back, source)
            if self.config.identity:
                terms[f"identity_{side}"] = self.config.identity * l1(generator(real), real)
            pooled = self.pools[target].scores(critic, fake, scores, step)
            critic_terms[f"real_{side}"] = as_real(critic(real)) / 2
            critic_terms[f"fake_{side}"] = as_fake(pooled) / 2
        return {"generator": terms, "critic": critic_terms}

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        parts = [
            weight[:, None, None, None] * generator(pictures)
            for weight, generator in zip(weights.T, self.generators, strict=True)
            if torch.compiler.is_compiling() or weight.any()  # an export needs both
        ]
        return sum(parts[1:], parts[0])


UNNORMALISED_32 = CycleGANConfig(
    **DIGITS, network="conv", steps=40_000, batch=64, critic_layers=4, critic_norm=False, pool=0
)
PAPER_32 = replace(UNNORMALISED_32, conv_norm=True, critic_norm=True)
SHORT: dict[str, Any] = {"width": 32, "critic_width": 16, "steps": 2000, "batch": 8}

SPEC = Spec(
    CycleGANConfig,
    presets={
        "cpu": CycleGANConfig(**NARROW, blocks=2, steps=6000, decay=True),
        "digits-cpu": replace(PAPER_32, **SHORT),
        "paper-32": PAPER_32,
        "paper-256": CycleGANConfig(steps=200_000, decay=True),
    },
    build=CycleGAN,
    domains=2,
    former_presets=[{"digits-cpu": replace(UNNORMALISED_32, **SHORT), "paper-32": UNNORMALISED_32}],
)
