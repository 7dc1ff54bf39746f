"""Test the paper's claims on Multi30k at one budget, and write the table of the docs.

Finished runs are kept and unfinished ones resume, so several copies can share the runs by --only.
"""

import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import tyro
from tyro.conf import Positional

from lasyn.data.lines import read_lines
from lasyn.data.outputs import read_outputs
from transmetrics.tables import markdown_table, replace_table
from transmetrics.text import bleu, bleu_difference

ROOT = Path(__file__).parents[1]
COMMON = (
    "--user-dir lasyn --task lasyn --arch lasyn_tiny --criterion lasyn_em --label-smoothing 0.1 "
    "--encoder-normalize-before --decoder-normalize-before --dropout 0.1 --max-tokens 2048 "
    "--optimizer lasyn_muon --lr 5e-3 --weight-decay 0.1 --clip-norm 1 --warmup-updates 100 "
    "--lr-scheduler polynomial_decay --num-workers 0 --no-epoch-checkpoints --log-format simple"
)
PLAIN = "--arch lasyn_tiny_baseline"
AIDS = "--consistency-weight 1"


class System(NamedTuple):
    label: str
    flags: str
    beside: str | None = "transformer"
    seeds: int = 1
    pairs: tuple[str, ...] = ("de-en",)
    budget: float = 1  # times the updates
    scores: tuple[str, ...] = ("marginal", "joint", "gold")
    start: str | None = None  # the system that it is fine-tuned from


PAIRS = ("de-en", "en-de", "en-fr")
PAPER = "--latent-variant paper --em-steps"
SYSTEMS = {
    "transformer": System("Transformer", PLAIN, None, 3, PAIRS, scores=("marginal",)),
    "tied": System("LaSyn, tied (default)", "", seeds=3, pairs=PAIRS),
    "k1": System("paper, K = 1", f"{PAPER} 1"),
    "k3": System("paper, K = 3", f"{PAPER} 3"),
    "k5": System("paper, K = 5", f"{PAPER} 5"),
    "k3epochs": System("paper, K = 3, equal epochs", f"{PAPER} 3", budget=3),
    "untagged": System("λ = 0, 46 classes", "--latent-classes 46", scores=("marginal", "joint")),
    "aidedtransformer": System(
        "Transformer with consistency", f"{PLAIN} {AIDS}", scores=("marginal",)
    ),
    "aidedtied": System("LaSyn with consistency", AIDS, "aidedtransformer"),
    "finetuned": System(
        "LaSyn from the Transformer",
        "--lr 1e-3 --warmup-updates 10",
        budget=0.1,
        start="transformer",
    ),
}


@dataclass
class Claims:
    work: Positional[Path]
    corpus: Path | None = None
    """A local copy of Multi30k."""
    taggers: tuple[str, str, str] = ("en_core_web_sm", "de_core_news_sm", "fr_core_news_sm")
    """spaCy models for English, German and French."""
    updates: int = 1500
    bf16: bool = False
    only: str = ""
    """Train only runs whose name, such as de-en.tied.1, matches this regular expression."""

    def run(self) -> None:
        for seed in (1, 2, 3):
            for pair in PAIRS:
                for name, system in SYSTEMS.items():
                    wanted = re.search(self.only, f"{pair}.{name}.{seed}")
                    if wanted and pair in system.pairs and seed <= system.seeds:
                        self.finish(pair, name, seed)
        formats = dict.fromkeys(("marginal", "joint", "gold"), ".1f") | {"difference": "+.1f"}
        table = markdown_table(self.rows(), formats)
        print(table)
        replace_table(ROOT / "docs/results.md", "claims", table)

    def data(self, pair: str) -> Path:
        source, target = pair.split("-")
        if not (self.work / pair).exists():
            tagger = self.taggers[("en", "de", "fr").index(target)]
            flags = f"--source-lang {source} --target-lang {target}"
            # spaCy's French models have no fine tags of their own.
            flags += " --tagset universal" * (target == "fr")
            given = ["--tagger", tagger, *(["--from", str(self.corpus)] if self.corpus else [])]
            command = [ROOT / "data-prep/multi30k.sh", "--out", self.work / pair]
            subprocess.run([*map(str, command), *flags.split(), *given], check=True)
        return self.work / pair

    def finish(self, pair: str, name: str, seed: int) -> Path:
        """Train and decode, unless that is done, and give the checkpoint."""
        system, folder = SYSTEMS[name], self.work / f"{pair}.{name}.{seed}"
        checkpoint = folder / "model.pt"
        if not checkpoint.exists():
            updates = round(self.updates * system.budget)
            flags = f"{COMMON} {system.flags} --seed {seed} --max-update {updates}"
            flags += f" --total-num-update {updates}" + " --bf16-autocast --muon-bf16" * self.bf16
            command = ["fairseq-train", self.data(pair), "--save-dir", folder / "checkpoints"]
            if system.start:
                command += ["--finetune-from-model", self.finish(pair, system.start, seed)]
            logged([*command, *flags.split()], folder / "train.log")
            (folder / "checkpoints/checkpoint_last.pt").replace(checkpoint)
            shutil.rmtree(folder / "checkpoints")
        for score in system.scores:
            if not (folder / f"{score}.txt").exists():
                flags = f"--user-dir lasyn --task lasyn --latent-score {score} --beam 5"
                flags += " --max-tokens 3000 --max-len-a 2 --max-len-b 30 --num-workers 0"
                command = ["fairseq-generate", self.data(pair), "--path", checkpoint]
                logged([*command, *flags.split()], folder / f"{score}.txt")
        return checkpoint

    def outputs(self, pair: str, name: str, score: str = "marginal") -> list[list[str]]:
        """The translations of each finished seed."""
        paths = sorted(self.work.glob(f"{pair}.{name}.*/{score}.txt"))
        return [[group[0] for group in read_outputs(path)] for path in paths]

    def rows(self) -> Iterator[dict[str, object]]:
        for pair in PAIRS:
            for name, system in SYSTEMS.items():
                if not (runs := self.outputs(pair, name)):
                    continue
                references = list(read_lines(self.work / pair / f"raw/test.{pair[-2:]}"))
                row: dict[str, object] = {"pair": pair, "system": system.label}
                row |= {"updates": round(self.updates * system.budget), "seeds": len(runs)}
                for score in ("marginal", "joint", "gold"):
                    each = [
                        bleu(o, references, True).value for o in self.outputs(pair, name, score)
                    ]
                    row[score] = mean(each) if each else None
                if system.beside and (baselines := self.outputs(pair, system.beside)):
                    row["difference"] = bleu_difference(runs, baselines, references, True)
                yield row


def logged(command: list, path: Path) -> None:
    """The output gets its name only when the command has succeeded."""
    print(path, flush=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".partial").open("wb") as file:
        subprocess.run(command, stdout=file, check=True)
    path.with_suffix(".partial").replace(path)


if __name__ == "__main__":
    tyro.cli(Claims, description=__doc__).run()
