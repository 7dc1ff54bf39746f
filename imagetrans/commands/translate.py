"""`imagetrans translate` and `imagetrans export`."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from tyro.conf import Positional, arg

import imagetrans

if TYPE_CHECKING:
    from imagetrans.output.naming import Outcome


@dataclass(kw_only=True)
class Rendering:
    """The flags that `translate` and `paint` share."""

    out: Path
    format: str | None = None
    """Write this format, such as png or mp4."""
    size: int | None = None
    """Work with the shorter side at this many pixels: smaller is faster, with broader strokes."""
    stroke_scale: float | None = None
    """Enlarge the strokes this many times. By default they grow with a large picture."""
    keep_colours: bool = False
    """Paint in the input's own colours."""
    mask: Path | None = None
    """A picture of the input's shape: white is painted, and black stays as it is."""
    overwrite: bool = False
    """Replace files in --out that this command did not write."""
    quiet: bool = False


@dataclass(kw_only=True)
class Translate(Rendering):
    """Translate pictures and clips, keeping each one's size, stem and format."""

    run: Positional[Path]
    """A run, an export, or the shipped model: painters."""
    inputs: Positional[tuple[Path, ...]]
    """Files or folders."""
    to: Annotated[str | None, arg(metavar="DOMAIN")] = None
    """A domain, or a blend such as monet=2,ukiyoe=1. Without it: every domain, in subfolders."""
    strength: float = 1.0
    """0 keeps the input, 1 is the translation, up to 2 exaggerates it."""
    sharp: bool | None = None
    """Keep enlarged strokes sharp. By default, as the run was set up."""
    device: Literal["auto", "cpu", "cuda"] = "auto"

    def execute(self) -> int:
        return summarise(imagetrans.translate(**asdict(self)), self.out)


@dataclass
class Export:
    """Write what translating needs to a small folder, or to an ONNX file."""

    run: Positional[Path]
    """A run, one of its snapshots, or the shipped model: painters."""
    out: Path
    """A folder, or a file that ends in .onnx."""
    overwrite: bool = False
    """Replace files in --out that this command did not write."""

    def execute(self) -> int:
        print(f"Wrote {imagetrans.export(**asdict(self))}")
        return 0


def summarise(outcome: "Outcome", out: Path) -> int:
    skipped = f"; skipped {len(outcome.failed)}" if outcome.failed else ""
    print(f"Wrote {len(outcome.written)} to {out}{skipped}")
    return 1 if outcome.failed else 0
