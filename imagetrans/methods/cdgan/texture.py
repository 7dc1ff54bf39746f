"""CD-GAN for brushwork: one generator for every pair of domains, and critics on frozen features.

Both sides share all layers. A content loss stands in for the cycle, reconstruction and latent
losses, so a step needs one pass of the generator. Real pictures of the other domains count as
fakes, which does the work of the paper's domain classifier.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from imagetrans.data.augment import simplified
from imagetrans.methods.base import Data, Losses, Method
from imagetrans.methods.cdgan.config import CDGANConfig
from imagetrans.methods.texture import calibration_crops, keeping_terms, random_crops
from imagetrans.networks import painter
from imagetrans.networks.frozen import FeatureCritic, Jitter
from imagetrans.networks.palette import DomainPalettes


class TextureCDGAN(Method):
    """Moves a picture's colours towards the target's, then paints it."""

    config: CDGANConfig
    stride = painter.STRIDE

    def __init__(self, config: CDGANConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        self.palettes = DomainPalettes(config.palette, len(domains))
        self.outer = painter.Outer(config.width, len(domains))
        self.inner = painter.Inner(config.width, config.blocks, len(domains))
        self.critic = FeatureCritic(config.critic_width, len(domains))

    def prepare(self, data: Data) -> None:
        self.palettes.fit(data)
        self.critic.calibrate(calibration_crops(self, data))

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        """Real crops and their domains; sources, their whole pictures' colours, and targets."""
        count, rows = len(data), 2 * self.config.batch
        # Without repeats, so that the critics see as many domains in each step as they can.
        domains = torch.cat([torch.randperm(count) for _ in range(rows // count + 1)])[:rows]
        real, colours = random_crops(self, [data[domain] for domain in domains.tolist()])
        source, origins = real, domains
        if self.config.focus:
            origins = domains * (torch.rand(rows) >= self.config.focus)
            source, colours = random_crops(self, [data[domain] for domain in origins.tolist()])
        targets = (origins + torch.randint(1, count, (rows,))) % count
        return real, domains.to(real.device), source, colours, targets.to(real.device)

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        real, domains, source, colours, targets = batch
        own, wanted = (F.one_hot(d, len(self.domains)).float() for d in (domains, targets))
        moved = simplified(self.palettes(source, wanted, colours), self.config.simplify)
        fake = painter.paint(self.outer, self.inner, self.outer, moved, wanted)
        jitter = Jitter.draw(real, self.config.grey)
        real_features, fake_features = (self.critic.features(jitter(x)) for x in (real, fake))
        # Without --focus the real crops are the sources too, which saves a pass.
        content = self.critic.features(jitter(source)) if self.config.focus else real_features
        adversarial, as_fake = self.critic.on_fakes(fake_features, wanted)
        as_real, foreign = self.critic.on_reals(real_features, own)
        keeping = keeping_terms(self.config, fake, moved, (fake_features[-1], content[-1]))
        # Reals weigh as much as both kinds of fake. With less, calling everything fake is a
        # minimum of the hinge loss, and the critics stay in it for hundreds of steps.
        weight = self.config.classification
        critic = {
            "real": (1 + weight) * as_real,
            "fake": as_fake,
            "classification": weight * foreign,
        }
        return {"generator": {"adversarial": adversarial} | keeping, "critic": critic}

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        moved = simplified(self.palettes(pictures, weights), self.config.simplify)
        return painter.paint(self.outer, self.inner, self.outer, moved, weights)
