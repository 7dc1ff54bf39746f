"""The one training loop: devices, averaged weights, checkpoints and exact resume."""

import copy
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

import torch
from lightning_fabric import Fabric
from torch import Tensor

from imagetrans import runs
from imagetrans.config import Runtime, flag
from imagetrans.datasets import spread
from imagetrans.devices import choose_device
from imagetrans.errors import ImagetransError
from imagetrans.methods.base import Data, Method
from imagetrans.monitor import Monitor
from imagetrans.optimiser import Optimiser, flatten, not_finite, seed_step

TARGET_BYTES = 50_000_000  # of the target's pictures, kept in an OST run for phase II


def launch(runtime: Runtime) -> Fabric:
    logging.getLogger("lightning_fabric").setLevel(logging.WARNING)
    fabric = Fabric(
        accelerator=choose_device(runtime.device).type,
        devices=runtime.devices,
        num_nodes=runtime.nodes,
        strategy="ddp" if runtime.devices * runtime.nodes > 1 else "auto",
        precision="bf16-mixed" if runtime.precision == "bf16" else "32-true",
    )
    fabric.launch()
    return fabric


@contextmanager
def own_randomness() -> Iterator[None]:
    """Leave the caller's random numbers as they were."""
    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        yield


class Trainer:
    def __init__(self, method: Method, data: Data, runtime: Runtime) -> None:
        self.config, self.data, self.runtime = method.config, data, runtime
        processes = runtime.devices * runtime.nodes
        for name in ("batch", "classifier_batch"):
            if (rows := getattr(self.config, name, 0)) % processes:
                raise ImagetransError(f"{flag(name)} {rows} cannot be split among {processes}")
        self.fabric = launch(runtime)
        self.method = method.to(self.fabric.device)
        seed_step(self.config.seed, 0, stream=1)
        method.prepare(data)
        self.exported = copy.deepcopy(method) if self.config.average else method
        bf16 = runtime.precision == "bf16"
        self.optimiser = Optimiser(method, dict(method.named_parameters()), bf16)
        self.pairs = list(self.exported.parameters()), list(method.parameters())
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
        if self.exported is not self.method:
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
        if self.exported is not self.method:
            models["average"] = self.exported
        return {f"{k}/{name}": t for k, m in models.items() for name, t in m.tensors().items()}

    def save(self, out: Path) -> None:
        state = self.weights()
        for name, value in state.items():
            if not value.isfinite().all():
                raise not_finite(self.step, name)
        state |= {f"optimiser/{name}": t for name, t in self.optimiser.state().items()}
        step = {"step": torch.tensor(self.step)}
        # The state goes last: a run that it calls finished then has its model too.
        runs.save_tensors(out / runs.MODEL, self.exported.tensors() | step)
        runs.save_tensors(out / runs.STATE, state | step)

    def resume(self, out: Path) -> None:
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
            # Without its state a finished run stays finished; any other starts again.
            done = int(runs.load_tensors(out / runs.MODEL).get("step", 0))
            self.step = done if done == self.config.steps else 0

    def fit(self, run: runs.Run, out: Path) -> None:
        """Train from the last checkpoint in `out`, or from the start."""
        runs.check_folder(out, run)
        self.resume(out)
        self.fabric.barrier()
        steps, stop = self.config.steps, self.runtime.stop_after
        last = steps if stop is None else min(steps, stop)
        every = self.runtime.save_every or min(max(steps // 20, 50), 2000)
        if not self.fabric.is_global_zero:
            while self.step < last:
                self.advance()
        else:
            runs.write_run(out, run)
            if run.method == "ost" and not run.adapt and not (out / runs.TARGET).exists():
                kept = spread(self.data[0], TARGET_BYTES // self.data[0][0].numel())
                runs.save_tensors(out / runs.TARGET, {"pictures": kept})
            with Monitor(out, run, self.data, self.step, self.runtime.quiet) as monitor:
                while self.step < last:
                    monitor.record(self.advance())
                    if self.step % every == 0 or self.step == last:
                        monitor.flush()
                        self.save(out)
                        monitor.show(self.exported)
                if (out / runs.MODEL).exists() and not monitor.has_shown():
                    monitor.show(runs.load_method(out)[1])
        self.fabric.barrier()
