"""CD-GAN: one model for any number of domains. The `paper` presets are the published method."""

from collections.abc import Sequence
from dataclasses import replace

from imagetrans.methods.base import Method, Spec
from imagetrans.methods.cdgan.config import CDGANConfig
from imagetrans.methods.cdgan.paper import CDGAN
from imagetrans.methods.cdgan.texture import TextureCDGAN
from imagetrans.methods.texture import TEXTURE
from imagetrans.settings import DIGITS, NARROW, WIDE, Training

UNBOUNDED = CDGANConfig(
    **TEXTURE,
    steps=6000,
    average=0.997,
    palette=0.5,
    classification=0.7,
    content=0.07,
    simplify=1.2,
)
DETAIL_BOUNDED = replace(UNBOUNDED, calm=0.7, edges=0.3, palette=0.4)
CALM = replace(DETAIL_BOUNDED, soft_shapes=2.0, even_wash=True, content=0.12, distinct=0.2)
# What `add` trains: few steps from a trained generator, against a critic that is fitted at once.
ADDED = replace(
    CALM,
    steps=400,
    average=0.95,
    lr=1e-3,
    classification=0.0,
    distinct=0.0,
    calm=1.1,
    content=0.06,
    edges=0.1,
    simplify=1.5,
    palette=0.6,
)
CPU = CDGANConfig(
    **NARROW,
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


def paper_presets(label_shift: bool) -> dict[str, Training]:
    # The discriminator has no instance norm: after it, every picture has nearly the same mean
    # features, and the domain classifier on top of them learns nothing.
    paper = CDGANConfig(
        lr=1e-4,
        critic_lr=1e-4,
        critic_layers=6,
        critic_norm=False,
        steps=200_000,
        label_shift=label_shift,
    )
    return {
        "paper-cpu": replace(paper, **NARROW, steps=4600),
        "paper-32": replace(paper, **DIGITS),
        "paper-256": paper,
    }


def build(config: CDGANConfig, domains: Sequence[str]) -> Method:
    return (TextureCDGAN if config.textured else CDGAN)(config, domains)


SPEC = Spec(
    CDGANConfig,
    presets={
        "texture": CALM,
        "cpu": CPU,
        "gpu-256": replace(CPU, **WIDE, steps=50_000, batch=4, blocks=4, critic_layers=6),
        **paper_presets(label_shift=True),
    },
    build=build,
    former_presets=[
        {"texture": replace(UNBOUNDED, sharp=False), **paper_presets(label_shift=False)},
        {"texture": DETAIL_BOUNDED},
    ],
)
