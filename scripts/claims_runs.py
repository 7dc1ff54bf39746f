"""Trains and decodes one system of scripts/claims.py. Whatever is finished is kept."""

import os
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from steering import Steering

import lasyn
from lasyn.data.outputs import read_outputs
from lasyn.text.lines import read_lines

ROOT = Path(__file__).parents[1]
COMMON = (
    "--user-dir lasyn --task lasyn --arch lasyn_tiny --criterion lasyn_em --label-smoothing 0.1 "
    "--encoder-normalize-before --decoder-normalize-before --dropout 0.1 --max-tokens 2048 "
    "--optimizer lasyn_muon --lr 1.2e-2 --weight-decay 0.1 --clip-norm 1 --warmup-updates 100 "
    "--lr-scheduler polynomial_decay --num-workers 0 --no-epoch-checkpoints --log-format simple"
)
SEARCH = (
    "--user-dir lasyn --task lasyn --beam 5 --max-len-a 2 --max-len-b 30 --max-tokens 3000 "
    "--num-workers 0"
)


class System(NamedTuple):
    name: str  # of its folders
    flags: str = ""
    budget: float = 1  # times the updates
    start: "System | None" = None  # what it is fine-tuned from
    tagset: str = ""  # if not the language's own
    recipe: bool = False  # trained by both stages of multi30k.sh, whatever the budget

    @property
    def plain(self) -> bool:
        return "_baseline" in self.flags

    @property
    def scores(self) -> tuple[str, ...]:
        if self.plain:
            return ("marginal",)
        return ("marginal", "joint", *["gold"] * ("--latent-classes" not in self.flags))


@dataclass
class Run:
    work: Path
    corpus: Path | None
    tagger: str
    bf16: bool
    updates: int
    pair: str
    system: System
    seed: int

    @property
    def folder(self) -> Path:
        return self.work / f"{self.pair}.{self.system.name}.{self.seed}"

    def data(self) -> Path:
        source, target = self.pair.split("-")
        tagset = self.system.tagset
        folder = self.work / "-".join(filter(None, (self.pair, tagset)))
        if not folder.exists():
            # spaCy's French models have no fine tags of their own.
            tagset = tagset or ("universal" if target == "fr" else "fine")
            flags = f"--source-lang {source} --target-lang {target} --tagset {tagset}"
            given = ["--tagger", self.tagger, *(["--from", self.corpus] if self.corpus else [])]
            command = [ROOT / "data-prep/multi30k.sh", "--out", folder, *given, *flags.split()]
            subprocess.run([*map(str, command)], check=True)
        return folder

    def train(self) -> Path:
        checkpoint, system = self.folder / "model.pt", self.system
        if checkpoint.exists():
            return checkpoint
        if system.recipe:
            self._link_data()
            switches = {"SHIPPED": True, "BASELINE": system.plain, "BF16": self.bf16}
            given = {name: "1" * on for name, on in switches.items()} | {"SEED": str(self.seed)}
            logged([ROOT / "scripts/multi30k.sh", self.folder], self.folder / "train.log", given)
            return checkpoint
        updates = round(self.updates * system.budget)
        flags = f"{COMMON} {system.flags} --seed {self.seed} --max-update {updates}"
        flags += f" --total-num-update {updates}" + " --bf16-autocast --muon-bf16" * self.bf16
        command = ["fairseq-train", self.data(), "--save-dir", self.folder / "checkpoints"]
        if system.start:
            command += ["--finetune-from-model", replace(self, system=system.start).train()]
        logged([*command, *flags.split()], self.folder / "train.log")
        (self.folder / "checkpoints/checkpoint_last.pt").replace(checkpoint)
        shutil.rmtree(self.folder / "checkpoints")
        return checkpoint

    def translations(self, split: str, score: str = "marginal", lenpen: float = 1) -> list[str]:
        path = self.folder / f"{split}-{score}-{lenpen:g}.txt"
        if not path.exists():
            flags = f"{SEARCH} --gen-subset {split} --latent-score {score} --lenpen {lenpen}"
            logged(["fairseq-generate", self.data(), "--path", self.train(), *flags.split()], path)
        return [group[0] for group in read_outputs(path)]

    def references(self, split: str) -> list[str]:
        return list(read_lines(self.data() / f"raw/{split}.{self.pair[-2:]}"))

    def followed(self) -> float:
        """The share of gold templates' tags that the model follows on the test set."""
        path = self.folder / "followed.txt"
        if not path.exists():
            lasyn.export([self.train()], self.folder / "model")
            self._link_data()
            _, steered = Steering(self.folder, tagger=self.tagger).templates()
            path.write_text(str(steered["gold tags followed"]), "utf-8")
        return float(path.read_text("utf-8"))

    def _link_data(self) -> None:
        """Give the folder a recipe's layout."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if not (self.folder / "data").exists():
            (self.folder / "data").symlink_to(Path("..", self.data().name))


def logged(command: list, path: Path, environment: dict[str, str] | None = None) -> None:
    """The output gets its name only when the command has succeeded."""
    print(path, flush=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".partial").open("wb") as file:
        subprocess.run(command, stdout=file, check=True, env=os.environ | (environment or {}))
    path.with_suffix(".partial").replace(path)
