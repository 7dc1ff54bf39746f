"""The fairseq model: a stock Transformer's parameters, with the latent head on top."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.models import register_model
from fairseq.models.transformer import TransformerDecoderBase, base_architecture
from torch import Tensor, nn

from lasyn.data.corpus import MAX_TAGS
from lasyn.errors import InputError
from lasyn.fairseq_ext.models.finetuning import head_weights, renumber
from lasyn.fairseq_ext.models.plain import PlainModel, body_config, named_weights
from lasyn.models.checkpoints import VERSION
from lasyn.models.latent.config import ModelConfig
from lasyn.models.latent.counts import lexical_table, word_starts
from lasyn.models.latent.head import ANCHOR, Head
from lasyn.schemas import check_version
from lasyn.storage.prepared import Prepared
from lasyn.text.subwords import fingerprint
from lasyn.text.tagset import TagSet


class Latent(nn.Module):
    """The head's own weights."""

    table: Tensor
    word_starts: Tensor
    fingerprints: Tensor

    def __init__(self, config: ModelConfig, pieces: list[str]) -> None:
        super().__init__()
        tags, dim = len(config.tags), config.dim
        self.prior = nn.Linear(dim, tags)
        # Without the lexical table, only random tag vectors make the tags differ at the start.
        spread = 0.0 if config.variant == "tied" else dim**-0.5
        self.tag_vectors = nn.Parameter(torch.randn(tags, dim) * spread)
        if config.variant == "tied":
            self.register_buffer("table", torch.zeros(tags, len(pieces)))
        else:
            self.register_buffer("word_starts", torch.zeros(len(pieces), dtype=torch.long))
        self.register_buffer("anchor", torch.zeros(()))
        marks = [fingerprint(pieces), fingerprint(config.tags)]
        self.register_buffer("fingerprints", torch.tensor(marks))

    def count(self, data: Prepared, tagset: TagSet, pieces: list[str]) -> None:
        """Fill the buffers that are counted in the training data and not learnt."""
        if hasattr(self, "table"):
            self.table.copy_(lexical_table(data.counts(), data.tags, tagset, pieces))
        else:
            self.word_starts.copy_(word_starts(data.counts(), data.tags, pieces))


class LatentDecoder(TransformerDecoderBase):
    """Its logits are log P(y), so fairseq's own tasks and generators see the right marginal."""

    def output_layer(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            head = Head.from_weights(named_weights(self, "decoder"))
            words = head.log_marginal(features.flatten(0, -2))
        return words.unflatten(0, features.shape[:-1])


@register_model("lasyn")
class LasynModel(PlainModel):
    """A Transformer whose output layer sums over a latent tag for each piece."""

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        parser.add_argument(
            "--latent-variant",
            choices=["tied", "paper"],
            help="tied (default): a lexical table and a continuation tag tie the latent to words; "
            "paper: neither, and every piece bears its word's tag",
        )
        parser.add_argument(
            "--latent-classes", type=int, metavar="N", help="induce N classes, without tags"
        )
        parser.add_argument(
            "--finetune-dictionaries",
            metavar="DIR",
            help="the data folder of the Transformer in --finetune-from-model, if it is another",
        )

    @classmethod
    def build_decoder(cls, args: Any, tgt_dict: Any, embed_tokens: nn.Module) -> LatentDecoder:
        return LatentDecoder(args, tgt_dict, embed_tokens)

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> "LasynModel":
        base_architecture(args)
        pieces = list(task.target_dictionary.symbols)
        # Checkpoints store `args`, so all that shapes the weights is kept there.
        data = None
        if not hasattr(args, "lasyn"):
            data = Prepared.open(Path(utils.split_paths(task.cfg.data)[0]))
            config = asdict(_configure(args, data))
            marks = {"version": VERSION, "vocabulary": fingerprint(pieces)}
            args.lasyn = json.dumps({**marks, "config": config})
        stored = json.loads(args.lasyn)
        check_version(stored["version"], VERSION, "the checkpoint")
        if stored["vocabulary"] != fingerprint(pieces):
            raise InputError(_other_data("vocabulary", task.cfg.data))
        model = super().build_model(args, task)
        model.config = ModelConfig(**stored["config"])
        model.task_cfg, model.pieces = task.cfg, pieces
        model.other_numbering = getattr(args, "finetune_dictionaries", None)
        model.decoder.latent = Latent(model.config, pieces)
        if data:
            model.decoder.latent.count(data, model.config.tagset, pieces)
        return model

    def load_state_dict(self, state_dict: dict[str, Tensor], *args: Any, **kwargs: Any) -> Any:
        latent = self.decoder.latent
        found = state_dict.get("decoder.latent.fingerprints")
        if found is None:  # a plain Transformer's weights
            self.upgrade_state_dict(state_dict)  # older ones name their output layer otherwise
            if self.other_numbering:
                renumber(state_dict, self.other_numbering, self.task_cfg, self.pieces)
            state_dict.update(head_weights(state_dict, self.state_dict()))
        else:
            pairs = zip(found.tolist(), latent.fingerprints.tolist(), strict=True)
            for what, (theirs, ours) in zip(("vocabulary", "tag set"), pairs, strict=True):
                if theirs != ours:
                    raise InputError(_other_data(what, self.task_cfg.data))
            state_dict.setdefault(ANCHOR, torch.zeros(()))
        return super().load_state_dict(state_dict, *args, **kwargs)


def _other_data(what: str, folder: str) -> str:
    return f"{folder}: prepared with another {what} than the checkpoint was trained with"


def _configure(args: Namespace, data: Prepared) -> ModelConfig:
    classes, variant = getattr(args, "latent_classes", None), getattr(args, "latent_variant", None)
    if classes is None:
        if not data.tags:
            raise InputError(f"{data.folder}: has no tags; give --latent-classes N to induce some")
        variant, word_tags = variant or "tied", data.tags[2:]
    elif variant or not 1 <= classes <= MAX_TAGS:
        raise InputError(
            f"--latent-classes must be from 1 to {MAX_TAGS:,}, and excludes --latent-variant"
        )
    else:
        variant = "unsupervised"
        word_tags = [f"C{index:0{len(str(classes - 1))}}" for index in range(classes)]
    return replace(
        body_config(args),
        variant=variant,
        tags=list(TagSet.of_variant(variant, word_tags).names),
        meanings={tag: data.meanings[tag] for tag in word_tags if tag in data.meanings},
    )
