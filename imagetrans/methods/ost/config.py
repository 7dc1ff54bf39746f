"""OST's settings."""

from dataclasses import dataclass
from typing import Literal

from imagetrans.methods.texture import PIXEL_CRITIC, WithTexture
from imagetrans.settings import AdaptConfig

REDRAW_ONLY = {"code", "warp", "clutter", "exemplars"}
PAPER_ONLY = {"kl", "code_noise", "squared", "pool", "skip", "retouch", "adapt_cycle"}
ADVERSARIAL = {
    "reconstruction",
    "adversarial",
    "palette",
    "critic_lr",
    "critic_muon",
    "critic_momentum",
    "critic_width",
}
UNUSED = {
    "texture": REDRAW_ONLY | PAPER_ONLY | {"unshared", "conv_norm", "reconstruction"},
    "resnet": REDRAW_ONLY | {"conv_norm"},
    "conv": REDRAW_ONLY | {"blocks", "unshared"},
    "redraw": PAPER_ONLY
    | ADVERSARIAL
    | PIXEL_CRITIC
    | {"blocks", "unshared", "conv_norm", "native"},
}


@dataclass(frozen=True)
class OSTConfig(WithTexture):
    """OST's phase I, and the defaults for its phase II."""

    POSITIVE = (
        *WithTexture.POSITIVE,
        *("blocks", "code", "exemplars", "adapt_steps", "adapt_batch", "adapt_lr"),
    )

    network: Literal["texture", "redraw", "resnet", "conv"] = "resnet"
    """`texture` is for scenes, `redraw` for one shape such as a digit; the rest are the paper's."""
    conv_norm: bool = False
    """conv: instance norm after each inner convolution."""
    squared: bool = False
    """Paper's networks: squared errors for reconstruction and the cycle, not absolute ones."""
    reconstruction: float = 10.0
    adversarial: float = 1.0
    kl: float = 0.1
    """Paper's networks: weight of the mean squared code."""
    code_noise: bool = False
    """Paper's networks: add unit noise to the code while training."""
    blocks: int = 6
    """resnet and texture: residual blocks on each side of the code."""
    unshared: Literal[0, 1, 2] = 0
    """resnet: stride-2 layers that each domain owns, besides the outermost layer."""
    pool: int = 0
    """Paper's networks: earlier outputs that the discriminator also sees."""
    skip: bool = False
    """Paper's networks: generate the change to the input, not the whole picture."""
    retouch: bool = False
    """Paper's networks: learn to restore target pictures whose surface was changed."""
    palette: float = 0.0
    """First move a picture's colours this share of the way to the target's."""
    code: int = 32
    """redraw: channels of the code."""
    warp: float = 1.0
    """redraw: strength of the changes of pose that the network learns to undo."""
    clutter: float = 1.0
    """redraw: amount of clutter that the network learns to ignore."""
    exemplars: int = 2048
    """redraw: most target pictures kept in the model, to take colours from."""
    adapt_steps: int = 5000
    adapt_batch: int = 1
    adapt_lr: float = 2e-4
    adapt_cycle: float = 10.0
    """Paper's networks: the weight of the cycle in phase II."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("palette", self.palette <= 1, "at most 1")
        if self.network == "redraw":  # its layers span the picture, so they grow with its area
            self.require("size", self.size <= 128, "at most 128 for --network redraw")
            self.require("width", self.width >= 2, "2 or more for --network redraw")

    @property
    def textured(self) -> bool:
        return self.network == "texture"

    def unused(self) -> set[str]:
        return super().unused() | UNUSED[self.network]

    def adapt_defaults(self) -> AdaptConfig:
        return AdaptConfig(
            self.adapt_steps,
            batch=self.adapt_batch,
            lr=self.adapt_lr,
            cycle_weight=self.adapt_cycle,
        )

    def unused_in_phase_two(self) -> tuple[str, ...]:
        """The fields of `AdaptConfig` that these networks have no use for."""
        cycle = ("cycle", "cycle_weight", "reconstruction_weight")
        return {"texture": cycle, "redraw": (*cycle, "shared", "start")}.get(self.network, ())
