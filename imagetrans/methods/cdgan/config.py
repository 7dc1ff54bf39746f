"""CD-GAN's settings."""

from dataclasses import dataclass
from typing import Literal

from imagetrans.methods.texture import WithTexture

PAPER_ONLY = {
    *("reconstruction", "latent", "cycle", "structure", "colour", "classifier_batch", "share"),
    *("kernel", "label_shift", "modulate", "resize_conv", "skip", "projection", "one_critic"),
}
TEXTURE_ONLY = {"focus", "calm", "soft_shapes", "even_wash", "edges", "distinct"}


@dataclass(frozen=True)
class CDGANConfig(WithTexture):
    """CD-GAN. A loss with a weight of 0 is not computed."""

    POSITIVE = (*WithTexture.POSITIVE, "blocks")

    network: Literal["texture", "resnet"] = "resnet"
    """`texture` paints brushwork; `resnet` is the paper's."""
    reconstruction: float = 10.0
    latent: float = 0.1
    classification: float = 0.1
    cycle: float = 10.0
    structure: float = 0.0
    """Weight of keeping the input's edges: a cheaper stand-in for the cycle."""
    colour: float = 0.0
    """Weight of keeping which parts of the input are redder, greener or bluer."""
    palette: float = 0.0
    """texture: first move a picture's colours this share of the way to the target's.
    resnet: weight of a loss that keeps them near the target's."""
    focus: float = 0.0
    """texture: start this share of the training translations from the first of --domains."""
    calm: float = 0.0
    """texture: where the input is plain, paint at most this many times as strongly as the calmest
    part of a typical target picture. 0 sets no bound."""
    soft_shapes: float = 0.0
    """texture: widen --calm's bound by this many times the contrast of shapes such as clouds."""
    even_wash: bool = False
    """texture: under --calm, tint a plain area evenly right up to the shapes in it."""
    edges: float = 0.0
    """texture: weight of keeping the input's strong, fine edges, such as a face's features."""
    distinct: float = 0.0
    """texture: weight of looking more like the target than like the other domains."""
    classifier_batch: int = 0
    """Further real pictures that the domain classifier learns from in a step."""
    share: Literal[1, 2, 3, 4] = 1
    """Layers that the two sides share, counted in from both ends."""
    blocks: int = 4
    """Residual blocks in an encoder, and in a generator."""
    kernel: Literal[3, 5, 7] = 7
    """Kernel of the layers that touch the pixels."""
    label_shift: bool = False
    """Add the label after the generator's last norms too. Without it, the norms remove it."""
    modulate: bool = False
    """Let the label scale and shift every layer of the generator."""
    resize_conv: Literal[0, 1, 2] = 0
    """How many of the two enlargements convolve and resize, which leaves no checkerboard."""
    skip: bool = False
    """Generate a gain, an offset and a sharpness for each input pixel, not a new picture."""
    projection: bool = False
    """Tell the discriminator the domain, by projection."""
    one_critic: bool = False
    """Use one discriminator for both sides."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("palette", self.palette <= 1 or not self.textured, "at most 1 for texture")
        self.require("focus", self.focus <= 1, "at most 1")

    @property
    def textured(self) -> bool:
        return self.network == "texture"

    def unused(self) -> set[str]:
        if self.textured:
            return super().unused() | PAPER_ONLY
        idle = {"classifier_batch": not self.classification, "label_shift": self.modulate}
        return super().unused() | TEXTURE_ONLY | {name for name in idle if idle[name]}
