"""`--criterion lasyn_em`: regularised EM."""

import math
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from fairseq import utils
from fairseq.criterions import FairseqCriterion, register_criterion
from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from fairseq.models.transformer import TransformerModelBase
from omegaconf import II
from torch import Tensor

from lasyn.errors import InputError
from lasyn.fairseq_ext.models.plain import PlainModel, named_weights
from lasyn.fairseq_ext.models.transformer import LasynModel
from lasyn.fairseq_ext.training.gold import gold_tags
from lasyn.fairseq_ext.training.iterator import Frozen
from lasyn.models.latent.config import ModelConfig
from lasyn.models.latent.head import Head
from lasyn.models.latent.loss import NO_TAG, Loss, Objective, em_loss

DEFAULT_TAG_WEIGHT = 0.5


def flag(default: Any, text: str) -> Any:
    return field(default=default, metadata={"help": text})


@dataclass
class EmConfig(FairseqDataclass):
    """The flags of the criterion."""

    em_steps: int = flag(1, "K: optimiser steps on each batch, with its responsibilities frozen")
    tag_weight: float = flag(
        -1.0, "λ: weight of the prior's tag loss (default 0.5, or 0 with --latent-classes)"
    )
    label_smoothing: float = flag(0.0, "ε: mass spread over all words")
    gold_share: float = flag(0.0, "share of each responsibility that is moved to the gold tag")
    consistency_weight: float = flag(0.0, "weight of the KL between two dropout passes")
    bf16_autocast: bool = flag(False, "take the large matrix products in bfloat16")
    sentence_avg: bool = II("optimization.sentence_avg")


@register_criterion("lasyn_em", dataclass=EmConfig)
class EmCriterion(FairseqCriterion):
    """The M-step's loss. The first of a batch's K steps also makes its E-step."""

    def __init__(self, cfg: EmConfig, task: Any) -> None:
        super().__init__(task)
        if not hasattr(task, "em_steps"):
            raise InputError("--criterion lasyn_em needs --task lasyn")
        if cfg.em_steps < 1:
            raise InputError("--em-steps must be at least 1")
        if not (0 <= cfg.label_smoothing < 1 and 0 <= cfg.gold_share <= 1):
            raise InputError("--label-smoothing and --gold-share must lie between 0 and 1")
        if cfg.consistency_weight < 0 or (cfg.tag_weight < 0 and cfg.tag_weight != -1):
            raise InputError("--tag-weight and --consistency-weight cannot be negative")
        self.cfg = cfg
        task.em_steps = cfg.em_steps

    def _objective(self, config: ModelConfig | None) -> Objective:
        cfg = self.cfg
        objective = Objective(cfg.label_smoothing, consistency_weight=cfg.consistency_weight)
        if config and config.variant != "unsupervised":
            weight = DEFAULT_TAG_WEIGHT if cfg.tag_weight < 0 else cfg.tag_weight
            objective = replace(objective, tag_weight=weight, gold_share=cfg.gold_share)
        elif cfg.tag_weight > 0 or cfg.gold_share:
            raise InputError("this model uses no tags: drop --tag-weight and --gold-share")
        if self.training:
            return objective
        return replace(objective, gold_share=0, consistency_weight=0)

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        """A plain Transformer counts as a model with one tag, so the same regularisers apply."""
        inner = next((m for m in model.modules() if isinstance(m, TransformerModelBase)), None)
        if inner is None or inner.decoder.adaptive_softmax:
            raise InputError("--criterion lasyn_em needs a Transformer with a full softmax")
        config = inner.config if isinstance(inner, LasynModel) else None
        objective = self._objective(config)
        passes = 2 if objective.consistency_weight else 1
        inputs = {name: torch.cat([x] * passes) for name, x in sample["net_input"].items()}
        real = sample["target"] != self.padding_idx
        words = sample["target"][real]  # (N,)
        gold = torch.full_like(words, NO_TAG)
        if config:
            gold = gold_tags(sample["tags"], self.task.data.tags, config)[real]
        device, narrow = words.device.type, self.cfg.bf16_autocast
        with torch.autocast(device, torch.bfloat16) if narrow else nullcontext():
            states = _decoder_states(model, inner, inputs)
        kept = real.flatten().nonzero()[:, 0]
        states = states.reshape(passes, real.numel(), -1).index_select(1, kept)  # (passes, N, d)

        frozen = sample.get("frozen", Frozen())
        with torch.autocast(device, enabled=False):
            head = Head.from_weights(named_weights(inner), narrow)
            result = em_loss(head, states, words, gold, objective, frozen.responsibilities)
        if torch.isfinite(result.total):
            frozen.responsibilities = result.responsibilities
            if config and model.training:
                posterior = result.log_joint.softmax(-1)
                self.task.usage.add(words, posterior, config.tags, len(head.output))
        elif states.dtype != torch.float16 and not torch.is_autocast_enabled(device):
            # In half precision, overflow is the loss scaler's to handle.
            name = next((n for n, term in result.terms.items() if not term.isfinite()), "total")
            update = self.task.update + 1
            raise InputError(f"the {name} loss is not finite at update {update}; try a lower --lr")

        size = sample["nsentences"] if self.cfg.sentence_avg else sample["ntokens"]
        log = _statistics(result, gold)
        log.update(loss=result.total.item(), sample_size=size)
        log.update(ntokens=sample["ntokens"], nsentences=sample["nsentences"])
        return result.total, size, log

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True

    @staticmethod
    def reduce_metrics(logging_outputs: list[dict[str, Any]]) -> None:
        def total(name: str) -> float:
            return float(sum(log.get(name, 0) for log in logging_outputs))

        size, tokens, tagged = total("sample_size"), total("ntokens"), total("tagged")
        if not size:
            return
        metrics.log_scalar("loss", total("loss") / size / math.log(2), size, round=3)
        metrics.log_scalar("nll_loss", total("nll_loss") / tokens / math.log(2), tokens, round=3)
        metrics.log_derived("ppl", lambda meters: utils.get_perplexity(meters["nll_loss"].avg))
        if tagged:
            for name in ("prior_acc", "posterior_acc"):
                metrics.log_scalar(name, total(name) / tagged, tagged, round=3)
        classes = {name for log in logging_outputs for name in log if name.startswith("_mass")}
        shares = torch.tensor([total(name) / tokens for name in sorted(classes)])
        # How many classes are in effective use. 1 means that the latent has collapsed.
        metrics.log_scalar(
            "classes", torch.special.entr(shares).sum().exp().item(), tokens, round=1
        )


def _decoder_states(model: Any, inner: Any, inputs: dict[str, Any]) -> Tensor:
    """(B, T, d) from `inner`, called through `model`, which may be its DDP wrapper."""
    ours = isinstance(inner, PlainModel)
    inputs = {**inputs, "states_only" if ours else "features_only": True}
    if getattr(model, "find_unused_parameters", False):
        # DDP takes a parameter for unused unless the forward pass's result depends on it. The
        # head is applied later, by the loss, so its parameters are returned too.
        weights = inner.decoder.named_parameters(remove_duplicate=False)
        head = [p for name, p in weights if name.startswith(("latent.", "output_projection."))]
        with inner.register_forward_hook(lambda *call: (call[2], [p.view_as(p) for p in head])):
            result = model(**inputs)[0]
    else:
        result = model(**inputs)
    return result if ours else result[0]


def _statistics(result: Loss, gold: Tensor) -> dict[str, float]:
    mass = result.log_joint.softmax(-1).sum(0).tolist()
    return {
        "nll_loss": -result.log_joint.logsumexp(-1).sum().item(),
        "tagged": (gold != NO_TAG).sum().item(),
        "prior_acc": (result.log_prior.argmax(-1) == gold).sum().item(),
        "posterior_acc": (result.log_joint.argmax(-1) == gold).sum().item(),
        **{f"_mass{index}": share for index, share in enumerate(mass)},
    }
