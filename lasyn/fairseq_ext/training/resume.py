"""Refusing to resume with changed flags, which fairseq would accept in silence."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from lasyn.errors import InputError
from lasyn.models.checkpoints import VERSION, load_checkpoint, model_options
from lasyn.schemas import check_version

_EACH_SIDE = ("layers", "embed_dim", "ffn_embed_dim", "attention_heads", "normalize_before")
# The weights mean something else if one of these differs, even where their shapes fit.
ARCHITECTURE = (
    *(f"{side}_{name}" for name in (*_EACH_SIDE, "learned_pos") for side in ("encoder", "decoder")),
    *("activation_fn", "layernorm_embedding", "no_scale_embedding", "share_all_embeddings"),
)
# Flags that only say when to stop, or how to compute, may change.
TRAINING = (
    *("criterion", "em_steps", "tag_weight", "label_smoothing", "gold_share", "consistency_weight"),
    *("dropout", "attention_dropout", "activation_dropout", "both_directions", "seed"),
    *("optimizer", "lr", "adam_betas", "adam_eps", "weight_decay", "clip_norm", "sentence_avg"),
    *("lr_scheduler", "warmup_updates", "total_num_update", "max_tokens", "batch_size"),
)


def check_settings(path: str, now: Any, resumes: bool) -> None:
    """Raise if the checkpoint was trained with other flags than those in `now`.

    `now` is the model's options, which under fairseq-train hold the whole command line.
    """
    if not Path(path).is_file():
        return
    before = model_options(load_checkpoint(path))
    if not (isinstance(before, Namespace) and isinstance(now, Namespace)):
        return
    if hasattr(before, "lasyn"):
        check_version(json.loads(before.lasyn)["version"], VERSION, path)
    names = [*ARCHITECTURE, *TRAINING * resumes]
    # With another number of processes, --update-freq must change to keep the batch.
    if resumes and getattr(before, "distributed_world_size", 1) == now.distributed_world_size:
        names.append("update_freq")
    for name in names:
        old, new = getattr(before, name, None), getattr(now, name, None)
        if None not in (old, new) and old != new:
            way_out = "" if name in ARCHITECTURE else "; add --reset-optimizer to change it"
            flag = "--" + name.replace("_", "-")
            raise InputError(f"{path}: was trained with {flag} {old}, not {new}{way_out}")
