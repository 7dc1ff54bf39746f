"""Named settings. The `paper` ones are the published methods; the others are our best."""

from dataclasses import fields, replace
from typing import Any, TypeVar

from imagetrans.config import CDGANConfig, Checked, CycleGANConfig, OSTConfig, Training
from imagetrans.errors import ImagetransError

Settings = TypeVar("Settings", bound=Checked)

DIGITS: dict[str, Any] = {"size": 32, "margin": 0.0, "flip": False, "native": False}
SMALL: dict[str, Any] = {"size": 64, "width": 16, "critic_width": 16}
LARGE: dict[str, Any] = {
    "size": 256,
    "width": 64,
    "critic_width": 64,
    "lr": 3e-4,
    "critic_lr": 3e-4,
}

# After instance norm, every picture has nearly the same mean features, and the domain classifier
# on top of them learns nothing.
CDGAN_PAPER = CDGANConfig(
    lr=1e-4, critic_lr=1e-4, critic_layers=6, critic_norm=False, steps=200_000
)
CDGAN_CPU = CDGANConfig(
    **SMALL,
    steps=7000,
    batch=2,
    lr=1e-3,
    critic_lr=1e-3,
    beta2=0.99,
    decay=True,
    average=0.995,
    critic_norm=False,
    diff_augment=True,
    reconstruction=0.0,
    latent=0.0,
    classification=2.0,
    cycle=0.0,
    structure=1.0,
    colour=0.05,
    palette=2.0,
    classifier_batch=12,
    muon=0.003,
    share=4,
    blocks=1,
    kernel=3,
    resize_conv=1,
    modulate=True,
    skip=True,
    projection=True,
    one_critic=True,
)

OST_PAPER_32 = OSTConfig(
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
OST_PAPER_256 = OSTConfig(rotate=7.0, pool=50)
OST_CPU = replace(
    OST_PAPER_256,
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
OST_DIGITS = OSTConfig(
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
CYCLEGAN_32 = CycleGANConfig(
    **DIGITS, network="conv", steps=40_000, batch=64, critic_layers=4, critic_norm=False, pool=0
)

PRESETS: dict[str, dict[str, Training]] = {
    "cdgan": {
        "cpu": CDGAN_CPU,
        "gpu-256": replace(CDGAN_CPU, **LARGE, steps=50_000, batch=4, blocks=4, critic_layers=6),
        "paper-cpu": replace(CDGAN_PAPER, **SMALL, steps=4600),
        "paper-32": replace(CDGAN_PAPER, **DIGITS),
        "paper-256": CDGAN_PAPER,
    },
    "ost": {
        "cpu": OST_CPU,
        "digits-cpu": OST_DIGITS,
        "gpu-256": replace(OST_CPU, **LARGE, steps=20_000, batch=4, blocks=3, adapt_steps=500),
        "paper-digits-cpu": replace(
            OST_PAPER_32,
            width=32,
            critic_width=16,
            steps=2000,
            batch=16,
            adapt_steps=50,
            adapt_batch=2,
            adapt_lr=1e-3,
        ),
        "paper-cpu": replace(OST_PAPER_256, **SMALL, blocks=2, steps=2000, adapt_steps=200),
        "paper-32": OST_PAPER_32,
        "paper-256": OST_PAPER_256,
        "paper-facades": replace(OST_PAPER_256, unshared=2),
    },
    "cyclegan": {
        "cpu": CycleGANConfig(**SMALL, blocks=2, steps=6000, decay=True),
        "digits-cpu": replace(CYCLEGAN_32, width=32, critic_width=16, steps=2000, batch=8),
        "paper-32": CYCLEGAN_32,
        "paper-256": CycleGANConfig(steps=200_000, decay=True),
    },
}


def preset_config(method: str, preset: str | None, size: int | None = None) -> Training:
    """Without a name: `cpu`, or for OST at 32 pixels or fewer, `digits-cpu`."""
    if method not in PRESETS:
        raise ImagetransError(f"no method {method!r}; choose from {', '.join(PRESETS)}")
    if preset is None:
        preset = "digits-cpu" if method == "ost" and size is not None and size <= 32 else "cpu"
    if preset not in PRESETS[method]:
        names = ", ".join(PRESETS[method])
        raise ImagetransError(f"{method} has no preset {preset!r}; choose from {names}")
    return PRESETS[method][preset]


def with_settings(config: Settings, settings: dict[str, Any]) -> Settings:
    known = [field.name for field in fields(config)]
    for name in settings:
        if name not in known:
            raise ImagetransError(f"no setting {name!r}; choose from {', '.join(known)}")
    return replace(config, **settings)
