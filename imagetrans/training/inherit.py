"""--init-from: starting a run from another run's weights, whose domains may differ."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor

from imagetrans import runs
from imagetrans.errors import ImagetransError
from imagetrans.methods import spec_of
from imagetrans.methods.base import Method


@torch.no_grad()
def inherit(run: runs.Run, method: Method, folder: Path) -> None:
    """Copy the weights in `folder` into `method`, which `run` built.

    A domain keeps the weights that it had under the same name, and a new one starts from the mean
    of the old ones. What an export left out, the discriminators, keeps its random start.
    """
    old, learned = runs.read_run(folder), runs.load_tensors(folder / runs.MODEL)
    axes = domain_axes(run) if spec_of(run.method).domains is None else {}
    for name, weight in method.named_parameters():
        if name not in learned and old.exported and name not in method.inference_tensors():
            continue
        value = learned.get(name)
        if value is not None and name in axes:
            value = by_domain(value, axes[name], old.domains, run.domains)
        if value is None or value.shape != weight.shape:
            raise ImagetransError(
                f"--init-from {folder}: its networks have another shape (at {name}); "
                "drop --preset and the flags that size the networks"
            )
        weight.copy_(value)


def domain_axes(run: runs.Run) -> dict[str, int]:
    """For each parameter with an entry for every domain, the axis that grows with one more."""
    with torch.device("meta"):
        now, more = run.build(), replace(run, domains=[*run.domains, ""]).build()
    return {
        name: axis
        for name, weight in now.named_parameters()
        for axis, size in enumerate(weight.shape)
        if size != more.get_parameter(name).shape[axis]
    }


def by_domain(value: Tensor, axis: int, old: list[str], new: list[str]) -> Tensor:
    known = dict(zip(old, value.unbind(axis), strict=False))
    return torch.stack([known.get(name, value.mean(axis)) for name in new], axis)
