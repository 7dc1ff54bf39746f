"""`lasyn export`: averaging checkpoints into a model that stands alone."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lasyn.errors import InputError
from lasyn.files import check_file, check_folder, staged_file
from lasyn.models.checkpoints import VERSION, load_checkpoint, model_options, reading
from lasyn.schemas import check_version, validated
from lasyn.storage.model_folder import EXPORTED, FILES, ExportFields, StoredModel
from lasyn.text.subwords import Subwords

MARK = "lasyn_export"  # a key that only exported checkpoints have


def export(
    checkpoints: Sequence[Path | str],
    out: Path | str,
    *,
    half: bool = False,
    ema: bool = False,
    overwrite: bool = False,
) -> None:
    """Write the mean of `checkpoints` as a model folder, or as a checkpoint if `out` is *.pt."""
    out = Path(out)
    if not checkpoints:
        raise InputError("give at least one checkpoint")
    if any(out.resolve() == Path(path).resolve() for path in checkpoints):
        raise InputError(f"--out {out} would overwrite one of the checkpoints")
    if out.suffix == ".pt":
        check_file(out, EXPORTED.command, _is_exported, overwrite)
    else:
        check_folder(out, EXPORTED, FILES, overwrite)
    state = _average(checkpoints, ema)
    if half:
        weights = state["model"]
        weights.update({name: w.half() for name, w in weights.items() if w.is_floating_point()})
    if out.suffix == ".pt":
        state.pop("last_optimizer_state", None)
        try:
            with staged_file(out) as file:
                torch.save(state | {MARK: True}, file)
        except RuntimeError as error:  # how torch reports a full disk
            raise InputError(f"{out}: not saved ({error.__context__ or error})") from error
        return
    described, task = getattr(model_options(state), "lasyn", None), state.get("task_state") or {}
    if not described or "sentencepiece" not in task:
        raise InputError(
            f"{checkpoints[-1]}: not a LaSyn model trained with --task lasyn; "
            "to average it, give an --out that ends in .pt"
        )
    fields = {name: task.get(name) for name in ("source_lang", "target_lang", "lowercase")}
    fields |= {"model": json.loads(described)["config"], "usage": task.get("usage", {})}
    StoredModel(
        validated(ExportFields, fields, checkpoints[-1]),
        {n: w for n, w in state["model"].items() if not n.endswith(("version", "_float_tensor"))},
        Subwords(task["sentencepiece"].numpy().tobytes(), task["lowercase"], checkpoints[-1]),
    ).save(out, overwrite)


def _is_exported(path: Path) -> bool:
    try:
        state = load_checkpoint(path)
    except InputError:
        return False
    if MARK in state:
        return True
    # Release 0.1 did not mark its exports. They lack the optimiser's state, but so do checkpoints
    # saved under --no-save-optimizer-state. Tied embeddings tell the two apart: they share memory
    # in a checkpoint, and are separate copies in an export.
    if "last_optimizer_state" in state or not isinstance(state.get("cfg"), dict):
        return False
    weights = [w.data_ptr() for w in state["model"].values() if isinstance(w, Tensor)]
    if len(set(weights)) < len(weights):
        return False
    never_had_state = state["cfg"].get("checkpoint", {}).get("no_save_optimizer_state", True)
    return not never_had_state or getattr(model_options(state), "share_all_embeddings", False)


def _average(paths: Sequence[Path | str], ema: bool) -> dict[str, Any]:
    """The last checkpoint, with the mean of all the weights."""
    totals: dict[str, Tensor] = {}
    kinds = []
    for path in paths:
        state = load_checkpoint(path)
        if ema:
            if "ema" not in state.get("extra_state", {}):
                raise InputError(f"{path}: has no moving average; train with --store-ema")
            state["model"] = state["extra_state"].pop("ema")
        weights, options = state["model"], model_options(state)
        described = getattr(options, "lasyn", None)
        with reading(path):
            if options is None or not all(isinstance(w, Tensor) for w in weights.values()):
                raise ValueError("not fairseq's layout")
            if described:
                check_version(json.loads(described)["version"], VERSION, path)
        kinds.append((described, {name: weight.shape for name, weight in weights.items()}))
        if kinds[-1] != kinds[0]:
            raise InputError(f"{path}: has other sizes, tags or vocabulary than {paths[0]}")
        for name, weight in weights.items():
            if weight.is_floating_point():
                totals[name] = weight.to(torch.float64, copy=True).add_(totals.get(name, 0))
    weights.update({name: total.div_(len(paths)).float() for name, total in totals.items()})
    return state
