"""One update of all networks from one forward pass."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from imagetrans.errors import ImagetransError
from imagetrans.methods.base import Losses, Method
from imagetrans.training.muon import Muon

MUON_LEAST = 2000  # weights; the layers that touch pixels have fewer, and stay with Adam


def seed_step(seed: int, step: int, stream: int = 0) -> None:
    """Make every draw a function of the step, so that resuming needs no generator state."""
    value = int(np.random.SeedSequence([seed, step, stream]).generate_state(1)[0])
    torch.default_generator.manual_seed(value)
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed(value)


def flatten(losses: Losses) -> dict[str, Tensor]:
    return {
        f"{objective}/{name}": term.detach().float()
        for objective, terms in losses.items()
        for name, term in terms.items()
    }


def not_finite(step: int, term: str) -> ImagetransError:
    return ImagetransError(f"step {step}: {term} is not finite; try a lower --lr")


class Optimiser:
    """Updates `parameters`: the method's own, or stacked copies of them."""

    def __init__(self, method: Method, parameters: dict[str, Tensor]) -> None:
        self.config = config = method.config
        objectives = method.objectives()
        self.inputs = {key: [parameters[n] for n in names] for key, names in objectives.items()}
        names = {name for names in objectives.values() for name in names}
        self.parameters = {name: p for name, p in parameters.items() if name in names}
        groups: dict[str, list[Tensor]] = {"lr": [], "critic_lr": [], "muon": [], "critic_muon": []}
        least = MUON_LEAST * (2 if config.textured else 1)  # its pixel layers are wider
        for name, weight in self.parameters.items():
            inner = config.muon and weight.dim() == 4 and weight.numel() > least
            groups["critic_" * name.startswith("critic") + ("muon" if inner else "lr")].append(
                weight
            )
        self.muon = Muon(groups["muon"], config.beta1)
        momentum = config.beta1 if config.critic_momentum is None else config.critic_momentum
        self.muon.add_param_group({"params": groups["critic_muon"], "momentum": momentum})
        self.adam = torch.optim.Adam(
            [{"params": groups["lr"]}, {"params": groups["critic_lr"]}],
            betas=(config.beta1, config.beta2),
            fused=True,
        )

    def update(
        self, step: int, losses: Losses, combine: Callable[[Tensor], Tensor] | None = None
    ) -> None:
        """`combine` averages a tensor over processes."""
        for parameter in self.parameters.values():
            parameter.grad = None
        # With `inputs`, each objective's gradient reaches only its own weights, so the generator
        # and the critic can share one forward pass.
        for index, (objective, terms) in enumerate(losses.items(), 1):
            total = torch.stack([term.float().sum() for term in terms.values()]).sum()
            total.backward(inputs=self.inputs[objective], retain_graph=index < len(losses))
        if combine is not None:
            grads = [p.grad for p in self.parameters.values() if p.grad is not None]
            flat = combine(torch.cat([grad.flatten() for grad in grads]))
            for grad, part in zip(grads, flat.split([g.numel() for g in grads]), strict=True):
                grad.copy_(part.view(grad.shape))
        config = self.config
        scale = min(1.0, 2 * (1 - step / config.steps)) if config.decay else 1.0
        groups = self.adam.param_groups + self.muon.param_groups
        critic_muon = config.muon if config.critic_muon is None else config.critic_muon
        rates = config.lr, config.critic_lr, config.muon, critic_muon
        for group, rate in zip(groups, rates, strict=True):
            group["lr"] = rate * scale
        self.adam.step()
        self.muon.step()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{name}/{key}": value
            for name, parameter in self.parameters.items()
            for optimiser in (self.adam, self.muon)
            for key, value in optimiser.state.get(parameter, {}).items()
        }

    def load(self, state: dict[str, Tensor]) -> None:
        for path, value in state.items():
            name, key = path.split("/")
            parameter = self.parameters[name]
            # Fused Adam needs its moments laid out in memory as the parameter is.
            like = parameter.new_empty(()) if key == "step" else torch.empty_like(parameter)
            optimiser = self.muon if key == "momentum" else self.adam
            optimiser.state[parameter][key] = like.copy_(value)
