"""Patches for batching, optimisers and training on several processes."""

from itertools import chain
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from fairseq.data import data_utils
from fairseq.distributed import utils as distributed_utils
from fairseq.models import distributed_fairseq_model
from fairseq.models.ema import EMA
from fairseq.optim import AMPOptimizer
from fairseq.trainer import Trainer
from torch import nn

from lasyn.errors import InputError
from lasyn.fairseq_ext.patches.install import patches
from lasyn.fairseq_ext.training.optimizers import mark_hidden_matrices


@patches(data_utils, "batch_by_size")
def _keep_last_batch(original: Any, indices: Any, *args: Any, **kwargs: Any) -> list[Any]:
    """A last batch whose size is no multiple of 8 is dropped, and its sentences vanish."""
    indices = np.fromiter(indices, dtype=np.int64)
    if not len(indices):
        return []
    batches = list(original(indices, *args, **kwargs))
    batched = sum(map(len, batches))
    return [*batches, indices[batched:]] if batched < len(indices) else batches


@patches(distributed_utils, "_infer_torch_distributed_launch_init")
def _launch_without_gpus(original: Any, cfg: Any) -> None:
    """Under torchrun, a rank is divided by the number of GPUs, which may be zero."""
    with patch.object(torch.cuda, "device_count", return_value=torch.cuda.device_count() or 1):
        original(cfg)


@patches(distributed_fairseq_model, "DistributedDataParallel")
def _ddp_without_gpus(original: Any, module: nn.Module, **options: Any) -> nn.Module:
    """The default --ddp-backend is given a GPU's number even on a CPU, and refuses it."""
    if next(module.parameters()).is_cpu:
        options.update(device_ids=None, output_device=None)
    return original(module, **options)


@patches(Trainer, "_build_optimizer")
def _prepare_parameters(original: Any, trainer: Any) -> None:
    """Optimisers get no parameter names, and under --fp16 one flat vector that needs a GPU."""
    common, name = trainer.cfg.common, trainer.cfg.optimizer._name
    ours = name in ("lasyn_adam", "lasyn_muon")
    if ours and common.memory_efficient_fp16:
        raise InputError(f"--memory-efficient-fp16 does not work with {name}; use --fp16")
    if ours or not trainer.cuda:
        common.fp16_no_flatten_grads = True
    if name == "lasyn_muon":
        modules = trainer.model, trainer.criterion
        mark_hidden_matrices(chain(*(module.named_parameters() for module in modules)))
    original(trainer)


@patches(AMPOptimizer, "step")
def _unscale_once(original: Any, amp: Any) -> None:
    """--amp unscales the gradients again after clipping them.

    The scaler remembers which optimiser it has unscaled, and fairseq gives it torch's for
    clipping but its own wrapper for the step.
    """
    amp.scaler.step(amp.optimizer)
    amp.scaler.update()


@patches(EMA, "__init__")
def _copy_integer_buffers(original: Any, ema: Any, model: Any, *args: Any, **kwargs: Any) -> None:
    """--store-ema tries to average integer buffers, and crashes."""
    original(ema, model, *args, **kwargs)
    ema.skip_keys |= {name for name, x in model.named_buffers() if not x.is_floating_point()}
