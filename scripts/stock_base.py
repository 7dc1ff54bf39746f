"""Graft a head on a small stock fairseq Transformer, and compare it with fairseq-generate.

The checkpoint, WORK/stock/checkpoint_last.pt, is also the peer of scripts/benchmark.py.
"""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import tyro
from claims_runs import ROOT, logged
from tyro.conf import Positional

from lasyn.data.outputs import read_outputs
from lasyn.text.lines import read_lines
from transmetrics.tables import markdown_table, replace_table
from transmetrics.text import bleu

# fairseq's own model, task and criterion, at the size of lasyn_tiny.
TRAIN = (
    "--task translation --arch transformer --encoder-layers 4 --decoder-layers 4 "
    "--encoder-embed-dim 128 --encoder-ffn-embed-dim 256 --encoder-attention-heads 4 "
    "--decoder-attention-heads 4 --share-all-embeddings --encoder-normalize-before "
    "--decoder-normalize-before --dropout 0 --criterion label_smoothed_cross_entropy "
    "--label-smoothing 0.1 --optimizer lasyn_muon --lr 1.2e-2 --weight-decay 0.1 --clip-norm 1 "
    "--warmup-updates 60 --lr-scheduler polynomial_decay --total-num-update 500 --max-update 500 "
    "--max-tokens 2048 --no-epoch-checkpoints --log-format simple"
)
COMMON = ("--user-dir", "lasyn", "--num-workers", "0")
GRAFT_PAIRS = 2000


@dataclass
class StockBase:
    data: Positional[Path]
    """Multi30k De→En from data-prep/multi30k.sh."""
    work: Positional[Path]
    tagger: str = "en_core_web_sm"

    def run(self) -> None:
        self.checkpoint, self.model = self.work / "stock/checkpoint_last.pt", self.work / "grafted"
        if not self.checkpoint.exists():
            command = ["fairseq-train", self.data, "--save-dir", self.checkpoint.parent]
            logged([*command, *COMMON, *TRAIN.split()], self.work / "train.log")
        if not self.model.exists():
            self.graft()
        table = markdown_table(map(self.compare, (1, 4)), {"equal outputs": ".1%"})
        print(table)
        replace_table(ROOT / "docs/results.md", "stock", table)

    def graft(self) -> None:
        for language in ("de", "en"):
            lines = list(read_lines(self.data / f"raw/train.{language}"))[:GRAFT_PAIRS]
            (self.work / f"pairs.{language}").write_text("\n".join(lines) + "\n", "utf-8")
        command = ["lasyn", "graft", self.checkpoint, "--data-bin", self.data, "--out", self.model]
        command += ["--train", self.work / "pairs", "--source-lang", "de", "--target-lang", "en"]
        subprocess.run([*map(str, command), "--tagger", self.tagger], check=True)

    def compare(self, beam: int) -> dict[str, object]:
        # fairseq's length limit, and like fairseq no splitting into sentences.
        search = ["--beam", str(beam), "--max-len-a", "0", "--max-len-b", "200"]
        raw = self.data / "raw"
        generate = [self.data, "--path", self.checkpoint, "--post-process", "sentencepiece"]
        commands = {
            "lasyn translate": [self.model, "--input", raw / "test.de", "--no-split", "--raw"],
            "fairseq-generate": [*generate, *COMMON, "--max-tokens", "2000"],
        }
        row: dict[str, object] = {"beam": beam}
        outputs, references = [], list(read_lines(raw / "test.en"))
        for name, flags in commands.items():
            logged([*name.split(), *flags, *search], path := self.work / f"{name} {beam}.txt")
            outputs.append([group[0] for group in read_outputs(path)])
            row[f"BLEU of `{name}`"] = f"{bleu(outputs[-1], references, True).value:.2f}"
        same = [ours == theirs for ours, theirs in zip(*outputs, strict=True)]
        return row | {"equal outputs": sum(same) / len(same)}


if __name__ == "__main__":
    tyro.cli(StockBase, description=__doc__).run()
