"""Working out a run's settings from a preset, the flags, the pictures and earlier runs."""

import logging
from dataclasses import fields, replace
from typing import Any, TypeVar

import torch

from imagetrans.devices import machine_memory
from imagetrans.errors import ImagetransError
from imagetrans.methods import spec_of
from imagetrans.networks.frozen import load_resnet
from imagetrans.runs import Run
from imagetrans.settings import SMALL_PICTURE, Runtime, Training, flag, with_settings

log = logging.getLogger("imagetrans")
Config = TypeVar("Config", bound=Training)
LARGEST_RESOLUTION = 512  # beyond it, a crop shows the grain of the canvas and no strokes


def split_runtime(settings: dict[str, Any]) -> tuple[Runtime, dict[str, Any]]:
    names = {field.name for field in fields(Runtime)}
    runtime = Runtime(**{name: value for name, value in settings.items() if name in names})
    return runtime, {name: value for name, value in settings.items() if name not in names}


def choose_config(
    method: str, preset: str | None, settings: dict[str, Any], side: int, earlier: Run | None
) -> Training:
    """The settings of a run on pictures of `side` pixels, into a folder that holds `earlier`."""
    spec = spec_of(method)
    name = preset or spec.default_preset(settings)
    if preset is None and name == "texture":
        name = texture_or_cpu(side, earlier)
    config = apply(spec.preset(name), settings, side)
    for presets in spec.former_presets:
        if earlier and name in presets:
            former = apply(presets[name], settings, side)
            if replace(former, steps=earlier.config.steps) == earlier.config:
                return former
    return config


def texture_or_cpu(side: int, earlier: Run | None) -> str:
    """The default, once the flags allow `texture`. A run resumes with the one it began with."""
    if earlier:
        return "texture" if earlier.config.textured else "cpu"
    if side <= SMALL_PICTURE:
        return "cpu"
    try:
        load_resnet()
    except ImagetransError as error:
        log.warning("%s; using --preset cpu, which changes colour and tone only", error)
        return "cpu"
    return "texture"


def apply(base: Config, settings: dict[str, Any], side: int) -> Config:
    config = with_settings(base, settings)
    if config.textured and not config.resolution:
        own = min(side, LARGEST_RESOLUTION)
        config = replace(config, resolution=max(own, config.size))
    return config


def warn_unused(config: Training, settings: dict[str, Any]) -> None:
    if unused := [flag(name) for name in settings if name in config.unused()]:
        log.warning("ignored %s: no effect with these networks and settings", ", ".join(unused))


def require_memory(run: Run) -> None:
    """Refuse a run that cannot fit in this machine. The estimate is a lower bound."""
    config = run.config
    try:
        with torch.device("meta"):
            method = run.build()
        # Weights, gradients and Adam's two moments, then a few layers' outputs, in 32 bits.
        need = 16 * sum(weight.numel() for weight in method.parameters())
        need += sum(buffer.nbytes for buffer in method.buffers())
    except RuntimeError:  # a tensor's size overflows
        need = 2**63
    need += 32 * config.width * config.batch * config.size**2 + 64 * config.load_size**2
    if (memory := machine_memory()) and need > memory:
        raise ImagetransError(
            f"this run needs over {need / 1e9:,.0f} GB of memory, and the machine has "
            f"{memory / 1e9:,.0f}; lower --size, --width or --batch"
        )
