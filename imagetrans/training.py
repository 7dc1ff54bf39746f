"""From folders to a trained run: `train`, and OST's `adapt`."""

from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import torch

from imagetrans import datasets, runs
from imagetrans.config import AdaptConfig, CycleGANConfig, OSTConfig, Runtime, Training, flag
from imagetrans.errors import ImagetransError
from imagetrans.methods.base import Method
from imagetrans.pictures import StrPath, find_pictures
from imagetrans.presets import preset_config, with_settings
from imagetrans.trainer import Trainer, own_randomness

PAPER_ONLY = ("cycle", "shared", "start", "cycle_weight", "reconstruction_weight")


def split_runtime(settings: dict[str, Any]) -> tuple[Runtime, dict[str, Any]]:
    names = {field.name for field in fields(Runtime)}
    runtime = Runtime(**{name: value for name, value in settings.items() if name in names})
    return runtime, {name: value for name, value in settings.items() if name not in names}


def train(
    method: str,
    data: StrPath,
    out: StrPath,
    *,
    preset: str | None = None,
    domains: Sequence[str] = (),
    attributes: StrPath | None = None,
    **settings: Any,
) -> Path:
    """Train `cdgan`, `cyclegan` or phase I of `ost`, or resume it. Returns the run folder.

    `settings` are the command's flags, such as `steps=1000` or `stop_after=200`.
    """
    data, out = Path(data), Path(out)
    runtime, settings = split_runtime(settings)
    config = with_settings(preset_config(method, preset, settings.get("size")), settings)
    files = find_domains(method, data, domains, attributes)
    if out.resolve().is_relative_to(data.resolve()) and not attributes:
        raise ImagetransError(f"{out} is inside {data}, so its samples would become training data")
    pictures = [datasets.decode(paths, config.load_size)[0] for paths in files.values()]
    if isinstance(config, CycleGANConfig) and config.source_pictures:
        order = torch.randperm(
            len(pictures[0]), generator=torch.Generator().manual_seed(config.seed)
        )
        pictures[0] = pictures[0][order[: config.source_pictures]]
    run = runs.Run(method, config, list(files), str(data.resolve()), datasets.fingerprint(pictures))
    with own_randomness():
        Trainer(run.build(), pictures, runtime).fit(run, out)
    return out


def find_domains(
    method: str, data: Path, chosen: Sequence[str], attributes: StrPath | None
) -> dict[str, list[Path]]:
    if method == "ost":
        if chosen or attributes:
            raise ImagetransError("ost has one domain, --data: drop --domains and --attributes")
        datasets.require_folder(data)
        return {datasets.normal(data.resolve().name): list(find_pictures(data))}
    if attributes:
        files = datasets.attribute_domains(data, Path(attributes), chosen)
    else:
        files = datasets.folder_domains(data, chosen)
    if method == "cyclegan" and len(files) != 2:
        raise ImagetransError(f"cyclegan takes two domains; pick --domains from {', '.join(files)}")
    return files


class PhaseOne:
    """A phase I run, opened to start phase II from."""

    def __init__(self, folder: Path, settings: dict[str, Any]) -> None:
        self.run, self.method = runs.load_method(folder)
        first = self.run.config
        if not isinstance(first, OSTConfig) or self.run.adapt:
            kind = "already adapted" if self.run.adapt else f"a {self.run.method} run"
            raise ImagetransError(f"{folder} is {kind}; adapt needs a run of `train ost`")
        self.target = runs.load_tensors(folder / runs.TARGET)["pictures"]
        defaults = AdaptConfig(first.adapt_steps, batch=first.adapt_batch, lr=first.adapt_lr)
        self.adapt = with_settings(defaults, {k: v for k, v in settings.items() if v is not None})
        if first.network == "redraw":
            for name in PAPER_ONLY:
                if getattr(self.adapt, name) != getattr(defaults, name):
                    raise ImagetransError(f"{flag(name)} needs a run of the paper's networks")
        self.config = self.phase_two_config(first)

    def phase_two_config(self, first: OSTConfig) -> Training:
        adapt = self.adapt
        assert adapt.steps and adapt.batch and adapt.lr
        config = replace(first, steps=adapt.steps, seed=adapt.seed, batch=adapt.batch, average=0.0)
        config = replace(config, lr=adapt.lr, critic_lr=adapt.lr, muon=0.0)
        return config if adapt.augment else replace(config, flip=False, rotate=0.0, shift=0.0)

    def start(self, examples: int) -> tuple[runs.Run, Method]:
        """Phase II's networks, holding phase I's weights."""
        run = replace(self.run, config=self.config, adapt=self.adapt, examples=examples)
        method, learned = run.build(), self.method.tensors()
        runs.fill({n: t for n, t in method.tensors().items() if n in learned}, learned, Path())
        return run, method


def adapt(run: StrPath, images: StrPath | Iterable[StrPath], out: StrPath, **settings: Any) -> Path:
    """OST's phase II on one source picture or several, or resume it. Returns the new run folder."""
    runtime, settings = split_runtime(settings)
    first = PhaseOne(Path(run), settings)
    examples, _ = datasets.decode(list(find_pictures(images)), first.config.load_size)
    second, method = first.start(len(examples))
    weights = [tensor.detach() for tensor in first.method.tensors().values()]
    second = replace(second, fingerprint=datasets.fingerprint([examples, *weights]))
    with own_randomness():
        Trainer(method, [first.target, examples], runtime).fit(second, Path(out))
    return Path(out)
