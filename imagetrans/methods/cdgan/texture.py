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
from imagetrans.methods.texture import calibration_crops, keeping_terms, lost_edges, random_crops
from imagetrans.networks import painter
from imagetrans.networks.calm import Calm, activity, detail_energy
from imagetrans.networks.frozen import FeatureCritic, Jitter
from imagetrans.networks.palette import DomainPalettes

CANDIDATES = 3  # real crops, of which the one most like the source is shown to the critics
EXCESS = 10.0  # weight of the strokes that the bound had to remove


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
        bound = Calm(config.calm, len(domains), config.soft_shapes, config.even_wash)
        self.calm = bound if config.calm else None

    def prepare(self, data: Data) -> None:
        self.palettes.fit(data)
        if self.calm:
            self.calm.fit(data)
        self.critic.calibrate(calibration_crops(self, data))

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        """Real crops and their domains; sources, their whole pictures' colours, and targets."""
        count, rows = len(data), 2 * self.config.batch
        if self.calm:
            return self.draw_alike(data)
        # Without repeats, so that the critics see as many domains in each step as they can.
        domains = torch.cat([torch.randperm(count) for _ in range(rows // count + 1)])[:rows]
        real, colours = random_crops(self, [data[domain] for domain in domains.tolist()])
        source, origins = real, domains
        if self.config.focus:
            origins = domains * (torch.rand(rows) >= self.config.focus)
            source, colours = random_crops(self, [data[domain] for domain in origins.tolist()])
        targets = (origins + torch.randint(1, count, (rows,))) % count
        return real, domains.to(real.device), source, colours, targets.to(real.device)

    def draw_alike(self, data: Data) -> tuple[Tensor, ...]:
        """As `draw`, with each real crop from its row's target and about as calm as its source."""
        count, rows = len(data), 2 * self.config.batch
        origins = torch.randint(count, (rows,)) * (torch.rand(rows) >= self.config.focus)
        steps = torch.cat([torch.randperm(count - 1) for _ in range(rows // (count - 1) + 1)])
        targets = (origins + 1 + steps[:rows]) % count
        source, colours = random_crops(self, [data[domain] for domain in origins.tolist()])
        real = alike_crops(self, [data[domain] for domain in targets.tolist()], source)
        return real, targets.to(real.device), source, colours, targets.to(real.device)

    def paint(self, pictures: Tensor, weights: Tensor) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """From pictures in the target's colours: paintings, what they keep to, and a loss."""
        plain = simplified(pictures, self.config.simplify)
        painted = painter.paint(self.outer, self.inner, self.outer, plain, weights)
        if not self.calm:
            return painted, plain, {}
        painted, excess = self.calm(painted, pictures, weights)
        return painted, pictures, {"excess": EXCESS * excess}

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        real, domains, source, colours, targets = batch
        own, wanted = (F.one_hot(d, len(self.domains)).float() for d in (domains, targets))
        fake, moved, terms = self.paint(self.palettes(source, wanted, colours), wanted)
        jitter = Jitter.draw(real, self.config.grey)
        real_features, fake_features = (self.critic.features(jitter(x)) for x in (real, fake))
        apart = self.config.focus or self.calm  # or else the real crops are the sources too
        content = self.critic.features(jitter(source)) if apart else real_features
        scores = self.critic.scores(fake_features)
        adversarial, as_fake = self.critic.fake_losses(scores, wanted)
        as_real, foreign = self.critic.on_reals(real_features, own)
        terms |= keeping_terms(self.config, fake, moved, (fake_features[-1], content[-1]))
        if self.config.distinct:
            terms["distinct"] = self.config.distinct * self.critic.naming_loss(scores, wanted)
        if self.config.edges:
            terms["edges"] = self.config.edges * lost_edges(fake, moved)
        # Reals weigh as much as both kinds of fake. With less, calling everything fake is a
        # minimum of the hinge loss, and the critics stay in it for hundreds of steps.
        weight = self.config.classification
        critic = {
            "real": (1 + weight) * as_real,
            "fake": as_fake,
            "classification": weight * foreign,
        }
        return {"generator": {"adversarial": adversarial} | terms, "critic": critic}

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        return self.paint(self.palettes(pictures, weights), weights)[0]


def alike_crops(method: Method, sets: Sequence[Tensor], sources: Tensor) -> Tensor:
    """A crop from each set: of a few, the one whose activity is nearest to its source's."""
    size, pixels = method.config.size, []
    for pictures in (pictures for pictures in sets for _ in range(CANDIDATES)):
        top, left = torch.randint(pictures.shape[3] - size + 1, (2,)).tolist()
        pixels.append(pictures[torch.randint(len(pictures), ()), :, top:, left:][:, :size, :size])
    crops = method.augmented(torch.stack(pixels))
    energies = map(detail_energy, (crops, sources))
    real, wanted = ((activity(x) + 0.01).log().mean((1, 2, 3)) for x in energies)
    nearest = (real.view(-1, CANDIDATES) - wanted[:, None]).abs().argmin(1)
    return crops.unflatten(0, (-1, CANDIDATES))[torch.arange(len(sets)), nearest]
