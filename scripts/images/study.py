"""What the image studies share: training once, scoring once, and writing to the docs.

Runs and scored rows are kept under a digest of all that decides them, so a changed setting or
data set never reuses a stale result. Changed code does: start a new --runs folder for it.
"""

import hashlib
import json
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save
from torch import Tensor

import imagetrans
from imagetrans.data.pictures import find_pictures
from imagetrans.data.tensors import from_unit
from imagetrans.evaluation.evaluator import Direction, Evaluator, system_of
from imagetrans.evaluation.grey import GreyEvaluator, load_grey_features
from imagetrans.evaluation.report import FORMATS
from imagetrans.evaluation.tricks import System, unchanged
from imagetrans.files import write_atomically
from imagetrans.methods import spec_of
from imagetrans.output.gallery import grid
from imagetrans.runs import MODEL, load_method, read_run
from imagetrans.settings import Runtime, with_settings
from imagetrans.training.each import adapt_many
from imagetrans.training.start import PhaseOne
from transmetrics.intervals import Estimate
from transmetrics.judge import GREY_NETWORK
from transmetrics.tables import markdown_table, replace_table

Row = dict[str, Any]
SECONDS = "cpu-seconds"  # a file in each finished run


def digest(*parts: object) -> str:
    """A short key for settings. A path stands for its content, and a tensor for its values."""

    def content(part: object) -> str:
        if isinstance(part, Tensor):
            return hashlib.sha256(part.contiguous().numpy().data).hexdigest()
        assert isinstance(part, Path)
        return (
            folder_digest(part) if part.is_dir() else hashlib.sha256(part.read_bytes()).hexdigest()
        )

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=content).encode()).hexdigest()[
        :12
    ]


@cache
def folder_digest(folder: Path) -> str:
    return digest({str(name): path for path, name in find_pictures(folder).items()})


@dataclass(frozen=True)
class Entry:
    """A system in a table, and all that decides its outputs."""

    system: System
    key: object


UNCHANGED = Entry(unchanged, "unchanged")


def trained(run: Path) -> Entry:
    return Entry(system_of(load_method(run)[1]), run / MODEL)


def one_shot(run: Path, others: Tensor | None = None, **settings: Any) -> Entry:
    """A separate phase II for every picture, on it and on its row of `others`."""
    first = PhaseOne(run, settings)

    def system(pictures: Tensor, source: str, target: str) -> Tensor:
        side = (first.config.load_size,) * 2
        examples = from_unit(F.interpolate(pictures, side, mode="bicubic"))[:, None]
        if others is not None:
            examples = torch.cat([examples, others], 1)
        outputs = []
        for picture, method in zip(pictures, adapt_many(first, examples, Runtime()), strict=True):
            if isinstance(method, imagetrans.ImagetransError):
                raise method
            outputs.append(system_of(method)(picture[None], source, target))
        return torch.cat(outputs)

    return Entry(system, (run / MODEL, others, asdict(first.config), asdict(first.adapt)))


@dataclass
class Study:
    """The command line's options, and the judges made so far."""

    data: Path
    runs: Path
    docs: Path | None = None
    scale: float = 1.0
    shots: int = 100
    seed: int = 0
    earlier: Path | None = None  # release 0.2's shipped model
    evaluators: dict[object, Any] = field(default_factory=dict)

    def splits(self, name: str, domains: list[str]) -> tuple[dict[str, Path], dict[str, Path]]:
        train, test = ({d: self.data / name / s / d for d in domains} for s in ("train", "test"))
        return train, test

    def evaluator(
        self, name: str, size: int, *directions: Direction, steps: int = 800
    ) -> Evaluator:
        """The judge that sees colour, trained for `steps`, and the feature distances."""
        key = name, size, directions, steps
        if key not in self.evaluators:
            train, test = self.splits(name, list(dict.fromkeys(sum(directions, ()))))
            made = Evaluator(train, test, list(directions), size, judge_steps=steps, judge_size=64)
            print(f"{name}: the judge is right on {made.judge_accuracy:.1%}", flush=True)
            self.evaluators[key] = made
        return self.evaluators[key]

    def grey(self, name: str) -> GreyEvaluator:
        """The grey judge among all domains of a data set."""
        if name not in self.evaluators:
            domains = sorted(path.name for path in (self.data / name / "test").iterdir())
            made = GreyEvaluator(*self.splits(name, domains), self.grey_features)
            print(f"{name}: the grey judge is right on {made.judge_accuracy:.1%}", flush=True)
            self.evaluators[name] = made
        return self.evaluators[name]

    def grey_features(self, pictures: Tensor) -> Tensor:
        path = self.runs / "features" / f"{digest(GREY_NETWORK, pictures)}.safetensors"
        if not path.exists():
            write_atomically(path, save({"features": grey_network()(pictures)}))
        return load_file(path)["features"]

    def train(
        self, method: str, data: Path, preset: str, parent: Path | None = None, **settings: Any
    ) -> Path:
        """A finished run, from random weights or from `parent`'s."""
        base, domains = spec_of(method).preset(preset), settings.pop("domains", ())
        steps = max(1, round(settings.get("steps", base.steps) * self.scale))
        settings |= {"steps": steps, "seed": self.seed}
        key = digest(
            method, data, domains, asdict(with_settings(base, settings)), parent and parent / MODEL
        )
        options = {**settings, "preset": preset, "domains": domains, "init_from": parent}
        return self.once(
            f"{method}-{preset}-{key}",
            lambda out: imagetrans.train(
                method, data, out, quiet=True, save_every=10**9, **options
            ),
        )

    def adapt(self, run: Path, source: Path, **settings: Any) -> Path:
        """Phase II on the first picture of a training folder."""
        example, settings = min(find_pictures(source)), settings | {"seed": self.seed}
        first = PhaseOne(run, settings)
        return self.once(
            f"adapted-{digest(run / MODEL, example, asdict(first.config), asdict(first.adapt))}",
            lambda out: imagetrans.adapt(
                run, example, out, quiet=True, save_every=10**9, **settings
            ),
        )

    def once(self, name: str, work: Callable[[Path], object]) -> Path:
        """`work` saves only at its end, so that the time is never that of a resumed part."""
        folder, started = self.runs / name, time.process_time()
        if not (folder / SECONDS).exists():
            work(folder)
            write_atomically(folder / SECONDS, b"%f" % (time.process_time() - started))
            print(name, cost(folder), flush=True)
        return folder

    def row(self, head: Row, key: object, measure: Callable[..., Row], *args: Any) -> Row:
        """`head`, then the figures of `measure(*args)`. `key` is all that decides them."""
        path = self.runs / "rows" / f"{digest(key)}.json"
        if not path.exists():
            write_atomically(path, json.dumps(measure(*args), default=asdict).encode())
            print(head, path.read_text(), flush=True)
        stored = json.loads(path.read_text())
        return head | {k: Estimate(**v) if isinstance(v, dict) else v for k, v in stored.items()}

    def publish(self, name: str, rows: list[Row], *dropped: str) -> None:
        formats = FORMATS | {
            "minutes": ".1f",
            "steps": ",",
            "seconds": ".3g",
            "pairs": "d",
            "pictures": "d",
        }
        formats |= {name: ".0%" for row in rows for name in row if "by " in name or "named" in name}
        table = markdown_table(
            [{k: v for k, v in r.items() if k not in dropped} for r in rows], formats
        )
        print(table, flush=True)
        if self.docs:
            replace_table(self.docs / "image-results.md", name, table)

    def picture_path(self, name: str) -> Path:
        return (self.docs / "img" if self.docs else self.runs) / name

    def picture(self, name: str, rows: list[Tensor]) -> None:
        grid(rows).save(self.picture_path(name), quality=88)


@cache
def grey_network() -> Callable[[Tensor], Tensor]:
    return load_grey_features(GREY_NETWORK)


def cost(*runs: Path) -> Row:
    return {
        "steps": sum(read_run(run).config.steps for run in runs),
        "minutes": sum(float((run / SECONDS).read_text()) for run in runs) / 60,
    }
