"""The commands that make data and models."""

from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from lasyn.settings import PrepareOptions


@dataclass(frozen=True, kw_only=True)
class Prepare(PrepareOptions):
    """Turn raw parallel text into a folder for fairseq-train and fairseq-generate."""

    def run(self) -> None:
        from lasyn.fairseq_ext.preparation import prepare

        data = prepare(self)
        for split, tally in data.splits.items():
            dropped = f"; dropped {tally['blank']} with a blank side, {tally['too_long']} too long"
            print(f"{split}: {tally['kept']} pairs" + dropped * (split == "train"))
        pieces, tags = len(data.subwords().pieces), len(data.tags[2:])
        print(f"Wrote {data.folder}: {pieces} pieces, {tags} tags")


@dataclass(frozen=True)
class Export:
    """Average checkpoints into one model folder that needs no training files."""

    checkpoints: Positional[list[Path]]
    out: Path
    """The model's folder. A name ending in .pt gives a fairseq checkpoint instead."""
    half: bool = False
    """Store weights in 16 bits, at half the size."""
    ema: bool = False
    """Take the moving average of the weights that fairseq-train --store-ema keeps."""
    overwrite: bool = False
    """Replace files that lasyn export did not write."""

    def run(self) -> None:
        from lasyn.storage.export import export

        export(self.checkpoints, self.out, half=self.half, ema=self.ema, overwrite=self.overwrite)
        print(f"Wrote {self.out}")


@dataclass(frozen=True)
class Demo:
    """Prepare, train and steer a model of a small synthetic grammar, with the real commands."""

    out: Path = Path("lasyn-demo")
    updates: int = 400
    overwrite: bool = False
    """Write into a folder that holds other files, replacing those of the same names."""

    def run(self) -> None:
        from lasyn.commands.demo import run_demo

        run_demo(self.out, self.updates, self.overwrite)
