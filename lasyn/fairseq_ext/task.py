"""`--task lasyn`: tagged data, K-step iteration and our own generator."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

import torch
from fairseq import utils
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationTask
from omegaconf import II

from lasyn.errors import InputError, flag_name
from lasyn.fairseq_ext.generation.flags import CAREFUL, SearchFlags
from lasyn.fairseq_ext.generation.generator import Generator
from lasyn.fairseq_ext.models.transformer import LasynModel
from lasyn.fairseq_ext.training.criterion import flag
from lasyn.fairseq_ext.training.dataset import TaggedPairs, load_tags, with_reverse
from lasyn.fairseq_ext.training.iterator import EmIterator
from lasyn.fairseq_ext.training.usage import Usage
from lasyn.storage.prepared import Prepared
from lasyn.text.lines import Length, common_length

TAG_FLAGS = ("latent_score", "tag_templates", "tag_pattern", "forbid_tags", "variants")


@dataclass
class LasynConfig(SearchFlags):
    """The flags of `--task lasyn`, besides the search options."""

    both_directions: bool = flag(False, "also train on every pair reversed, without its tags")
    # fairseq reads annotations as text, and knows only Optional[...].
    tag_templates: Optional[str] = flag(  # noqa: UP045
        None, "file of tag sequences, a line for each sentence"
    )
    update_freq: list[int] = II("optimization.update_freq")


@register_task("lasyn", dataclass=LasynConfig)
class LasynTask(TranslationTask):
    """fairseq's translation task, on a folder from `lasyn prepare`."""

    def __init__(self, cfg: LasynConfig, src_dict: Any, tgt_dict: Any) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        self.data = Prepared.open(Path(cfg.data))
        self.subwords = self.data.subwords()
        self.em_steps = 1  # set by the criterion
        self.decodes_all = False  # whether our generator will see every line, however long
        self.update = 0
        self.usage = Usage()
        self.steers = False  # whether the generator is ours
        self.lines_read = 0  # by fairseq-interactive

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
        return {
            "sentencepiece": model,
            "lowercase": self.subwords.lowercase,
            "usage": self.usage.summary(self.subwords.pieces),
            "source_lang": self.data.source_lang,
            "target_lang": self.data.target_lang,
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.usage.restored = state_dict.get("usage", {})

    def load_dataset(self, split: str, epoch: int = 1, combine: bool = False, **_: Any) -> None:
        if split not in self.data.splits:
            raise InputError(f"{self.cfg.data}: has no {split}, only {', '.join(self.data.splits)}")
        super().load_dataset(split, epoch)
        pairs, training = self.datasets[split], split == self.cfg.train_subset
        if training and self.cfg.both_directions:
            pairs = with_reverse(pairs)
        tags = load_tags(self.data.prefix(split, "tags")) if self.data.tags else None
        self.datasets[split] = TaggedPairs(pairs, tags)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        model = super().build_model(cfg, from_checkpoint)
        self.decodes_all = from_checkpoint and isinstance(model, LasynModel)
        return model

    def build_criterion(self, cfg: Any, *args: Any, **kwargs: Any) -> Any:
        self.decodes_all = False
        return super().build_criterion(cfg, *args, **kwargs)

    def get_batch_iterator(self, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        # fairseq would stop at an overlong line. Training skips it; our generator reports it.
        kwargs["ignore_invalid_inputs"] = True
        if self.decodes_all:
            kwargs["max_positions"] = None
            if kwargs.get("max_tokens"):
                kwargs["max_tokens"] = max(kwargs["max_tokens"], int(dataset.sizes.max()))
        # fairseq passes this argument only when it asks for training batches.
        training = "update_epoch_batch_itr" in kwargs
        if training:  # a cached iterator would repeat one epoch's batches, and a resumed run differ
            kwargs["disable_iterator_cache"] = True
        plain = super().get_batch_iterator(dataset, *args, **kwargs)
        if not training or self.em_steps == 1:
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
        # fairseq's dummy batch, a stand-in for an empty one, must not count in the sample size.
        return (step[0], 0, dict.fromkeys(step[2], 0)) if ignore_grad else step

    def build_generator(self, models: list[Any], args: Any, **kwargs: Any) -> Any:
        steered = not isinstance(args, Namespace)  # --eval-bleu passes a Namespace
        if not any(isinstance(model, LasynModel) for model in models):
            for name in (*TAG_FLAGS, *CAREFUL):
                if getattr(self.cfg, name) != getattr(LasynConfig, name):
                    raise InputError(f"{flag_name(name)} needs a LaSyn checkpoint")
            return super().build_generator(models, args, **kwargs)
        if not all(isinstance(model, LasynModel) for model in models):
            raise InputError("an ensemble with a plain Transformer needs --task translation")
        generator = Generator(self, models, args, steered)
        self.steers = True
        if generator.templates is not None:
            for split, dataset in self.datasets.items():
                templates = Length.of(self.cfg.tag_templates, generator.templates)
                common_length(templates, Length(f"the {split} split", len(dataset), len(dataset)))
        return generator

    def get_interactive_tokens_and_lengths(self, lines: list[str], encode_fn: Any) -> Any:
        lines = [line.lower() for line in lines] if self.data.lowercase else lines
        return super().get_interactive_tokens_and_lengths(lines, encode_fn)

    def build_dataset_for_inference(
        self, src_tokens: list[Any], src_lengths: list[int], constraints: Any = None
    ) -> Any:
        first, self.lines_read = self.lines_read, self.lines_read + len(src_tokens)
        # Interactive samples have no ids, so line numbers travel in a last column of `constraints`.
        # fairseq ignores it, as the first column says how many constraints follow.
        if self.steers:
            lines = torch.arange(first, self.lines_read)[:, None]
            constraints = lines if constraints is None else torch.cat([constraints, lines], 1)
        return super().build_dataset_for_inference(src_tokens, src_lengths, constraints)
