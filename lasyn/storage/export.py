"""`lasyn export`: averaging checkpoints into a model that stands alone."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lasyn.backbones.config import ModelConfig
from lasyn.errors import InputError
from lasyn.files import check_version
from lasyn.storage.checkpoints import VERSION, allow_fairseq_types, reading
from lasyn.storage.model_folder import StoredModel
from lasyn.text.subwords import Subwords


def export(checkpoints: Sequence[Path | str], out: Path | str, *, half: bool = False) -> None:
    """Write the mean of `checkpoints` as a model folder, or as a checkpoint if `out` is *.pt."""
    out = Path(out)
    if not checkpoints:
        raise InputError("give at least one checkpoint")
    if any(out.resolve() == Path(path).resolve() for path in checkpoints):
        raise InputError(f"--out {out} would overwrite one of the checkpoints")
    state = _average(checkpoints)
    if half:
        weights = state["model"]
        weights.update({name: w.half() for name, w in weights.items() if w.is_floating_point()})
    if out.suffix == ".pt":
        state.pop("last_optimizer_state", None)
        out.parent.mkdir(parents=True, exist_ok=True)
        partial = out.with_suffix(".pt.tmp")
        with partial.open("wb") as file:
            torch.save(state, file)
        partial.replace(out)
        return
    described, task = getattr(state["cfg"]["model"], "lasyn", None), state.get("task_state") or {}
    if not described or "sentencepiece" not in task:
        raise InputError(
            f"{checkpoints[-1]}: not a LaSyn model trained with --task lasyn; "
            "to average it, give an --out that ends in .pt"
        )
    StoredModel(
        ModelConfig(**json.loads(described)["config"]),
        {n: w for n, w in state["model"].items() if not n.endswith(("version", "_float_tensor"))},
        Subwords(task["sentencepiece"].numpy().tobytes(), task["lowercase"], checkpoints[-1]),
        task.get("usage", {}),
        task.get("source_lang"),
        task.get("target_lang"),
    ).save(out)


def _average(paths: Sequence[Path | str]) -> dict[str, Any]:
    """The last checkpoint, with the mean of all the weights."""
    allow_fairseq_types()
    totals: dict[str, Tensor] = {}
    kinds = []
    for path in paths:
        with reading(path):
            state = torch.load(path, map_location="cpu", weights_only=True)
            weights, described = state["model"], getattr(state["cfg"]["model"], "lasyn", None)
            if described:
                check_version(json.loads(described)["version"], VERSION, path)
            kinds.append((described, {name: weight.shape for name, weight in weights.items()}))
        if kinds[-1] != kinds[0]:
            raise InputError(f"{path}: has other sizes, tags or vocabulary than {paths[0]}")
        for name, weight in weights.items():
            if weight.is_floating_point():
                totals[name] = weight.double() + totals.get(name, 0)
    weights.update({name: (total / len(paths)).float() for name, total in totals.items()})
    return state
