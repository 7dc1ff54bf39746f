"""CD-GAN (Yang et al. 2018): two encoders, generators and discriminators for many domains.

Side X is index 0 and side Y is index 1. A tensor for both sides holds X's rows, then Y's, so a
tied layer runs once for the two.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imagetrans.methods.base import Data, Losses, Method
from imagetrans.methods.cdgan.config import CDGANConfig
from imagetrans.networks.critic import Critic, as_fake, as_real, l1
from imagetrans.networks.layers import Residual, Stack, Unit, down, listed, plain, same, up
from imagetrans.networks.palette import Palette

SLOPE = 0.2
# The label enters through one weight a channel. As an input plane it would have a 3x3 kernel,
# so it is scaled up to learn about as quickly.
LABEL_SCALE = 4.0
SHARPNESS_SCALE = 3.0  # fine detail is faint, so its gain would otherwise learn slowly
PALETTE_SHARE = 0.8  # how far --palette moves colours towards the target's typical ones


def encoder(config: CDGANConfig) -> Stack:
    w = config.width
    layers = Stack([Unit(same(3, w, config.kernel), w, w)])
    layers.extend(Unit(down(c, 2 * c), 2 * c, 2 * c) for c in (w, 2 * w))
    return layers.extend(Residual(4 * w, SLOPE) for _ in range(config.blocks))


def generator(config: CDGANConfig, domains: int) -> Stack:
    # Instance norm removes a channel's mean, and with it a label that entered earlier.
    w, code = config.width, domains * (config.modulate or config.label_shift)
    layers = Stack(Residual(4 * w, SLOPE, domains, config.modulate) for _ in range(config.blocks))
    for index, c in enumerate((2 * w, w)):
        enlarge = up(2 * c, c, index < config.resize_conv)
        layers.append(Unit(enlarge, c, c, code=code, gain=config.modulate))
    output = same(w, 9 if config.skip else 3, config.kernel)
    if config.skip:
        output.weight.data *= 0.1  # start near the input
    return layers.append(plain(output))


def tie(x: Stack, y: Stack, depth: int, layers: int) -> nn.ModuleList:
    """Share `depth` layers from each end of the first `layers`."""
    for index in range(layers):
        if index < depth or index >= layers - depth:
            y[index] = x[index]
    return nn.ModuleList([x, y])


def both(stacks: nn.ModuleList, x: Tensor, code: Tensor | None = None) -> Tensor:
    """Side X's layers on the first half of the rows, and side Y's on the second."""
    codes = (None, None) if code is None else code.chunk(2)
    halves: Sequence[Tensor] = ()
    for first, second in zip(*stacks, strict=True):
        if first is second:
            x, halves = first(torch.cat(list(halves)) if halves else x, code), ()
        else:
            a, b = halves or x.chunk(2)
            halves = (first(a, codes[0]), second(b, codes[1]))
    return torch.cat(list(halves)) if halves else x


def swap(x: Tensor) -> Tensor:
    """Exchange the rows of the two sides."""
    return torch.cat(x.chunk(2)[::-1])


def edge_distance(a: Tensor, b: Tensor) -> Tensor:
    """1 minus the correlation of brightness edges, which leaves colour and tone free."""
    edges = []
    for pictures in (a, b):
        grey = pictures.mean(1, keepdim=True)
        edges.append(torch.cat([grey.diff(dim=d).flatten(1) for d in (2, 3)], 1))
    return 1 - F.cosine_similarity(edges[0], edges[1], eps=1e-3).mean()


def colour_distance(a: Tensor, b: Tensor) -> Tensor:
    """1 minus the correlation of hues, which leaves their mean and their strength free."""
    hues = (p - p.mean(1, keepdim=True) for p in (a, b))
    first, second = ((h - h.mean((2, 3), keepdim=True)).flatten(1) for h in hues)
    return 1 - F.cosine_similarity(first, second, eps=1.0).mean()


class CDGAN(Method):
    """The paper's networks and losses, with the switches of the `cpu` preset."""

    config: CDGANConfig

    def __init__(self, config: CDGANConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        count, layers = len(domains), 3 + config.blocks
        self.encoders = tie(encoder(config), encoder(config), config.share, layers)
        # The output layer is never shared.
        generators = generator(config, count), generator(config, count)
        self.generators = tie(*generators, config.share, layers - 1)
        critics = 1 if config.one_critic else 2
        self.critics = listed(Critic(config, count, config.projection) for _ in range(critics))
        self.palettes = listed(Palette(PALETTE_SHARE) for _ in domains if config.palette)

    def prepare(self, data: Data) -> None:
        for palette, pixels in zip(self.palettes, data, strict=False):
            palette.fit(pixels)

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        """Two different domains for each row, every pair equally likely whatever their sizes."""
        count, rows = len(data), (self.config.batch,)
        first = torch.randint(count, rows)
        second = (first + torch.randint(1, count, rows)) % count
        batch = [self.pick(data, domains) for domains in (first, second)]
        if self.config.classifier_batch:
            batch.append(self.pick(data, torch.randint(count, (self.config.classifier_batch,))))
        return tuple(part for pair in batch for part in pair)

    def pick(self, data: Data, domains: Tensor) -> tuple[Tensor, Tensor]:
        """A random view of a random picture from each of `domains`, and those domains."""
        pixels = torch.stack([data[d][torch.randint(len(data[d]), ())] for d in domains.tolist()])
        pictures = self.augmented(pixels)
        return pictures, domains.to(pictures.device)

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        config = self.config
        x, l_x, y, l_y, *further = batch
        real, domain = torch.cat([x, y]), torch.cat([l_x, l_y])
        label = F.one_hot(domain, len(self.domains)).float()
        code = both(self.encoders, real)  # [E_X(x); E_Y(y)]
        fake = self.generate(swap(code), label, swap(real))  # [x^; y^]
        fake_scores, fake_logits = self.criticise(fake, label)
        real_scores, real_logits = self.criticise(real, label)
        # A mean over both sides is half of the sum of their terms.
        terms = {"adversarial": 2 * as_real(fake_scores)}
        critic = {"real": as_real(real_scores), "fake": as_fake(fake_scores)}
        if config.classification:
            weight = 2 * config.classification
            terms["classification"] = weight * F.cross_entropy(fake_logits, domain)
            known = domain
            if further:
                more = [c.classify(c.features(further[0])) for c in self.critics]
                real_logits = torch.cat([real_logits, *more])
                known = torch.cat([domain, further[1].repeat(len(more))])
            critic["classification"] = weight * F.cross_entropy(real_logits, known)
        if config.reconstruction:
            again = self.generate(code, label, real)
            terms["reconstruction"] = 2 * config.reconstruction * F.mse_loss(again, real)
        if config.structure:
            terms["structure"] = 2 * config.structure * edge_distance(fake, swap(real))
        if config.colour:
            terms["colour"] = 2 * config.colour * colour_distance(fake, swap(real))
        if config.palette:
            misses = torch.stack([palette.miss(fake, swap(real)) for palette in self.palettes], 1)
            terms["palette"] = 2 * config.palette * (misses * label).sum(1).mean()
        if config.latent or config.cycle:
            recoded = swap(both(self.encoders, fake))  # [E_Y(y^); E_X(x^)]
            if config.latent:
                terms["latent"] = 2 * config.latent * l1(recoded, code)
            if config.cycle:
                back = self.generate(recoded, label, swap(fake))
                terms["cycle"] = 2 * config.cycle * l1(back, real)
        return {"generator": terms, "critic": critic}

    def generate(self, code: Tensor, label: Tensor, source: Tensor) -> Tensor:
        return self.pixels(both(self.generators, code, LABEL_SCALE * label), source)

    def pixels(self, output: Tensor, source: Tensor) -> Tensor:
        if not self.config.skip:
            return output.tanh()
        gain, offset, sharpness = output.chunk(3, 1)
        soft = F.avg_pool2d(source, 3, 1, 1, count_include_pad=False)
        return source * (1 + gain) + offset + SHARPNESS_SCALE * sharpness * (source - soft)

    def criticise(self, pictures: Tensor, label: Tensor) -> tuple[Tensor, Tensor]:
        count = len(self.critics)
        parts = zip(self.critics, pictures.chunk(count), label.chunk(count), strict=True)
        scores, logits = zip(*(c.with_domains(p, own) for c, p, own in parts), strict=True)
        return torch.cat(scores), torch.cat(logits)

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        output = self.generators[1](self.encoders[0](pictures), LABEL_SCALE * weights)
        return self.pixels(output, pictures)
