"""What a person watches during training: the bar, the curves, the samples."""

import json
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Self

import torch
from tqdm import tqdm

from imagetrans.data.datasets import spread
from imagetrans.data.pictures import write_picture
from imagetrans.data.tensors import to_unit
from imagetrans.files import append, write_atomically
from imagetrans.methods.base import Data, Method
from imagetrans.output.gallery import Figure, gallery, grid
from imagetrans.runs import CURVES, PAGE, SAMPLES, STATS, Run
from imagetrans.training.curves import Curves

LOG_EVERY = 25
COLUMNS, WIDTH = 12, 1280  # the most pictures, and the most pixels, across a sample grid


class Monitor:
    """Writes a run's progress bar, statistics, curves and sample grids."""

    def __init__(self, out: Path, run: Run, data: Data, step: int, quiet: bool) -> None:
        self.out, self.run, self.step = out, run, step
        shown = data[1:] if run.adapt else data
        size = run.config.view_size
        columns = min(COLUMNS, WIDTH // size)
        pixels = torch.cat([spread(d, max(1, columns // len(shown))) for d in shown])
        self.pictures = torch.nn.functional.interpolate(
            to_unit(pixels), (size, size), mode="bilinear", antialias=True
        )
        self.stats = out / STATS
        self.started = time.monotonic() - self.rewind()
        self.curves = Curves(out / CURVES, step)
        self.bar = tqdm(total=run.config.steps, initial=step, unit="step", disable=quiet)
        self.window: dict[str, list[float]] = defaultdict(list)

    def rewind(self) -> float:
        """Drop the lines after the checkpoint, and return the seconds spent up to it."""
        lines = self.stats.read_bytes().split(b"\n")[:-1] if self.stats.exists() else []
        kept = [line for line in lines if json.loads(line)["step"] <= self.step]
        write_atomically(self.stats, b"".join(line + b"\n" for line in kept))
        return json.loads(kept[-1])["seconds"] if kept else 0.0

    def record(self, losses: dict[str, float]) -> None:
        self.step += 1
        self.bar.update()
        for name, value in losses.items():
            self.window[name].append(value)
        if self.step % LOG_EVERY == 0:
            self.flush()

    def flush(self) -> None:
        if not self.window:
            return
        means = {name: fmean(values) for name, values in self.window.items()}
        self.window.clear()
        self.curves.add(self.step, means)
        line = {"step": self.step, "seconds": round(time.monotonic() - self.started, 2)} | means
        append(self.stats, json.dumps(line).encode() + b"\n")

    def sample_path(self) -> Path:
        return self.out / SAMPLES / f"{self.step:07}.png"

    def has_shown(self) -> bool:
        return self.sample_path().exists() and (self.out / PAGE).exists()

    @torch.no_grad()
    def show(self, method: Method) -> None:
        """Write this step's sample grid, and the gallery of all so far."""
        training = method.training
        rows = method.eval().samples(self.pictures.to(next(method.parameters()).device))
        method.train(training)
        write_picture(grid(list(rows.values())), self.sample_path())
        paths = sorted((self.out / SAMPLES).glob("[0-9]" * 7 + ".png"), reverse=True)
        figures = [
            Figure(f"Step {int(p.stem):,}", f"{SAMPLES}/{p.name}", list(rows)) for p in paths
        ]
        title = f"{self.run.method}: {', '.join(self.run.domains)}"
        write_atomically(self.out / PAGE, gallery(title, figures))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.bar.close()
