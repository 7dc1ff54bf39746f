"""The one training loop: devices, averaged weights, checkpoints and exact resume."""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import cast

import torch
from torch import Tensor

from imagetrans import runs
from imagetrans.data.datasets import spread
from imagetrans.devices import choose_device, has_fast_bf16, memory_advice
from imagetrans.errors import ImagetransError
from imagetrans.methods import spec_of
from imagetrans.methods.base import Data, Method
from imagetrans.output.ownership import locked
from imagetrans.settings import Runtime, flag
from imagetrans.training.monitor import Monitor
from imagetrans.training.optimiser import Optimiser, flatten, not_finite, seed_step
from imagetrans.training.processes import is_first_process, launch, with_launcher

TARGET_BYTES = 50_000_000  # of the target's pictures, kept in an OST run for phase II


@contextmanager
def own_randomness() -> Iterator[None]:
    """Leave the caller's random numbers as they were."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        yield


def fit(run: runs.Run, method: Method, data: Data, runtime: Runtime, out: Path) -> None:
    """Train `method` into the folder `out`, from its last checkpoint or from the start."""
    runtime = with_launcher(runtime)
    processes = runtime.devices * runtime.nodes
    for name in ("batch", "classifier_batch"):
        if (rows := getattr(run.config, name, 0)) % processes:
            raise ImagetransError(f"{flag(name)} {rows} cannot be split among {processes}")
    choose_device(runtime.device)
    runs.claim(out, run, runtime.overwrite)  # refuses before the lock makes any file
    with (
        locked(out) if is_first_process() else nullcontext(),
        own_randomness(),
        memory_advice("lower --size, --width or --batch"),
    ):
        Trainer(method, data, runtime).fit(run, out)


class Trainer:
    """A method in training: its optimiser, its averaged copy and its step."""

    def __init__(self, method: Method, data: Data, runtime: Runtime) -> None:
        self.config, self.data, self.runtime = method.config, data, runtime
        bf16 = runtime.precision == "bf16"
        if runtime.precision == "auto":
            bf16 = self.config.textured and has_fast_bf16(choose_device(runtime.device))
        self.fabric = launch(runtime, bf16)
        self.method = method.to(self.fabric.device)
        seed_step(self.config.seed, 0, stream=1)
        method.prepare(data)
        self.averaged = copy.deepcopy(method) if self.config.average else method
        self.optimiser = Optimiser(method, dict(method.named_parameters()))
        self.pairs = list(self.averaged.parameters()), list(method.parameters())
        self.step = 0

    def advance(self) -> dict[str, float]:
        """Take one step, and return its losses."""
        fabric, world = self.fabric, self.fabric.world_size
        # Every process draws the whole batch and keeps its part, so the number of processes
        # does not change what is learned.
        seed_step(self.config.seed, self.step)
        batch = [part.chunk(world)[fabric.global_rank] for part in self.method.draw(self.data)]
        if world > 1:
            seed_step(self.config.seed, self.step, stream=2 + fabric.global_rank)
        with fabric.autocast():
            losses = self.method(torch.tensor(self.step, device=fabric.device), *batch)
        terms = flatten(losses)
        values = dict(zip(terms, self.mean(torch.stack([*terms.values()])).tolist(), strict=True))
        for name, value in values.items():
            if not math.isfinite(value):
                raise not_finite(self.step + 1, name)
        # Gradients are averaged here, not by a DDP wrapper, which allows one backward pass only.
        self.optimiser.update(self.step, losses, self.mean if world > 1 else None)
        self.step += 1
        if self.averaged is not self.method:
            decay = min(self.config.average, self.step / (self.step + 10))
            with torch.no_grad():
                for average, current in zip(*self.pairs, strict=True):
                    average.lerp_(current, 1 - decay)
        return values

    def mean(self, values: Tensor) -> Tensor:
        if self.fabric.world_size == 1:
            return values
        return cast(Tensor, self.fabric.all_reduce(values, reduce_op="mean"))

    def weights(self) -> dict[str, Tensor]:
        models = {"model": self.method}
        if self.averaged is not self.method:
            models["average"] = self.averaged
        return {f"{k}/{name}": t for k, m in models.items() for name, t in m.tensors().items()}

    def save(self, out: Path) -> None:
        state = self.weights()
        for name, value in state.items():
            if not value.isfinite().all():
                raise not_finite(self.step, name)
        state |= {f"optimiser/{name}": t for name, t in self.optimiser.state().items()}
        step = {"step": torch.tensor(self.step)}
        # The state is written last, so the model is never older than the step that it records.
        runs.save_tensors(out / runs.MODEL, self.averaged.tensors() | step)
        runs.save_tensors(out / runs.STATE, state | step)

    def snapshot(self, run: runs.Run, out: Path) -> None:
        runs.write_export(out / runs.SNAPSHOTS / f"{self.step:07}", run, self.averaged)

    def resume(self, out: Path, planned: int) -> None:
        """Load the last checkpoint of a run that was to take `planned` steps."""
        path = out / runs.STATE
        if path.exists():
            state = runs.load_tensors(path)
            step = torch.tensor(0)
            runs.fill(self.weights() | {"step": step}, state, path)
            prefix = "optimiser/"
            self.optimiser.load(
                {k.removeprefix(prefix): t for k, t in state.items() if k.startswith(prefix)}
            )
            self.step = int(step)
        elif (out / runs.MODEL).exists():
            # Without its state, a finished run goes on from its model. Any other starts again.
            model = runs.load_tensors(out / runs.MODEL)
            if int(model.get("step", 0)) == planned:
                for method in (self.method, self.averaged):
                    runs.fill(method.tensors(), model, out / runs.MODEL)
                self.step = planned

    def fit(self, run: runs.Run, out: Path) -> None:
        resumes = runs.claim(out, run, self.runtime.overwrite)
        planned = runs.read_run(out).config.steps if resumes else self.config.steps
        if resumes:
            self.resume(out, planned)
        self.fabric.barrier()
        steps, stop = self.config.steps, self.runtime.stop_after
        last = steps if stop is None else min(steps, stop)
        if self.fabric.is_global_zero:
            if not resumes:
                runs.clear(out)
            elif self.step == planned < steps:  # more steps for a finished run: keep its result
                self.snapshot(run, out)
                self.save(out)
            self.lead(run, out, last)
        while self.step < last:
            self.advance()
        self.fabric.barrier()

    def lead(self, run: runs.Run, out: Path, last: int) -> None:
        """Train up to step `last` as the one process that writes."""
        every = self.runtime.save_every or min(max(self.config.steps // 20, 50), 2000)
        keep = 4 * every if self.runtime.snapshot_every is None else self.runtime.snapshot_every
        runs.write_run(out, run)
        if spec_of(run.method).adaptation and not run.adapt and not (out / runs.TARGET).exists():
            kept = spread(self.data[0], max(1, TARGET_BYTES // self.data[0][0].numel()))
            runs.save_tensors(out / runs.TARGET, {"pictures": kept})
        with Monitor(out, run, self.data, self.step, self.runtime.quiet) as monitor:
            while self.step < last:
                monitor.record(self.advance())
                kept_now = keep and self.step % keep == 0 and self.step < self.config.steps
                if kept_now:
                    self.snapshot(run, out)
                if kept_now or self.step % every == 0 or self.step == last:
                    monitor.flush()
                    self.save(out)
                    monitor.show(self.averaged)
            if (out / runs.MODEL).exists() and not monitor.has_shown():
                monitor.show(runs.load_method(out)[1])
