"""CycleGAN (Zhu et al. 2017), the baseline: a generator and a discriminator for each domain."""

from collections.abc import Sequence

from torch import Tensor, nn

from imagetrans.config import CycleGANConfig
from imagetrans.layers import listed
from imagetrans.methods.base import Losses, Method
from imagetrans.methods.critic import Critic, Pool, as_fake, as_real, l1
from imagetrans.methods.paper_networks import autoencoder, through


class Generator(nn.Module):
    def __init__(self, config: CycleGANConfig) -> None:
        super().__init__()
        self.outer, self.inner = autoencoder(config.network, config.width, config.blocks)

    def forward(self, pictures: Tensor) -> Tensor:
        return through(self.outer, self.inner, self.outer, pictures).tanh()


class CycleGAN(Method):
    config: CycleGANConfig

    def __init__(self, config: CycleGANConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        # Each is indexed by the domain that it makes or judges.
        self.generators = listed(Generator(config) for _ in domains)
        self.critics = listed(Critic(config) for _ in domains)
        self.pools = listed(Pool(config.pool, config.size) for _ in domains)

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
            if weight.any()
        ]
        return sum(parts[1:], parts[0])
