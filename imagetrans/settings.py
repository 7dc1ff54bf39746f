"""Settings that all methods share. Every field is a flag. A method's own are beside it.

Imports no torch, so that --help is quick.
"""

from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Literal, TypeVar, get_args, get_origin

from imagetrans.errors import ImagetransError

KINDS: dict[object, str] = {int: "a whole number", float: "a number", bool: "True or False"}
SMALL_PICTURE = 32  # pixels along a side; up to here a picture has no texture to learn
# Parts of presets.
DIGITS: dict[str, Any] = {"size": 32, "margin": 0.0, "flip": False, "native": False}
NARROW: dict[str, Any] = {"size": 64, "width": 16, "critic_width": 16}
WIDE: dict[str, Any] = {"size": 256, "width": 64, "critic_width": 64, "lr": 3e-4, "critic_lr": 3e-4}

Settings = TypeVar("Settings", bound="Checked")


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Checked:
    """Settings that refuse values of the wrong type or out of range. No number is negative."""

    POSITIVE: ClassVar[tuple[str, ...]] = ()  # the fields that may not be 0 either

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
                self.require(field.name, value > 0 or field.name not in self.POSITIVE, "above 0")
                self.require(field.name, value >= 0, "0 or more")

    def require(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise ImagetransError(f"{flag(name)} must be {rule}, not {getattr(self, name)!r}")


@dataclass(frozen=True)
class Runtime(Checked):
    """Where and how a run proceeds. These may change when it resumes."""

    POSITIVE = ("devices", "nodes", "save_every")

    stop_after: int | None = None
    """Save and stop at this step, without changing the schedule."""
    save_every: int | None = None
    """Steps between checkpoints; by default a twentieth of the run, from 50 to 2,000."""
    snapshot_every: int | None = None
    """Steps between the models kept in snapshots/; by default every fourth checkpoint, 0 none."""
    overwrite: bool = False
    """Write to --out even if it holds other files or a run with other settings."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    devices: int = 1
    """Processes on each machine. They split --batch between them."""
    nodes: int = 1
    """Machines, when started by torchrun."""
    precision: Literal["auto", "32", "bf16"] = "auto"
    """`auto` is bf16 for the texture networks where the hardware has it, and otherwise 32."""
    quiet: bool = False
    """Show no progress bar."""


@dataclass(frozen=True)
class Training(Checked):
    """The settings of every method. A new field's default must be the earlier behaviour."""

    POSITIVE: ClassVar[tuple[str, ...]] = (
        *("steps", "batch", "lr", "critic_lr"),
        *("width", "critic_width"),
    )

    size: int = 256
    """Side of the training pictures: a multiple of 8, from 16."""
    resolution: int = 0
    """Load pictures at this side and train on crops of --size. 0 is --size plus --margin or,
    for the texture networks, the pictures' own side, up to 512."""
    steps: int = 100_000
    seed: int = 0
    batch: int = 1
    """Pictures from each side in a step, over all processes."""
    lr: float = 2e-4
    critic_lr: float = 2e-4
    muon: float = 0.0
    """Above 0: train the inner convolutions with Muon at this rate, in place of Adam."""
    critic_muon: float | None = None
    """Muon's rate in the discriminators; by default --muon."""
    critic_momentum: float | None = None
    """Muon's momentum in the discriminators; by default --beta1."""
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
        self.require("resolution", not 0 < self.resolution < self.size, "0, or --size or more")
        self.require("blocks", getattr(self, "blocks", 0) <= 64, "at most 64")
        self.require("critic_layers", self.critic_layers >= 3, "3 or more")
        for name in ("average", "beta1", "beta2", "margin"):
            self.require(name, getattr(self, name) < 1, "below 1")
        self.require("critic_momentum", (self.critic_momentum or 0) < 1, "below 1")

    @property
    def load_size(self) -> int:
        """The side at which training pictures are loaded."""
        return self.resolution or round(self.size * (1 + self.margin))

    @property
    def view_size(self) -> int:
        """The side at which whole pictures are shown and scored."""
        return self.resolution or self.size

    @property
    def textured(self) -> bool:
        """Whether these are the texture networks, whose critics read a pretrained network."""
        return False

    def unused(self) -> set[str]:
        """The fields that have no effect, given the others."""
        idle = {"margin": self.resolution, "critic_muon": not self.muon}
        idle["critic_momentum"] = not self.muon
        return {name for name in idle if idle[name]}


@dataclass(frozen=True)
class AdaptConfig(Checked):
    """OST's phase II. Settings left out come from the run."""

    POSITIVE = ("steps", "batch", "lr")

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
    """Shared layers learn from the target's loss, from all, or from none."""
    start: Literal["copy", "random"] = "copy"
    """The source's layers start as the target's, or at random."""
    cycle_weight: float | None = None
    reconstruction_weight: float = 1.0


def with_settings(config: Settings, settings: dict[str, Any]) -> Settings:
    """`config` with some of its fields replaced."""
    known = [field.name for field in fields(config)]
    for name in settings:
        if name not in known:
            raise ImagetransError(f"no setting {name!r}; choose from {', '.join(known)}")
    return replace(config, **settings)
