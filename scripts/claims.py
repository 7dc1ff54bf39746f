"""Test the paper's claims on Multi30k at one budget, and write the tables of docs/results.md.

Finished runs are kept and unfinished ones resume, so several copies can share the runs by --only.
"""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import tyro
from claims_runs import ROOT, Run, System
from tyro.conf import Positional

from transmetrics.tables import markdown_table, replace_table
from transmetrics.text import bleu, bleu_difference


class Row(NamedTuple):
    label: str
    system: System
    beside: System | None = None  # what the difference is taken from
    seeds: int = 1
    pair: str = "de-en"
    steered: bool = False  # whether to measure template adherence
    lenpen: float = 1


PLAIN, PAPER = "--arch lasyn_tiny_baseline", "--latent-variant paper --em-steps"
TRANSFORMER, TIED = System("transformer", PLAIN), System("tied")
AIDED = System("aidedtransformer", PLAIN, recipe=True)


def finetuned(rate: str) -> System:
    # A latent update is a little slower, so 8% of the updates stay within a tenth of the time.
    return System(f"finetuned{rate}", f"--lr {rate} --warmup-updates 10", 0.08, TRANSFORMER)


def main_rows(pair: str) -> list[Row]:
    return [
        Row("Transformer", TRANSFORMER, None, 3, pair),
        Row("LaSyn, tied (default)", TIED, TRANSFORMER, 3, pair, steered=pair == "de-en"),
    ]


CLAIMS = [
    *main_rows("de-en"),
    *(
        Row(f"paper, K = {k}", System(f"k{k}", f"{PAPER} {k}"), TRANSFORMER, steered=True)
        for k in (1, 3, 5)
    ),
    Row(
        "paper, K = 3, equal epochs", System("k3epochs", f"{PAPER} 3", 3), TRANSFORMER, steered=True
    ),
    Row("λ = 0, 46 induced classes", System("untagged", "--latent-classes 46"), TRANSFORMER),
    Row("LaSyn from the Transformer", finetuned("1e-4"), TRANSFORMER, 3, steered=True),
    Row("Transformer, aided", AIDED),
    Row("LaSyn, aided", System("aidedtied", recipe=True), AIDED, steered=True),
    *main_rows("en-de"),
    *main_rows("en-fr"),
]
BOTH = System("both", "--both-directions", 0.4)
SLOWER = System("tiedrate7e-3", "--lr 7e-3")
TRIALS = [
    Row("Transformer", TRANSFORMER),
    *(
        Row(f"Transformer, rate {lr}", System(f"rate{lr}", f"{PLAIN} --lr {lr}"), TRANSFORMER)
        for lr in ("7e-3", "2e-2")
    ),
    *(
        Row(f"Transformer, length penalty {n}", TRANSFORMER, TRANSFORMER, lenpen=n)
        for n in (0.6, 1.4)
    ),
    Row("LaSyn", TIED, TRANSFORMER),
    Row("LaSyn, rate 7e-3", SLOWER, TIED),
    Row("LaSyn, rate 7e-3, λ = 0", System("weight0", "--lr 7e-3 --tag-weight 0"), SLOWER),
    *(Row(f"LaSyn, length penalty {n}", TIED, TIED, lenpen=n) for n in (0.6, 1.4)),
    Row("LaSyn, 40% of updates in both directions", System("forward", "", 0.6, BOTH), TIED),
    Row("LaSyn, morphological tags", System("morph", tagset="morph"), TIED),
    *(
        Row(f"LaSyn from the Transformer, rate {lr}", finetuned(lr), TRANSFORMER)
        for lr in ("1e-4", "1e-3")
    ),
]
FORMATS = dict.fromkeys(("marginal", "joint", "gold", "BLEU"), ".1f")
FORMATS |= {"difference": "+.2f", "tags followed": ".1%"}


@dataclass
class Claims:
    work: Positional[Path]
    corpus: Path | None = None
    """A local copy of Multi30k."""
    taggers: tuple[str, str, str] = ("en_core_web_sm", "de_core_news_sm", "fr_core_news_md")
    """spaCy models for English, German and French."""
    updates: int = 1000
    bf16: bool = False
    only: str = ""
    """Do only runs whose name, such as de-en.tied.1, matches this, and write no table."""

    def run(self) -> None:
        for row in TRIALS:
            for run in self.runs(row):
                run.translations("valid", lenpen=row.lenpen)
        for row in CLAIMS:
            for run in self.runs(row):
                for score in row.system.scores:
                    run.translations("test", score)
                if row.steered:
                    run.followed()
        if not self.only:
            for name, rows in (
                ("trials", map(self.trial, TRIALS)),
                ("claims", map(self.claim, CLAIMS)),
            ):
                table = markdown_table(rows, FORMATS)
                print(table)
                replace_table(ROOT / "docs/results.md", name, table)

    def runs(self, row: Row) -> list[Run]:
        tagger = self.taggers[("en", "de", "fr").index(row.pair[-2:])]
        shared = self.work, self.corpus, tagger, self.bf16, self.updates, row.pair, row.system
        runs = (Run(*shared, seed) for seed in range(1, row.seeds + 1))
        return [run for run in runs if re.search(self.only, run.folder.name)]

    def trial(self, row: Row) -> dict[str, object]:
        (run,) = self.runs(row)
        ours, references = run.translations("valid", lenpen=row.lenpen), run.references("valid")
        cells = {"system": row.label, "BLEU": bleu(ours, references, True).value}
        if row.beside:
            theirs = replace(run, system=row.beside).translations("valid")
            cells["difference"] = bleu_difference([ours], [theirs], references, True)
        return cells

    def claim(self, row: Row) -> dict[str, object]:
        runs = self.runs(row)
        references = runs[0].references("test")
        cells: dict[str, object] = {"pair": row.pair, "system": row.label}
        for score in ("marginal", "joint", "gold"):
            outputs = [
                run.translations("test", score) for run in runs if score in row.system.scores
            ]
            each = [bleu(lines, references, True).value for lines in outputs]
            if score == "marginal":
                cells["each seed"] = ", ".join(f"{value:.1f}" for value in each)
            cells[score] = mean(each) if each else None
        cells["difference"] = None
        if row.beside:
            # A system with one seed is still set beside all the seeds of the other.
            other = next(r for r in CLAIMS if (r.pair, r.system) == (row.pair, row.beside))
            ours, theirs = (
                [run.translations("test") for run in self.runs(r)] for r in (row, other)
            )
            cells["difference"] = bleu_difference(ours, theirs, references, True)
        cells["tags followed"] = mean(run.followed() for run in runs) if row.steered else None
        return cells


if __name__ == "__main__":
    tyro.cli(Claims, description=__doc__).run()
