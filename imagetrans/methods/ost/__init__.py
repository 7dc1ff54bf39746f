"""OST: translation from one example. The `paper` presets are the published method."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from imagetrans.methods.base import Method, Spec
from imagetrans.methods.ost.config import OSTConfig
from imagetrans.methods.ost.paper import OST, OSTAdaptation
from imagetrans.methods.ost.redraw import Redraw, RedrawAdaptation
from imagetrans.methods.ost.texture import TextureAdaptation, TextureOST
from imagetrans.methods.texture import TEXTURE
from imagetrans.settings import DIGITS, NARROW, WIDE, AdaptConfig

UNNORMALISED_32 = OSTConfig(
    **DIGITS,
    network="conv",
    steps=10_000,
    batch=64,
    adapt_batch=64,
    critic_layers=4,
    critic_norm=False,
    rotate=10.0,
    shift=0.08,
)
PAPER_256 = OSTConfig(rotate=7.0, pool=50)
CPU = replace(
    PAPER_256,
    size=64,
    width=16,
    critic_width=32,
    critic_layers=3,
    steps=1000,
    muon=0.003,
    lr=5e-4,
    critic_lr=5e-4,
    beta2=0.99,
    decay=True,
    average=0.99,
    blocks=1,
    unshared=1,
    rotate=0.0,
    pool=0,
    kl=0.0,
    reconstruction=1.0,
    skip=True,
    retouch=True,
    palette=0.85,
    critic_norm=False,
    diff_augment=True,
    adapt_steps=100,
)
REDRAW = OSTConfig(
    **DIGITS,
    network="redraw",
    steps=5000,
    batch=64,
    width=48,
    code=32,
    lr=2e-3,
    muon=0.02,
    beta1=0.9,
    beta2=0.99,
    decay=True,
    adapt_steps=8,
    adapt_batch=2,
    adapt_lr=0.05,
)
PAPER_32 = replace(
    UNNORMALISED_32,
    conv_norm=True,
    critic_norm=True,
    squared=True,
    reconstruction=1.0,
    adapt_cycle=1.0,
)
SCENES = OSTConfig(
    **TEXTURE,
    steps=2500,
    average=0.995,
    palette=0.7,
    simplify=1.8,
    adapt_steps=60,
    adapt_batch=2,
    adapt_lr=2e-4,
)
SHORT: dict[str, Any] = {
    **{"width": 32, "critic_width": 16, "steps": 2000, "batch": 16},
    **{"adapt_steps": 50, "adapt_batch": 2, "adapt_lr": 1e-3},
}


def build(config: OSTConfig, domains: Sequence[str]) -> Method:
    return {"texture": TextureOST, "redraw": Redraw}.get(config.network, OST)(config, domains)


def adaptation(
    config: OSTConfig, domains: Sequence[str], adapt: AdaptConfig, examples: int
) -> Method:
    if config.network == "redraw":
        return RedrawAdaptation(config, domains)
    if config.textured:
        return TextureAdaptation(config, domains, adapt)
    return OSTAdaptation(config, domains, adapt, examples)


SPEC = Spec(
    OSTConfig,
    presets={
        "texture": SCENES,
        "cpu": CPU,
        "digits-cpu": REDRAW,
        "gpu-256": replace(CPU, **WIDE, steps=20_000, batch=4, blocks=3, adapt_steps=500),
        "paper-digits-cpu": replace(PAPER_32, **SHORT),
        "paper-cpu": replace(PAPER_256, **NARROW, blocks=2, steps=2000, adapt_steps=200),
        "paper-32": PAPER_32,
        "paper-256": PAPER_256,
        "paper-facades": replace(PAPER_256, unshared=2),
    },
    build=build,
    domains=1,
    small_preset="digits-cpu",
    adaptation=adaptation,
    former_presets=[
        {
            "texture": replace(SCENES, sharp=False),
            "paper-digits-cpu": replace(UNNORMALISED_32, **SHORT),
            "paper-32": UNNORMALISED_32,
        }
    ],
)
