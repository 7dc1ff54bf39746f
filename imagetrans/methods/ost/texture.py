"""OST for brushwork, with critics on frozen features. B is the target domain and A the source.

Phase I learns to repaint target pictures whose texture was wiped out. Phase II gives the source
its own outer layers and trains them on the example. A content loss stands in for the cycle.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from imagetrans.data.augment import simplified
from imagetrans.methods.base import Data, Losses, Method
from imagetrans.methods.ost.config import OSTConfig
from imagetrans.methods.ost.paper import selective_objectives
from imagetrans.methods.texture import calibration_crops, keeping_terms, random_crops
from imagetrans.networks import painter
from imagetrans.networks.frozen import FeatureCritic, Jitter
from imagetrans.networks.palette import DomainPalettes
from imagetrans.settings import AdaptConfig


def label_of(pictures: Tensor) -> Tensor:
    """The one-hot label of the only domain: (N, 1)."""
    return pictures.new_ones(len(pictures), 1)


class TextureOST(Method):
    """Phase I: B's painter."""

    config: OSTConfig
    stride = painter.STRIDE

    def __init__(self, config: OSTConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        self.palettes = DomainPalettes(config.palette, 1)
        self.b = painter.Outer(config.width, 1)
        self.shared = painter.Inner(config.width, config.blocks, 1)
        self.critic = FeatureCritic(config.critic_width, 1)

    def prepare(self, data: Data) -> None:
        self.palettes.fit(data)
        self.critic.calibrate(calibration_crops(self, data))

    def prepared(self, pictures: Tensor, weights: Tensor) -> Tensor:
        return simplified(self.palettes(pictures, weights), self.config.simplify)

    def paint(self, source: painter.Outer, pictures: Tensor) -> Tensor:
        return painter.paint(source, self.shared, self.b, pictures, label_of(pictures))

    def painting_terms(
        self, source: painter.Outer, pictures: Tensor, content: Tensor, jitter: Jitter
    ) -> tuple[dict[str, Tensor], Tensor]:
        """The painter's terms and the critic's loss. `content` holds the deep features to keep."""
        fake = self.paint(source, pictures)
        features = self.critic.features(jitter(fake))
        adversarial, as_fake = self.critic.on_fakes(features, label_of(fake))
        keeping = keeping_terms(self.config, fake, pictures, (features[-1], content))
        return {"adversarial": self.config.adversarial * adversarial} | keeping, as_fake

    def phase_one(self, b: Tensor, repainted: int) -> Losses:
        """The critic sees all of `b` as real, and the first `repainted` rows are repainted."""
        jitter, rows = Jitter.draw(b, self.config.grey), slice(repainted)
        real = self.critic.features(jitter(b))
        # A source has less structure than the target's strokes leave behind, so wipe out more.
        plain = simplified(b[rows], self.config.simplify * float(1 + 1.2 * torch.rand(())))
        terms, as_fake = self.painting_terms(self.b, plain, real[-1][rows], jitter[rows])
        as_real, _ = self.critic.on_reals(real, label_of(b))
        return {"generator": terms, "critic": {"real": as_real, "fake": as_fake}}

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        return self.phase_one(batch[0], len(batch[0]))

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        return self.paint(self.b, self.prepared(pictures, weights))


class TextureAdaptation(TextureOST):
    """Phase II: A's own layers, from crops of the examples."""

    def __init__(self, config: OSTConfig, domains: Sequence[str], adapt: AdaptConfig) -> None:
        super().__init__(config, domains)
        self.adapt = adapt
        self.a = painter.Outer(config.width, 1)

    def prepare(self, data: Data) -> None:
        if self.adapt.start == "copy":
            self.a.load_state_dict(self.b.state_dict())

    def objectives(self) -> dict[str, list[str]]:
        return selective_objectives(self, self.adapt)

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        return self.views(data[0]), *random_crops(self, [data[1]] * self.config.batch)

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        b, x, colours = batch
        losses = self.phase_one(b, 1)  # one row keeps the shared layers trained, at little cost
        x, jitter = self.palettes(x, label_of(x), colours), Jitter.draw(x, self.config.grey)
        content = self.critic.features(jitter(x))[-1]
        plain = simplified(x, self.config.simplify)
        terms, as_fake = self.painting_terms(self.a, plain, content, jitter)
        # The critic's fakes count by rows, so that together they weigh as much as its reals.
        critic, share = losses["critic"], 1 / (1 + len(x))
        critic |= {"fake": share * critic["fake"], "translation": (1 - share) * as_fake}
        return losses | {"source": terms}

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        return self.paint(self.a, self.prepared(pictures, weights))
