"""`imagetrans evaluate` and `imagetrans demo`."""

from dataclasses import asdict, dataclass
from pathlib import Path

from tyro.conf import Positional

import imagetrans


@dataclass
class Evaluate:
    """Score a run on test pictures, beside the unchanged input and the cheapest trick."""

    run: Positional[Path]
    data: Path
    """A folder with train/ and test/, or its test/."""
    source: str | None = None
    """The domain to translate from."""
    features: str | None = "resnet18.a1_in1k"
    """The timm network for distances and KID. None needs no download."""
    grey_judge: str | None = "facebook/dinov2-small"
    """The Hugging Face network of the judge that sees no colour. Off with --features None."""
    paired: bool = False
    """Also give the error against the target picture of the same name."""
    judge_steps: int = 800
    out: Path | None = None
    """A folder for a gallery of the first test pictures."""
    overwrite: bool = False
    """Replace files in --out that this command did not write."""

    def execute(self) -> int:
        print(imagetrans.evaluate(**asdict(self)))
        return 0


@dataclass
class Demo:
    """Train both methods on synthetic pictures, with no download, and write a gallery."""

    out: Path = Path("imagetrans-demo")
    steps: int = 300
    """For each method."""
    quiet: bool = False
    overwrite: bool = False
    """Replace files in --out that this command did not write."""

    def execute(self) -> int:
        print(f"Gallery: {imagetrans.demo(**asdict(self))}")
        return 0
