"""What the image studies share: training once, scoring once, and writing to the docs."""

import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor

import imagetrans
from imagetrans.evaluation import FORMATS, Evaluator, system_of
from imagetrans.files import write_atomically
from imagetrans.gallery import grid
from imagetrans.pictures import find_pictures
from imagetrans.presets import preset_config
from imagetrans.runs import load_method, read_run
from transmetrics.intervals import Estimate
from transmetrics.tables import markdown_table, replace_table

System = Callable[[Tensor, str, str], Tensor]
Row = dict[str, Any]
SECONDS = "cpu-seconds"  # a file in each finished run


@dataclass
class Study:
    data: Path
    runs: Path
    docs: Path | None
    scale: float
    shots: int
    seed: int
    evaluators: dict[object, Evaluator] = field(default_factory=dict)

    def evaluator(self, name: str, size: int, *directions: tuple[str, str]) -> Evaluator:
        key = name, size, directions
        if key not in self.evaluators:
            domains = list(dict.fromkeys(domain for pair in directions for domain in pair))
            train, test = (
                {d: self.data / name / s / d for d in domains} for s in ("train", "test")
            )
            # The tables of two scene domains show distances only, so they need no good judge.
            steps = 800 if name == "digits" or len(domains) > 2 else 10
            self.evaluators[key] = Evaluator(train, test, list(directions), size, judge_steps=steps)
            print(name, size, directions[0], "judge", self.evaluators[key].judge_accuracy)
        return self.evaluators[key]

    def train(self, name: str, method: str, data: str, preset: str, **settings: Any) -> Path:
        steps = settings.pop("steps", preset_config(method, preset).steps)
        settings |= {"steps": max(1, round(steps * self.scale)), "seed": self.seed, "quiet": True}
        folder, started = self.runs / name, time.process_time()
        if not (folder / SECONDS).exists():
            # One checkpoint, at the end, so that the time is never that of a resumed part.
            imagetrans.train(
                method, self.data / data, folder, preset=preset, save_every=10**9, **settings
            )
            write_atomically(folder / SECONDS, b"%f" % (time.process_time() - started))
        print(name, cost(folder), flush=True)
        return folder

    def adapt(self, run: Path, source: str) -> Path:
        """Phase II on the first picture of a training folder."""
        example = min(find_pictures(self.data / source))
        return imagetrans.adapt(run, example, f"{run}-adapted", seed=self.seed, quiet=True)

    def row(self, head: Row, measure: Callable[..., Row], *args: Any) -> Row:
        """`head`, then the figures of `measure(*args)`, which are kept under the head's name."""
        key = " ".join(map(str, head.values())).replace("→", "to")
        path = self.runs / "rows" / f"{key}.json"
        if not path.exists():
            write_atomically(path, json.dumps(measure(*args), default=asdict).encode())
            print(key, path.read_text(), flush=True)
        stored = json.loads(path.read_text())
        return head | {k: Estimate(**v) if isinstance(v, dict) else v for k, v in stored.items()}

    def publish(self, name: str, rows: list[Row], *dropped: str) -> None:
        formats = FORMATS | {"minutes": ".1f", "parameters": ",", "steps": ","}
        table = markdown_table(
            [{k: v for k, v in r.items() if k not in dropped} for r in rows], formats
        )
        print(table, flush=True)
        if self.docs:
            replace_table(self.docs / "image-results.md", name, table)

    def picture(self, name: str, rows: list[Tensor]) -> None:
        folder = self.docs / "img" if self.docs else self.runs
        grid(rows).save(folder / name, quality=92, subsampling=0)


def cost(*runs: Path) -> Row:
    return {
        "steps": sum(read_run(run).config.steps for run in runs),
        "minutes": sum(float((run / SECONDS).read_text()) for run in runs) / 60,
        "parameters": sum(p.numel() for run in runs for p in load_method(run)[1].parameters()),
    }


def trained(run: Path) -> System:
    return system_of(load_method(run)[1])
