"""Settings. Every field is a flag of the command. Imports no torch, so that --help is quick."""

from dataclasses import dataclass, fields
from typing import Literal, get_args, get_origin

from imagetrans.errors import ImagetransError

POSITIVE = {
    *("batch", "width", "critic_width", "lr", "critic_lr", "blocks", "kernel", "code"),
    *("adapt_batch", "adapt_lr", "steps", "adapt_steps", "devices", "nodes", "save_every"),
    "exemplars",
}
KINDS: dict[object, str] = {int: "a whole number", float: "a number", bool: "True or False"}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Checked:
    """Refuses values out of range when it is made."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if get_origin(field.type) is Literal:
                choices = get_args(field.type)
                self.require(field.name, value in choices, " or ".join(map(str, choices)))
                continue
            kinds = get_args(field.type) or (field.type,)  # one type, or it and None
            fits = isinstance(value, (*kinds, int) if float in kinds else kinds)
            self.require(field.name, fits, KINDS[kinds[0]])
            if value is not None:
                self.require(field.name, abs(value) < 2**63, "finite and below 2**63")
                self.require(field.name, value > 0 or field.name not in POSITIVE, "above 0")
                self.require(field.name, value >= 0, "0 or more")

    def require(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise ImagetransError(f"{flag(name)} must be {rule}, not {getattr(self, name)!r}")


@dataclass(frozen=True)
class Runtime(Checked):
    """Where and how a run proceeds. These may change when it resumes."""

    stop_after: int | None = None
    """Save and stop at this step, without changing the schedule."""
    save_every: int | None = None
    """Steps between checkpoints; by default a twentieth of the run, from 50 to 2,000."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    devices: int = 1
    """Processes on each machine. They split --batch between them."""
    nodes: int = 1
    """Machines, when started by torchrun."""
    precision: Literal["32", "bf16"] = "32"
    quiet: bool = False
    """Show no progress bar."""


@dataclass(frozen=True)
class Training(Checked):
    """What every method has."""

    size: int = 256
    """Side of the training pictures: a multiple of 8, from 16."""
    steps: int = 100_000
    seed: int = 0
    batch: int = 1
    """Pictures from each side in a step, over all processes."""
    lr: float = 2e-4
    critic_lr: float = 2e-4
    muon: float = 0.0
    """Above 0: train the inner convolutions with Muon at this rate, in place of Adam."""
    beta1: float = 0.5
    beta2: float = 0.999
    decay: bool = False
    """Lower the learning rates to zero over the second half."""
    average: float = 0.0
    """Decay of the running average of weights that is exported; 0 exports the last ones."""
    width: int = 64
    """Channels of the first layer."""
    critic_width: int = 64
    critic_layers: int = 5
    """Convolutions in the discriminator; 5 is the 70x70 PatchGAN."""
    critic_norm: bool = True
    """Instance norm in the discriminator."""
    diff_augment: bool = False
    """Differentiable augmentation of all that the discriminator sees."""
    margin: float = 0.117
    """Load pictures this much larger than --size, and crop at random (286 for 256)."""
    flip: bool = True
    rotate: float = 0.0
    """Largest random rotation, in degrees."""
    shift: float = 0.0
    """Largest random sideways shift, as a share of the width."""
    native: bool = True
    """Translate pictures at their own size. Otherwise shrink them to --size first."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("size", self.size >= 16 and self.size % 8 == 0, "a multiple of 8, from 16")
        self.require("size", self.size <= 2048, "at most 2048")
        for name in ("width", "critic_width"):
            self.require(name, getattr(self, name) <= 1024, "at most 1024")
        self.require("critic_layers", self.critic_layers >= 3, "3 or more")
        for name in ("average", "beta1", "beta2", "margin"):
            self.require(name, getattr(self, name) < 1, "below 1")

    @property
    def load_size(self) -> int:
        return round(self.size * (1 + self.margin))


@dataclass(frozen=True)
class CDGANConfig(Training):
    """CD-GAN. A loss with a weight of 0 is not computed."""

    reconstruction: float = 10.0
    latent: float = 0.1
    classification: float = 0.1
    cycle: float = 10.0
    structure: float = 0.0
    """Weight of keeping the input's edges: a cheaper stand-in for the cycle."""
    colour: float = 0.0
    """Weight of keeping which parts of the input are redder, greener or bluer."""
    palette: float = 0.0
    """Weight of keeping the overall colours between the input's and the target's typical ones."""
    classifier_batch: int = 0
    """Further real pictures that the domain classifier learns from in a step."""
    share: Literal[1, 2, 3, 4] = 1
    """Layers that the two sides share, counted in from both ends."""
    blocks: int = 4
    """Residual blocks in an encoder, and in a generator."""
    kernel: Literal[3, 5, 7] = 7
    """Kernel of the layers that touch the pixels."""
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


@dataclass(frozen=True)
class CycleGANConfig(Training):
    """CycleGAN, between two domains."""

    cycle: float = 10.0
    identity: float = 0.0
    network: Literal["resnet", "conv"] = "resnet"
    """The networks of OST's papers at 256 and at 32 pixels."""
    blocks: int = 6
    """Residual blocks on each side of the code."""
    pool: int = 50
    """Earlier translations that the discriminators also see."""
    source_pictures: int = 0
    """Use only this many pictures of the first domain, chosen by --seed; 0 uses all."""


@dataclass(frozen=True)
class OSTConfig(Training):
    """OST's phase I, and the defaults for its phase II."""

    network: Literal["redraw", "resnet", "conv"] = "resnet"
    """`redraw` is for one shape such as a digit; the others are the paper's autoencoders."""
    reconstruction: float = 10.0
    adversarial: float = 1.0
    kl: float = 0.1
    """Paper's networks: weight of the mean squared code."""
    code_noise: bool = False
    """Paper's networks: add unit noise to the code while training."""
    blocks: int = 6
    """resnet: residual blocks on each side of the code."""
    unshared: Literal[0, 1, 2] = 0
    """resnet: stride-2 layers that each domain owns, besides the outermost layer."""
    pool: int = 0
    """Paper's networks: earlier outputs that the discriminator also sees."""
    skip: bool = False
    """Paper's networks: generate the change to the input, not the whole picture."""
    retouch: bool = False
    """Paper's networks: learn to restore target pictures whose surface was changed."""
    palette: float = 0.0
    """Paper's networks: first move a picture's colours this share of the way to the target's."""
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

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("palette", self.palette <= 1, "at most 1")
        if self.network == "redraw":  # its layers span the picture, so they grow with its area
            self.require("size", self.size <= 128, "at most 128 for --network redraw")
            self.require("width", self.width >= 2, "2 or more for --network redraw")


@dataclass(frozen=True)
class AdaptConfig(Checked):
    """OST's phase II. Settings left out come from the run."""

    steps: int | None = None
    seed: int = 0
    batch: int | None = None
    """Views of the examples in a step, and as many target pictures."""
    lr: float | None = None
    augment: bool = True
    """Augment the examples and the target pictures."""
    cycle: Literal["one-way", "two-way", "none"] = "one-way"
    """Paper's networks: A->B->A, also B->A->B, or neither."""
    shared: Literal["selective", "all", "frozen"] = "selective"
    """Paper's networks: shared layers learn from the target's loss, from all, or from none."""
    start: Literal["copy", "random"] = "copy"
    """Paper's networks: the source's layers start as the target's, or at random."""
    cycle_weight: float = 10.0
    reconstruction_weight: float = 1.0


CONFIGS: dict[str, type[Training]] = {
    "cdgan": CDGANConfig,
    "ost": OSTConfig,
    "cyclegan": CycleGANConfig,
}
