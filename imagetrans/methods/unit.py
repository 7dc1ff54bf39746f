"""UNIT (Liu et al. 2017) and, with more than two domains, Domain-Bank (Hui et al. 2017).

Each domain has a variational autoencoder and a discriminator. The autoencoders share the layers
next to the code, so any encoder's code suits any decoder. Both are baselines of CD-GAN's paper.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from imagetrans.methods.base import Data, Losses, Method, Spec
from imagetrans.networks.autoencoders import autoencoder
from imagetrans.networks.critic import Critic, as_fake, as_real, l1
from imagetrans.networks.layers import listed
from imagetrans.settings import NARROW, Training


@dataclass(frozen=True)
class UNITConfig(Training):
    """UNIT between two domains, and Domain-Bank among more."""

    POSITIVE = (*Training.POSITIVE, "blocks")

    reconstruction: float = 10.0
    cycle: float = 10.0
    kl: float = 0.01
    """Weight of the mean squared code, of a picture and of its translation."""
    blocks: int = 4
    """Residual blocks on each side of the code. The innermost is shared."""


class UNIT(Method):
    """Each step trains one pair of domains, in both directions."""

    config: UNITConfig

    def __init__(self, config: UNITConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        halves = [
            autoencoder("resnet", config.width, config.blocks, config.blocks + 1) for _ in domains
        ]
        self.own, self.shared = listed(own for own, _ in halves), halves[0][1]
        self.critics = listed(Critic(config) for _ in domains)

    def encode(self, pictures: Tensor, domain: int) -> Tensor:
        return self.shared.encode(self.own[domain].encode(pictures))

    def decode(self, code: Tensor, domain: int) -> Tensor:
        noisy = code + torch.randn_like(code) if self.training else code
        return self.own[domain].decode(self.shared.decode(noisy)).tanh()

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        """Pictures of two domains, and that pair in every row, so that processes agree on it."""
        pair = torch.randperm(len(data))[:2]
        return *(self.views(data[d]) for d in pair.tolist()), pair.expand(self.config.batch, 2)

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        config, pair, terms, critic = self.config, batch[2][0].tolist(), {}, {}
        for side, name in enumerate("ab"):
            source, target, pictures = pair[side], pair[1 - side], batch[side]
            code = self.encode(pictures, source)
            fake = self.decode(code, target)
            recoded, scores = self.encode(fake, target), self.critics[target](fake)
            again, back = self.decode(code, source), self.decode(recoded, source)
            terms[f"adversarial_{name}"] = as_real(scores)
            terms[f"reconstruction_{name}"] = config.reconstruction * l1(again, pictures)
            terms[f"cycle_{name}"] = config.cycle * l1(back, pictures)
            terms[f"kl_{name}"] = config.kl * (code.square().mean() + recoded.square().mean())
            critic[f"real_{name}"] = as_real(self.critics[source](pictures)) / 2
            critic[f"fake_{name}"] = as_fake(scores) / 2
        return {"generator": terms, "critic": critic}

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        """An input's domain is not known, so its code is the mean of the other domains' codes."""
        codes = torch.stack([self.encode(pictures, d) for d in range(len(self.domains))])
        others = (codes.sum(0) - codes) / (len(codes) - 1)
        parts = [
            weight[:, None, None, None] * self.decode(others[target], target)
            for target, weight in enumerate(weights.T)
            if torch.compiler.is_compiling() or weight.any()  # an export needs all
        ]
        return sum(parts[1:], parts[0])


PAPER = UNITConfig(lr=1e-4, critic_lr=1e-4, critic_layers=6, critic_norm=False, steps=200_000)

SPEC = Spec(
    UNITConfig,
    presets={
        "cpu": replace(PAPER, **NARROW, blocks=2, steps=6000, lr=1e-3, critic_lr=1e-3, decay=True),
        "paper-256": PAPER,
    },
    build=UNIT,
)
