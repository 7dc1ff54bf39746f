"""Patches for saving and loading checkpoints."""

from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from fairseq import checkpoint_utils
from fairseq.distributed import utils as distributed_utils
from fairseq.trainer import Trainer

from lasyn.errors import InputError
from lasyn.fairseq_ext.patches.install import patches
from lasyn.fairseq_ext.training.resume import check_settings
from lasyn.models.checkpoints import allow_fairseq_types, reading

allow_fairseq_types()


@patches(checkpoint_utils, "load_checkpoint_to_cpu")
def _name_bad_checkpoint(original: Any, path: str, *args: Any, **kwargs: Any) -> Any:
    """A damaged or foreign file gives a traceback that advises turning safe loading off."""
    with reading(path):
        return original(path, *args, **kwargs)


@patches(checkpoint_utils.PathManager, "copy")
def _copy_whole(original: Any, source: str, target: str, overwrite: bool = False) -> Any:
    """checkpoint_last.pt is overwritten in place, so a kill or a full disk cuts it short."""
    if not Path(target).is_file():
        overwrite = True
    done = overwrite and original(source, f"{target}.tmp", overwrite=True)
    return done and Path(f"{target}.tmp").replace(target)


@patches(checkpoint_utils, "_torch_persistent_save")
def _save_once(original: Any, state: Any, file: Any) -> None:
    """A failed save is retried on the same file, after the bytes that it already wrote."""
    original(state, file) if isinstance(file, str) else torch.save(state, file)


@patches(checkpoint_utils, "torch_persistent_save")
def _name_full_disk(original: Any, state: Any, path: str, *args: Any, **kwargs: Any) -> None:
    """A full disk gives three tracebacks, and stays full of the half-written file."""
    try:
        original(state, path, *args, **kwargs)
    except (OSError, RuntimeError) as error:
        Path(f"{path}.tmp").unlink(missing_ok=True)
        cause = error if isinstance(error, OSError) else error.__context__ or error
        raise InputError(f"{path}: not saved ({cause})") from error


@patches(distributed_utils, "_broadcast_object_slow")
def _trust_own_ranks(original: Any, *args: Any, **kwargs: Any) -> Any:
    """Resuming sends rank 0's own state, which safe loading rejects. No file is read here."""
    with patch.object(torch, "load", partial(torch.load, weights_only=False)):
        return original(*args, **kwargs)


@patches(Trainer, "load_checkpoint")
def _refuse_changed_flags(
    original: Any, trainer: Any, path: str, reset_optimizer: bool = False, *args: Any, **kw: Any
) -> Any:
    """Flags that differ from the checkpoint's are taken in silence, or end in a traceback."""
    if trainer.cfg.task._name == "lasyn":
        check_settings(path, trainer.cfg.model, resumes=not reset_optimizer)
    return original(trainer, path, reset_optimizer, *args, **kw)


@patches(Trainer, "load_checkpoint")
def _start_ema_from_weights(original: Any, trainer: Any, *args: Any, **kwargs: Any) -> Any:
    """With --store-ema, a checkpoint that has no moving average ends in a KeyError."""
    load = checkpoint_utils.load_checkpoint_to_cpu

    def load_with_ema(*args: Any, **kwargs: Any) -> Any:
        state = load(*args, **kwargs)
        if trainer.cfg.ema.store_ema:
            state["extra_state"].setdefault("ema", dict(state["model"]))
        return state

    with patch.object(checkpoint_utils, "load_checkpoint_to_cpu", load_with_ema):
        return original(trainer, *args, **kwargs)
