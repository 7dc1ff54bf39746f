"""The commands that make data and models, and look inside them."""

from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from lasyn.data.options import PrepareOptions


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

    def run(self) -> None:
        from lasyn.storage.export import export

        export(self.checkpoints, self.out, half=self.half)
        print(f"Wrote {self.out}")


@dataclass(frozen=True)
class Tags:
    """List a model's tags with their meanings and commonest words."""

    model: Positional[str]
    """An exported model's folder, or multi30k-de-en."""
    words: int = 8
    """Words to show for each tag."""

    def run(self) -> None:
        from lasyn.translator import load

        tags = load(self.model).tags(self.words)
        name, meaning = (max(len(getattr(t, key)) for t in tags) for key in ("name", "meaning"))
        for tag in tags:
            words = " ".join(tag.words)
            print(f"{tag.name:{name}} {tag.share:6.1%}  {tag.meaning:{meaning}}  {words}".rstrip())


@dataclass(frozen=True)
class Demo:
    """Prepare, train and steer a model of a small synthetic grammar, with the real commands."""

    out: Path = Path("lasyn-demo")
    updates: int = 400

    def run(self) -> None:
        from lasyn.commands.demo import run_demo

        run_demo(self.out, self.updates)
