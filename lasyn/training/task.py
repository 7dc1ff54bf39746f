"""`--task lasyn`: tagged data, K-step iteration and our own generator."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask
from omegaconf import II

from lasyn.data.dataset import TaggedPairs, load_tags, with_reverse
from lasyn.data.prepared import Prepared
from lasyn.errors import InputError
from lasyn.training.criterion import flag
from lasyn.training.iterator import EmIterator


@dataclass
class LasynConfig(TranslationConfig):
    both_directions: bool = flag(False, "also train on every pair reversed, without its tags")
    update_freq: list[int] = II("optimization.update_freq")


@register_task("lasyn", dataclass=LasynConfig)
class LasynTask(TranslationTask):
    def __init__(self, cfg: LasynConfig, src_dict: Any, tgt_dict: Any) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        self.data = Prepared.open(Path(cfg.data))
        self.subwords = self.data.subwords()
        self.em_steps = 1  # set by the criterion
        self.update = 0

    @classmethod
    def setup_task(cls, cfg: LasynConfig, **kwargs: Any) -> "LasynTask":
        if len(utils.split_paths(cfg.data)) > 1:
            raise InputError(f"{cfg.data}: --task lasyn reads one data folder")
        if cfg.left_pad_target:
            raise InputError("--left-pad-target does not work with --task lasyn")
        data = Prepared.open(Path(cfg.data))
        pair = data.source_lang, data.target_lang
        if (cfg.source_lang or pair[0], cfg.target_lang or pair[1]) != pair:
            raise InputError(f"{cfg.data}: prepared for {pair[0]} to {pair[1]}")
        cfg.source_lang, cfg.target_lang = pair
        return super().setup_task(cfg, **kwargs)

    def state_dict(self) -> dict[str, Any]:
        """Checkpoints carry the sentencepiece model, so `lasyn export` needs no data folder."""
        model = torch.frombuffer(bytearray(self.subwords.model), dtype=torch.uint8)
        return {"sentencepiece": model, "lowercase": self.subwords.lowercase}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """The data folder has all that the task needs."""

    def load_dataset(self, split: str, epoch: int = 1, combine: bool = False, **_: Any) -> None:
        if split not in self.data.splits:
            raise InputError(f"{self.cfg.data}: has no {split}, only {', '.join(self.data.splits)}")
        super().load_dataset(split, epoch)
        pairs, training = self.datasets[split], split == self.cfg.train_subset
        if training and self.cfg.both_directions:
            pairs = with_reverse(pairs)
        tags = load_tags(self.data.prefix(split, "tags")) if self.data.tags else None
        self.datasets[split] = TaggedPairs(pairs, tags, training)

    def get_batch_iterator(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        # Only the trainer's call for training batches names this argument.
        training = "update_epoch_batch_itr" in kwargs
        if not training:
            return super().get_batch_iterator(dataset, *args, **kwargs)
        plain = super().get_batch_iterator(dataset, *args, **kwargs)
        if self.em_steps == 1:
            return plain
        return EmIterator.around(plain, self.em_steps, list(self.cfg.update_freq))

    def train_step(
        self,
        sample: dict[str, Any],
        model: Any,
        criterion: Any,
        optimizer: Any,
        update_num: int,
        ignore_grad: bool = False,
    ) -> tuple[Any, int, dict[str, Any]]:
        self.update = update_num
        step = super().train_step(sample, model, criterion, optimizer, update_num, ignore_grad)
        # A stand-in for an empty batch must not count towards the update's size.
        return (step[0], 0, dict.fromkeys(step[2], 0)) if ignore_grad else step
