"""OST as published (Benaim and Wolf 2018). B is the target domain and A the source."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imagetrans.methods.base import Data, Losses, Method
from imagetrans.methods.ost.config import OSTConfig
from imagetrans.methods.ost.disguise import retouch
from imagetrans.networks.autoencoders import Half, autoencoder, through
from imagetrans.networks.critic import Critic, Pool, as_fake, as_real, l1
from imagetrans.networks.palette import Palette
from imagetrans.settings import AdaptConfig


def networks(config: OSTConfig) -> tuple[Half, Half]:
    return autoencoder(
        config.network, config.width, config.blocks, config.unshared, config.conv_norm
    )


def selective_objectives(method: Method, adapt: AdaptConfig) -> dict[str, list[str]]:
    """Selective backpropagation: the source's terms pass through the shared layers only."""
    shared = method.named("shared.")
    return {
        "generator": method.named("b.") + (shared if adapt.shared != "frozen" else []),
        "source": method.named("a.", "b.") + (shared if adapt.shared == "all" else []),
        "critic": method.named("critic."),
    }


class OST(Method):
    """Phase I: B's autoencoder."""

    config: OSTConfig

    def __init__(self, config: OSTConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        self.b, self.shared = networks(config)
        if config.skip:
            next(self.b.decode[-1].parameters()).data *= 0.1  # start near the input
        self.critic = Critic(config)
        self.pool = Pool(config.pool, config.size)
        self.palette = Palette(config.palette) if config.palette else nn.Identity()

    def prepare(self, data: Data) -> None:
        if isinstance(self.palette, Palette):
            self.palette.fit(data[0])

    def pixels(self, output: Tensor, source: Tensor) -> Tensor:
        return source + output.tanh() if self.config.skip else output.tanh()

    def error(self, output: Tensor, truth: Tensor) -> Tensor:
        return (
            F.mse_loss(output.float(), truth.float()) if self.config.squared else l1(output, truth)
        )

    def decode_shared(self, code: Tensor) -> Tensor:
        if self.config.code_noise:
            code = code + torch.randn(code.shape, device=code.device)
        return self.shared.decode(code)

    def phase_one(self, step: Tensor, b: Tensor) -> tuple[Losses, Tensor]:
        """L_I with its critic's terms, and the features that B's own decoder was given."""
        config = self.config
        seen = retouch(b) if config.retouch else b
        code = self.shared.encode(self.b.encode(seen))
        features = self.decode_shared(code)
        again = self.pixels(self.b.decode(features), seen)
        scores = self.critic(again)
        terms = {
            "reconstruction": config.reconstruction * self.error(again, b),
            # The KL of N(code, I) to N(0, I), up to a factor.
            "kl": config.kl * code.square().mean(),
            "adversarial": config.adversarial * as_real(scores),
        }
        critic = {
            "real": as_real(self.critic(b)) / 2,
            "fake": as_fake(self.pool.scores(self.critic, again, scores, step)) / 2,
        }
        return {"generator": terms, "critic": critic}, features

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        return self.phase_one(step, batch[0])[0]

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        pictures = self.palette(pictures)
        return self.pixels(through(self.b, self.shared, self.b, pictures), pictures)


class OSTAdaptation(OST):
    """Phase II: A's own layers, from the examples."""

    def __init__(
        self, config: OSTConfig, domains: Sequence[str], adapt: AdaptConfig, examples: int
    ) -> None:
        super().__init__(config, domains)
        self.adapt, self.examples = adapt, examples
        self.cycle_weight = config.adapt_cycle if adapt.cycle_weight is None else adapt.cycle_weight
        self.a, _ = networks(config)
        self.translation_pool = Pool(config.pool, config.size)

    def prepare(self, data: Data) -> None:
        if self.adapt.start == "copy":
            self.a.load_state_dict(self.b.state_dict())

    def objectives(self) -> dict[str, list[str]]:
        return selective_objectives(self, self.adapt)

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        b, x = batch[0], self.palette(batch[1])
        adapt = self.adapt
        losses, b_features = self.phase_one(step, b)
        features = self.decode_shared(self.shared.encode(self.a.encode(x)))
        fake = self.pixels(self.b.decode(features), x)  # A -> B
        again = self.pixels(self.a.decode(features), x)  # A -> A
        scores = self.critic(fake)
        terms = {
            "reconstruction": adapt.reconstruction_weight * self.error(again, x),
            "adversarial": self.config.adversarial * as_real(scores),
        }
        if adapt.cycle != "none":
            back = self.decode_shared(self.shared.encode(self.b.encode(fake)))
            terms["cycle"] = self.cycle_weight * self.error(
                self.pixels(self.a.decode(back), fake), x
            )
        # A batch samples the examples, so this estimates the sum of their terms.
        terms = {name: self.examples * term for name, term in terms.items()}
        if adapt.cycle == "two-way":
            there = self.pixels(self.a.decode(b_features), b)  # B -> A
            back = self.decode_shared(self.shared.encode(self.a.encode(there)))
            home = self.pixels(self.b.decode(back), there)
            terms["reverse_cycle"] = self.cycle_weight * self.error(home, b)
        # There are now two kinds of fake, so the real pictures count twice.
        pooled = self.translation_pool.scores(self.critic, fake, scores, step)
        losses["critic"]["real"] = 2 * losses["critic"]["real"]
        losses["critic"]["translation"] = as_fake(pooled) / 2
        return losses | {"source": terms}

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        pictures = self.palette(pictures)
        return self.pixels(through(self.a, self.shared, self.b, pictures), pictures)
