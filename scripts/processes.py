"""Whole processes: several workers beside one, and a cold start beside another checkout."""

import os
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import tyro
from timing import Command, compare
from tyro.conf import Positional

import lasyn
from lasyn.text.lines import read_lines
from transmetrics.tables import markdown_table, replace_table

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/speed.md"


@dataclass
class Workers:
    """In wall time, so the machine must be idle. Set OMP_NUM_THREADS=1."""

    sentences: Positional[Path]
    model: str = "multi30k-de-en"
    workers: int = 2
    rounds: int = 5

    def run(self) -> None:
        lines = list(read_lines(self.sentences))
        pair = [lasyn.load(self.model, workers=count) for count in (self.workers, 1)]
        # This pass also starts the workers.
        texts = [[each.text for each in translator.translate(lines)] for translator in pair]
        times = [[_wall_seconds(each, lines) for each in pair] for _ in range(self.rounds)]
        gains = [one / several for several, one in times]
        row = {
            "model": f"`{self.model}`",
            "lines": len(lines),
            "workers": self.workers,
            "seconds": " / ".join(f"{median(each):.1f}" for each in zip(*times, strict=True)),
            "throughput over one's": f"{median(gains):.2f} ({min(gains):.2f} to {max(gains):.2f})",
            "same text": sum(map(str.__eq__, *texts)) / len(lines),
        }
        _write("workers", markdown_table([row], {"lines": ",", "same text": ".1%"}))


def _wall_seconds(translator: "lasyn.Translator", lines: list[str]) -> float:
    start = time.perf_counter()
    translator.translate(lines)
    return time.perf_counter() - start


@dataclass
class Start:
    """One sentence by a fresh `lasyn translate`, in CPU time."""

    checkout: Positional[Path]
    """Another checkout of the project, such as the last release's."""
    rounds: int = 3

    def run(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            other = self.checkout.resolve()
            os.chdir(scratch)
            Path("one.txt").write_text("The committee approved the budget.\n")
            command = (
                sys.executable,
                "-m",
                "lasyn",
                "translate",
                "t5-small-en-de",
                "--input=one.txt",
            )
            pair = [Command("env", f"PYTHONPATH={x}", *command) for x in (ROOT, other)]
            row = compare("one sentence, `t5-small-en-de`", "release 0.2", pair, self.rounds)
        _write("start", markdown_table([row]))


def _write(name: str, table: str) -> None:
    print(table)
    replace_table(PAGE, name, table)


if __name__ == "__main__":
    tyro.cli(Workers | Start, description=__doc__).run()  # type: ignore[call-overload]
