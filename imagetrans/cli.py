"""The `imagetrans` command. It parses and prints; the work is in the package's functions."""

import argparse
import logging
import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, make_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import tyro
from tyro.conf import OmitArgPrefixes, Positional, arg

import imagetrans
from imagetrans.config import AdaptConfig, Runtime
from imagetrans.errors import ImagetransError
from imagetrans.outputs import Outcome
from imagetrans.presets import PRESETS, preset_config


@dataclass(kw_only=True)
class Train:
    """Train, or resume the run in --out. The defaults shown are the preset's."""

    data: Path
    """A folder with a subfolder for each domain; for ost, the target domain's folder."""
    out: Path
    """The run folder."""
    preset: str | None = None
    domains: tuple[str, ...] = ()
    """The subfolders or attributes to use; `not_Male` is the pictures without `Male`."""
    attributes: Path | None = None
    """A CelebA-style attribute file that sorts the pictures in --data into --domains."""
    runtime: Runtime = field(default_factory=Runtime)

    def execute(self) -> int:
        options = asdict(self)
        settings = options.pop("settings") | options.pop("runtime")
        run = imagetrans.train(type(self).__name__, **options, **settings)
        print(f"Samples: {run / 'index.html'}")
        return 0


@dataclass
class Adapt:
    """Adapt an OST run to one source picture or several (phase II)."""

    run: Positional[Path]
    """A run of `train ost`."""
    images: Positional[tuple[Path, ...]]
    """Files or folders."""
    out: Path
    """The new run folder, or with --each the folder for translations."""
    each: bool = False
    """Adapt to each picture alone, and write its translation as a PNG."""
    settings: AdaptConfig = field(default_factory=AdaptConfig)
    runtime: Runtime = field(default_factory=Runtime)

    def execute(self) -> int:
        settings = asdict(self.settings) | asdict(self.runtime)
        if self.each:
            outcome = imagetrans.adapt_each(self.run, self.images, self.out, **settings)
            return summarise(outcome, self.out)
        run = imagetrans.adapt(self.run, self.images, self.out, **settings)
        print(f"Samples: {run / 'index.html'}")
        return 0


@dataclass
class Translate:
    """Translate pictures, keeping each one's size, stem and format."""

    run: Positional[Path]
    inputs: Positional[tuple[Path, ...]]
    """Files or folders."""
    out: Path
    to: Annotated[str | None, arg(metavar="DOMAIN")] = None
    """A domain, or a blend such as monet=2,ukiyoe=1. Without it: every domain, in subfolders."""
    format: str | None = None
    """Write this format, such as png."""
    strength: float = 1.0
    """0 keeps the input, 1 is the translation, up to 2 exaggerates it."""
    size: int | None = None
    """Work with the shorter side at this many pixels: smaller is faster, with broader strokes."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    quiet: bool = False

    def execute(self) -> int:
        return summarise(imagetrans.translate(**asdict(self)), self.out)


@dataclass
class Evaluate:
    """Score a run on test pictures, beside the unchanged input."""

    run: Positional[Path]
    data: Path
    """A folder with train/ and test/, or its test/."""
    source: str | None = None
    """The domain to translate from."""
    features: str | None = "resnet18.a1_in1k"
    """The timm network for distances and KID. None needs no download."""
    paired: bool = False
    """Also give the error against the target picture of the same name."""
    judge_steps: int = 800
    out: Path | None = None
    """A folder for a gallery of the first test pictures."""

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

    def execute(self) -> int:
        print(f"Gallery: {imagetrans.demo(**asdict(self))}")
        return 0


COMMANDS: dict[str, Any] = {
    "train": Train,
    "adapt": Adapt,
    "translate": Translate,
    "evaluate": Evaluate,
    "demo": Demo,
}


def summarise(outcome: Outcome, out: Path) -> int:
    skipped = f"; skipped {len(outcome.failed)}" if outcome.failed else ""
    print(f"Wrote {len(outcome.written)} to {out}{skipped}")
    return 1 if outcome.failed else 0


def train_command(method: str, args: Sequence[str]) -> type:
    """`Train` with the method's flags, whose defaults depend on --preset."""
    early = argparse.ArgumentParser(
        f"imagetrans train {method}", add_help=False, allow_abbrev=False
    )
    early.add_argument("--preset")
    early.add_argument("--size", type=int)
    chosen = early.parse_known_args(args)[0]
    config = preset_config(method, chosen.preset, chosen.size)
    preset = Annotated[str | None, arg(metavar="{" + ",".join(PRESETS[method]) + "}")]  # type: ignore[valid-type]
    extra = [
        ("preset", preset, field(default=None)),
        ("settings", type(config), field(default=config)),
    ]
    return make_dataclass(
        method, extra, bases=(Train,), namespace={"__doc__": Train.__doc__}, kw_only=True
    )


def parse(argv: Sequence[str]) -> Any:
    top = argparse.ArgumentParser("imagetrans", description="Unpaired image translation.")
    commands = top.add_subparsers(dest="command", required=True)
    parsers = {name: commands.add_parser(name, help=c.__doc__) for name, c in COMMANDS.items()}
    parsers["train"].add_argument("method", choices=list(PRESETS))
    depth = 2 if argv[:1] == ["train"] else 1
    chosen, args = top.parse_args(argv[:depth]), argv[depth:]
    command = train_command(chosen.method, args) if depth == 2 else COMMANDS[chosen.command]
    program = " ".join(["imagetrans", *argv[:depth]])
    return tyro.cli(command, prog=program, args=args, config=(OmitArgPrefixes,))


def main(argv: Sequence[str] | None = None) -> int:
    logging.basicConfig(format="%(name)s: %(message)s")
    try:
        return int(parse(list(sys.argv[1:] if argv is None else argv)).execute())
    except (ImagetransError, OSError) as error:
        print(f"imagetrans: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("imagetrans: stopped; the same command carries on", file=sys.stderr)
        return 130
