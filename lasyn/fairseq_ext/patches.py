"""Patches for faults of fairseq under current Python and torch. Each has a test."""

import sys
from collections.abc import Callable, Iterator
from functools import partial, partialmethod, wraps
from itertools import islice
from pathlib import Path
from types import TracebackType
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from fairseq import checkpoint_utils, utils
from fairseq.data import data_utils
from fairseq.distributed import utils as distributed_utils
from fairseq.search import DiverseBeamSearch
from fairseq.trainer import Trainer

from lasyn.errors import InputError
from lasyn.fairseq_ext.training.resume import check_settings
from lasyn.storage.checkpoints import allow_fairseq_types, reading
from lasyn.text.lines import read_lines


def _patches(module: Any, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace `module.name` by the decorated function, which gets the original first."""

    def install(patched: Callable[..., Any]) -> None:
        original = getattr(module, name)
        setattr(module, name, wraps(original)(partial(patched, original)))

    return install


@_patches(data_utils, "batch_by_size")
def _keep_last_batch(original: Any, indices: Any, *args: Any, **kwargs: Any) -> list[Any]:
    """A last batch that is no multiple of 8 is dropped, and its sentences vanish."""
    indices = np.fromiter(indices, dtype=np.int64)
    if not len(indices):
        return []
    batches = list(original(indices, *args, **kwargs))
    batched = sum(map(len, batches))
    return [*batches, indices[batched:]] if batched < len(indices) else batches


@_patches(checkpoint_utils, "load_checkpoint_to_cpu")
def _name_bad_checkpoint(original: Any, path: str, *args: Any, **kwargs: Any) -> Any:
    """A damaged or foreign file gives a traceback that advises turning safe loading off."""
    with reading(path):
        return original(path, *args, **kwargs)


@_patches(checkpoint_utils.PathManager, "copy")
def _copy_whole(original: Any, source: str, target: str, overwrite: bool = False) -> Any:
    """checkpoint_last.pt is overwritten in place, so a kill or a full disk cuts it short."""
    if not Path(target).is_file():
        overwrite = True
    done = overwrite and original(source, f"{target}.tmp", overwrite=True)
    return done and Path(f"{target}.tmp").replace(target)


@_patches(checkpoint_utils, "_torch_persistent_save")
def _save_once(original: Any, state: Any, file: Any) -> None:
    """A failed save is retried on the same file, after the bytes that it already wrote."""
    original(state, file) if isinstance(file, str) else torch.save(state, file)


@_patches(checkpoint_utils, "torch_persistent_save")
def _name_full_disk(original: Any, state: Any, path: str, *args: Any, **kwargs: Any) -> None:
    """A full disk gives three tracebacks, and stays full of the half-written file."""
    try:
        original(state, path, *args, **kwargs)
    except (OSError, RuntimeError) as error:
        Path(f"{path}.tmp").unlink(missing_ok=True)
        cause = error if isinstance(error, OSError) else error.__context__ or error
        raise InputError(f"{path}: not saved ({cause})") from error


@_patches(distributed_utils, "_infer_torch_distributed_launch_init")
def _launch_without_gpus(original: Any, cfg: Any) -> None:
    """Under torchrun, a rank is divided by the number of GPUs, which may be zero."""
    with patch.object(torch.cuda, "device_count", return_value=torch.cuda.device_count() or 1):
        original(cfg)


@_patches(distributed_utils, "_broadcast_object_slow")
def _trust_own_ranks(original: Any, *args: Any, **kwargs: Any) -> Any:
    """Resuming sends rank 0's own state, which safe loading rejects. No file is read here."""
    with patch.object(torch, "load", partial(torch.load, weights_only=False)):
        return original(*args, **kwargs)


@_patches(utils, "import_user_module")
def _already_imported(original: Any, args: Any) -> None:
    """`--user-dir lasyn` is "not globally unique", or not found, once lasyn is imported."""
    if Path(getattr(args, "user_dir", None) or "").name != "lasyn":
        original(args)


def _load_unchanged(
    trainer: Trainer, original: Any, path: str, reset_optimizer: bool = False, *args: Any, **kw: Any
) -> Any:
    """Other flags than the checkpoint's are taken in silence, or end in a traceback."""
    if trainer.cfg.task._name == "lasyn":
        check_settings(path, trainer.cfg.model, resumes=not reset_optimizer)
    return original(trainer, path, reset_optimizer, *args, **kw)


def _diverse_step(
    search: Any, original: Any, step: int, lprobs: Any, scores: Any, tokens: Any, ids: torch.Tensor
) -> Any:
    """Diverse beam search takes the sentences' numbers in the corpus for rows of the batch."""
    if not step:
        search.first_ids = ids
    rows = (ids[:, None] == search.first_ids).nonzero()[:, 1]
    return original(search, step, lprobs, scores, tokens, rows)


def _read_batches(path: str, size: int) -> Iterator[list[str]]:
    """fairseq-interactive ends a line at a lone CR, and keeps a BOM."""
    lines = read_lines(path)
    return iter(lambda: list(islice(lines, size)), [])


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """fairseq's commands bury bad input under tracebacks, and under errors of their own."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, InputError):
        cause = cause.__context__
    if cause:
        print(f"lasyn: error: {cause}", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, trace)


allow_fairseq_types()
Trainer.load_checkpoint = partialmethod(_load_unchanged, Trainer.load_checkpoint)
DiverseBeamSearch.step = partialmethod(_diverse_step, DiverseBeamSearch.step)
if "fairseq_cli" in sys.modules:
    sys.excepthook = _report
for _module in map(sys.modules.get, ("fairseq_cli.interactive", "__main__")):
    if getattr(getattr(_module, "__spec__", None), "name", None) == "fairseq_cli.interactive":
        vars(_module)["buffered_read"] = _read_batches
