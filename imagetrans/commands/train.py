"""`imagetrans train`, `imagetrans adapt` and `imagetrans add`."""

import argparse
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, make_dataclass
from pathlib import Path
from typing import Annotated, Literal

from tyro.conf import Positional, arg

import imagetrans
from imagetrans.commands.translate import summarise
from imagetrans.methods import spec_of
from imagetrans.settings import AdaptConfig, Runtime


@dataclass(kw_only=True)
class Train:
    """Train, or resume the run in --out. The defaults shown are the preset's."""

    data: Path
    """A folder with a subfolder for each domain; for ost, the target's folder or picture."""
    out: Path
    """The run folder."""
    preset: str | None = None
    init_from: Path | None = None
    """Start from the weights and settings of a run or a shipped model. Domains may be new."""
    domains: tuple[str, ...] = ()
    """The subfolders or attributes to use; `not_Male` is the pictures without `Male`."""
    attributes: Path | None = None
    """A CelebA-style attribute file that sorts the pictures in --data into --domains."""
    runtime: Runtime = field(default_factory=Runtime)


def train_command(method: str, args: Sequence[str]) -> type:
    """`Train` with the method's flags, whose defaults depend on the preset that `args` imply."""
    spec = spec_of(method)
    early = argparse.ArgumentParser(
        f"imagetrans train {method}", add_help=False, allow_abbrev=False
    )
    early.add_argument("--preset")
    early.add_argument("--network", default="texture")
    early.add_argument("--size", type=int)
    chosen = early.parse_known_args(args)[0]
    config = spec.preset(chosen.preset or spec.default_preset(vars(chosen)))
    typed = {a[2:].partition("=")[0].replace("-", "_") for a in args if a.startswith("--")}
    given = {f.name for f in fields(config) if {f.name, f"no_{f.name}"} & typed}

    def execute(self: Train) -> int:
        options = asdict(self)
        # Only the flags that were typed: `train` settles the rest once it has seen the pictures.
        settings = {name: value for name, value in options.pop("settings").items() if name in given}
        settings |= options.pop("runtime")
        print(f"Samples: {imagetrans.train(method, **options, **settings) / 'index.html'}")
        return 0

    preset = Annotated[str | None, arg(metavar="{" + ",".join(spec.presets) + "}")]  # type: ignore[valid-type]
    extra = [
        ("preset", preset, field(default=None)),
        ("settings", type(config), field(default=config)),
    ]
    namespace = {"__doc__": Train.__doc__, "execute": execute}
    return make_dataclass(method, extra, bases=(Train,), namespace=namespace, kw_only=True)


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
class Add:
    """Teach a run one more domain, from one picture or many. Its own domains do not change."""

    run: Positional[Path]
    """A run, an export, or the shipped model: painters."""
    pictures: Positional[tuple[Path, ...]]
    """Files or folders that show the new look."""
    name: str
    """The new domain's name."""
    out: Path
    """The folder for the run with the new domain."""
    photos: Path | None = None
    """Photos to practise on. Without them, synthetic scenes serve."""
    steps: int | None = None
    seed: int = 0
    device: Literal["auto", "cpu", "cuda"] = "auto"
    quiet: bool = False
    overwrite: bool = False
    """Replace files in --out that this command did not write."""

    def execute(self) -> int:
        print(f"Wrote {imagetrans.add(**asdict(self))}")
        return 0
