"""The papers' training steps, written plainly: one term at a time, in the papers' symbols.

Tests hold the trainer to these, and the benchmark times it against them. Nothing else uses them.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from imagetrans.methods.base import Data, Method
from imagetrans.methods.cdgan.paper import CDGAN, LABEL_SCALE
from imagetrans.methods.ost.paper import OST, OSTAdaptation
from imagetrans.networks.autoencoders import through
from imagetrans.networks.critic import as_fake, as_real, l1
from imagetrans.training.optimiser import seed_step

# The generators' loss, and a function that gives the discriminators' from the same fakes.
Pair = tuple[Tensor, Callable[[], Tensor]]


def cdgan(m: CDGAN, x: Tensor, l_x: Tensor, y: Tensor, l_y: Tensor) -> Pair:
    E, D, c = m.encoders, m.critics, m.config
    real, domain = (x, y), (l_x, l_y)
    label = [F.one_hot(d, len(m.domains)).float() for d in domain]

    def G(side: int, code: Tensor) -> Tensor:
        return m.generators[side](code, LABEL_SCALE * label[side]).tanh()

    total, fakes = torch.zeros(()), {}
    for here, there in ((0, 1), (1, 0)):
        code = E[here](real[here])
        fake = fakes[there] = G(there, code)
        scores, logits = D[there].with_domains(fake, label[there])
        recoded = E[there](fake)
        total = total + as_real(scores) + c.classification * F.cross_entropy(logits, domain[there])
        total = total + c.reconstruction * F.mse_loss(G(here, code), real[here])
        total = total + c.latent * l1(recoded, code) + c.cycle * l1(G(here, recoded), real[here])

    def critic() -> Tensor:
        loss = torch.zeros(())
        for side in (0, 1):
            scores, logits = D[side].with_domains(real[side], label[side])
            loss = loss + (as_real(scores) + as_fake(D[side](fakes[side].detach()))) / 2
            loss = loss + c.classification * F.cross_entropy(logits, domain[side])
        return loss

    return total, critic


def phase_one(m: OST, b: Tensor) -> Pair:
    c = m.config
    error = F.mse_loss if c.squared else l1
    code = m.shared.encode(m.b.encode(b))
    again = m.b.decode(m.shared.decode(code)).tanh()
    total = c.reconstruction * error(again, b) + c.kl * code.square().mean()
    total = total + c.adversarial * as_real(m.critic(again))
    return total, lambda: (as_real(m.critic(b)) + as_fake(m.critic(again.detach()))) / 2


def phase_two(m: OSTAdaptation, b: Tensor, x: Tensor) -> Pair:
    error = F.mse_loss if m.config.squared else l1
    m.shared.requires_grad_(False)  # selective backpropagation
    again = through(m.a, m.shared, m.a, x).tanh()
    fake = through(m.a, m.shared, m.b, x).tanh()
    back = through(m.b, m.shared, m.a, fake).tanh()
    source = m.adapt.reconstruction_weight * error(again, x) + m.cycle_weight * error(back, x)
    source = source + m.config.adversarial * as_real(m.critic(fake))
    source.backward()
    m.shared.requires_grad_(True)
    target, critic = phase_one(m, b)
    return target, lambda: critic() + (as_real(m.critic(b)) + as_fake(m.critic(fake.detach()))) / 2


class PlainLoop:
    """Generators, then discriminators, each with a stock Adam."""

    def __init__(self, method: Method, data: Data) -> None:
        self.method = method.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
        self.data, self.step = data, 0
        method.prepare(data)
        self.losses: Callable[..., Pair] = {CDGAN: cdgan, OST: phase_one, OSTAdaptation: phase_two}[
            type(method)  # type: ignore[assignment]
        ]
        c, named = method.config, list(method.named_parameters())
        self.critics = [p for name, p in named if name.startswith("critic")]
        others = [p for name, p in named if not name.startswith("critic")]
        self.generator_adam = torch.optim.Adam(others, c.lr, (c.beta1, c.beta2))
        self.critic_adam = torch.optim.Adam(self.critics, c.critic_lr, (c.beta1, c.beta2))

    def advance(self) -> None:
        seed_step(self.method.config.seed, self.step)
        batch = self.method.draw(self.data)
        self.method.zero_grad()
        for parameter in self.critics:
            parameter.requires_grad_(False)
        generator_loss, critic_loss = self.losses(self.method, *batch)
        generator_loss.backward()
        self.generator_adam.step()
        for parameter in self.critics:
            parameter.requires_grad_(True)
        critic_loss().backward()
        self.critic_adam.step()
        self.step += 1
