"""Every preset learns a toy task: a square on a plain ground, in each domain's own two colours.

The score is the error against the true translation, where the unchanged input scores 1. Networks
are tiny and learning rates raised, so a run takes seconds. The losses are the presets' own. The
`texture` presets must add grain, which no tint can.
"""

from dataclasses import replace

import pytest
import torch

from imagetrans.data.tensors import to_unit
from imagetrans.methods import METHODS, spec_of
from imagetrans.runs import Run
from imagetrans.settings import Runtime
from imagetrans.training.loop import Trainer

# ground, square
COLOURS = {"red": [(200, 40, 40), (250, 220, 90)], "blue": [(30, 50, 190), (110, 230, 250)]}
SMALL = {"size": 16, "margin": 0.0, "width": 8, "critic_width": 8, "batch": 2}
QUICK = {"lr": 5e-3, "critic_lr": 3e-3, "decay": True}


def squares(domain, count=32, seed=0, side=16):
    """The same seed gives the same places in every domain."""
    corners = torch.randint(
        1, side - 7, (count, 2, 1), generator=torch.Generator().manual_seed(seed)
    )
    inside = (torch.arange(side) >= corners) & (torch.arange(side) < corners + 7)
    mask = inside[:, 0, :, None] & inside[:, 1, None, :]
    return torch.tensor(COLOURS[domain], dtype=torch.uint8)[mask.long()].permute(0, 3, 1, 2)


def toy_config(method, preset, steps):
    config = replace(spec_of(method).preset(preset), **SMALL | QUICK, steps=steps)
    return replace(config, blocks=1)


def trained(run, data, start=None):
    method = run.build()
    if start is not None:
        method.load_state_dict(start.state_dict(), strict=False)
    trainer = Trainer(method, data, Runtime(device="cpu", precision="32"))
    for _ in range(run.config.steps):
        trainer.advance()
    return trainer.averaged.eval()


@torch.no_grad()
def error(method, source, target):
    given, truth = (to_unit(squares(domain, seed=9)) for domain in (source, target))
    made = method.to_domain(given, method.domains.index(target))
    return float((made - truth).abs().mean() / (given - truth).abs().mean())


def presets(method):
    """All but `texture`. Presets that differ only in what the toy replaces are trained once."""
    names = [name for name in spec_of(method).presets if name != "texture"]
    distinct = {replace(toy_config(method, name, 1), native=True): name for name in names}
    return [(method, name) for name in distinct.values()]


def test_every_method_has_a_toy_task():
    assert set(METHODS) == {"cdgan", "cyclegan", "ost", "unit"}


@pytest.mark.parametrize(
    ("method", "preset"), presets("cdgan") + presets("cyclegan") + presets("unit")
)
def test_red_and_blue_are_exchanged_with_under_half_the_error(method, preset):
    run = Run(method, toy_config(method, preset, 40), list(COLOURS), "", "")
    model = trained(run, [squares("red"), squares("blue", seed=1)])
    errors = error(model, "red", "blue"), error(model, "blue", "red")
    assert max(errors) < 0.5


@pytest.mark.parametrize(("method", "preset"), presets("ost"))
def test_one_red_example_turns_red_to_blue_with_under_half_the_error(method, preset):
    config, target = toy_config(method, preset, 60), squares("blue")
    first = trained(Run(method, config, ["blue"], "", ""), [target])
    run = Run(method, replace(config, steps=30), ["blue"], "", "", config.adapt_defaults(), 1)
    second = trained(run, [target, squares("red", 1, seed=1)], first)
    assert error(second, "red", "blue") < 0.5


PLAIN, GRAINY = 2, 20  # the noise's standard deviation, in levels


def noisy(strength, seed):
    grey = squares("red", seed=seed, side=32).float().mean(1, keepdim=True)
    noise = torch.randn(grey.shape, generator=torch.Generator().manual_seed(seed))
    return (grey + strength * noise).clamp(0, 255).byte().expand(-1, 3, -1, -1)


@torch.no_grad()
def grain(method, domain):
    """The grain of a plain picture's translation. A grainy picture has 1, and the input 0.1."""
    made, real = method.to_domain(to_unit(noisy(PLAIN, 9)), domain), to_unit(noisy(GRAINY, 9))
    return float(made.diff(dim=2).abs().median() / real.diff(dim=2).abs().median())


def texture_run(method, domains, steps):
    config = replace(spec_of(method).preset("texture"), size=32, resolution=32, steps=steps)
    return Run(method, replace(config, width=16, critic_width=16, blocks=1), domains, "", "")


def test_texture_cdgan_paints_grain_for_the_domain_that_has_it():
    run = texture_run("cdgan", ["plain", "grainy"], 200)
    model = trained(run, [noisy(PLAIN, 0), noisy(GRAINY, 1)])
    assert grain(model, 1) > max(0.25, 1.5 * grain(model, 0))


def test_texture_ost_paints_the_targets_grain_from_one_example():
    run, target = texture_run("ost", ["grainy"], 150), noisy(GRAINY, 0)
    first = trained(run, [target])
    config = replace(run.config, steps=20, lr=2e-4, muon=1e-3)
    run = replace(run, config=config, adapt=config.adapt_defaults())
    assert grain(trained(run, [target, noisy(PLAIN, 1)[:1]], first), 0) > 0.4
