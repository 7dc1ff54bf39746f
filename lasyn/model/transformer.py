"""The fairseq model: a stock Transformer's parameters, with the latent head on top."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.models import register_model
from fairseq.models.transformer import TransformerDecoderBase, TransformerModel, base_architecture
from torch import Tensor, nn

from lasyn.checkpoints import VERSION
from lasyn.data.prepared import Prepared
from lasyn.data.subwords import fingerprint
from lasyn.errors import InputError
from lasyn.files import check_version
from lasyn.model.body import ACTIVATIONS, Body, Dropout
from lasyn.model.config import ModelConfig
from lasyn.model.head import Head
from lasyn.model.lexicon import lexical_table, word_starts
from lasyn.model.tagset import TagSet

# Transformer options that `Body` does not implement.
UNSUPPORTED = (
    "adaptive_input",
    "adaptive_softmax_cutoff",
    "base_layers",
    "checkpoint_activations",
    "cross_self_attention",
    "decoder_layerdrop",
    "encoder_layerdrop",
    "merge_src_tgt_embed",
    "no_cross_attention",
    "no_token_positional_embeddings",
    "quant_noise_pq",
    "quant_noise_scalar",
    "relu_dropout",
)


class Latent(nn.Module):
    """The head's own weights."""

    table: Tensor
    word_starts: Tensor
    fingerprints: Tensor

    def __init__(self, config: ModelConfig, pieces: list[str]) -> None:
        super().__init__()
        tags, dim = len(config.tags), config.dim
        self.prior = nn.Linear(dim, tags)
        # The table ties tags to words from the start; without one, classes must start apart.
        spread = 0.0 if config.variant == "tied" else dim**-0.5
        self.tag_vectors = nn.Parameter(torch.randn(tags, dim) * spread)
        if config.variant == "tied":
            self.register_buffer("table", torch.zeros(tags, len(pieces)))
        else:
            self.register_buffer("word_starts", torch.zeros(len(pieces), dtype=torch.long))
        marks = [fingerprint(pieces), fingerprint(config.tags)]
        self.register_buffer("fingerprints", torch.tensor(marks))

    def count(self, data: Prepared, tagset: TagSet, pieces: list[str]) -> None:
        if hasattr(self, "table"):
            self.table.copy_(lexical_table(data.counts(), data.tags, tagset, pieces))
        else:
            self.word_starts.copy_(word_starts(data.counts(), data.tags, pieces))


def named_weights(module: nn.Module, prefix: str = "") -> dict[str, Tensor]:
    return {
        **dict(module.named_parameters(prefix, remove_duplicate=False)),
        **dict(module.named_buffers(prefix)),
    }


class LatentDecoder(TransformerDecoderBase):
    """Its logits are log P(y), so fairseq's own tasks and generators see the right marginal."""

    def output_layer(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            head = Head.from_weights(named_weights(self, "decoder"))
            words = head.log_marginal(features.flatten(0, -2))
        return words.unflatten(0, features.shape[:-1])


@register_model("lasyn")
class LasynModel(TransformerModel):
    config: ModelConfig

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

    @classmethod
    def hub_models(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def build_decoder(cls, args: Any, tgt_dict: Any, embed_tokens: nn.Module) -> LatentDecoder:
        return LatentDecoder(args, tgt_dict, embed_tokens)

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> "LasynModel":
        base_architecture(args)
        _check_options(args)
        pieces = list(task.target_dictionary.symbols)
        # What shapes the weights travels in `args`, which checkpoints store.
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
        model.data_name = task.cfg.data
        model.decoder.latent = Latent(model.config, pieces)
        if data:
            model.decoder.latent.count(data, model.config.tagset, pieces)
        return model

    def forward(
        self, src_tokens: Tensor, *args: Any, latent_states: bool = False, **kwargs: Any
    ) -> Any:
        """With `latent_states`, the decoder's states (B, T, d) by the fast body."""
        if not latent_states:
            return super().forward(src_tokens, *args, **kwargs)
        rates = self.args.dropout, self.args.attention_dropout, self.args.activation_dropout
        body = Body(named_weights(self), self.config, Dropout(*rates) if self.training else None)
        return body.decode(kwargs["prev_output_tokens"], body.encode(src_tokens))

    def load_state_dict(self, state_dict: dict[str, Tensor], *args: Any, **kwargs: Any) -> Any:
        latent = self.decoder.latent
        found = state_dict.get("decoder.latent.fingerprints")
        if found is None:
            state_dict.update(self._start_from_transformer(state_dict))
        else:
            pairs = zip(found.tolist(), latent.fingerprints.tolist(), strict=True)
            for what, (theirs, ours) in zip(("vocabulary", "tag set"), pairs, strict=True):
                if theirs != ours:
                    raise InputError(_other_data(what, self.data_name))
        return super().load_state_dict(state_dict, *args, **kwargs)

    def _start_from_transformer(self, plain: dict[str, Tensor]) -> dict[str, Tensor]:
        """Head weights to go with a plain Transformer's, for --finetune-from-model."""
        latent = self.decoder.latent
        weights = latent.state_dict(prefix="decoder.latent.")
        output = plain.get("decoder.output_projection.weight")
        ours = self.decoder.output_projection.weight
        if output is None or output.shape != ours.shape:
            raise InputError(
                f"the checkpoint is not a Transformer with this data's {len(ours)} pieces "
                f"and this architecture's width {ours.size(1)}"
            )
        if self.config.variant == "tied":
            # A tag's prior starts as the mean logit of its words.
            shares = latent.table.float().softmax(1).cpu()  # (Z, V)
            weights["decoder.latent.prior.weight"] = shares @ output.float()
        return weights


def _other_data(what: str, folder: str) -> str:
    return f"{folder}: prepared with another {what} than the checkpoint was trained with"


def _check_options(args: Namespace) -> None:
    for name in UNSUPPORTED:
        if getattr(args, name, None):
            raise InputError(f"--{name.replace('_', '-')} does not work with LaSyn models")
    if args.activation_fn not in ACTIVATIONS:
        raise InputError(f"--activation-fn must be one of {', '.join(ACTIVATIONS)}")
    widths = ("encoder_embed_dim", "decoder_embed_dim", "decoder_input_dim", "decoder_output_dim")
    if len({getattr(args, name) for name in widths}) > 1:
        raise InputError("--encoder-embed-dim and the decoder's widths must be equal")


def _configure(args: Namespace, data: Prepared) -> ModelConfig:
    classes, variant = getattr(args, "latent_classes", None), getattr(args, "latent_variant", None)
    if classes is None:
        if not data.tags:
            raise InputError(f"{data.folder}: has no tags; give --latent-classes N to induce some")
        variant, word_tags = variant or "tied", data.tags[2:]
    elif variant or classes < 1:
        raise InputError("--latent-classes must be at least 1, and excludes --latent-variant")
    else:
        variant = "unsupervised"
        word_tags = [f"C{index:0{len(str(classes - 1))}}" for index in range(classes)]
    return ModelConfig(
        variant=variant,
        tags=list(TagSet.of_variant(variant, word_tags).names),
        dim=args.decoder_embed_dim,
        encoder_layers=args.encoder_layers,
        decoder_layers=args.decoder_layers,
        encoder_heads=args.encoder_attention_heads,
        decoder_heads=args.decoder_attention_heads,
        encoder_pre_norm=args.encoder_normalize_before,
        decoder_pre_norm=args.decoder_normalize_before,
        activation=args.activation_fn,
        scale_embeddings=not args.no_scale_embedding,
        max_source_positions=getattr(args, "max_source_positions", None) or 1024,
        max_target_positions=getattr(args, "max_target_positions", None) or 1024,
        meanings={tag: data.meanings[tag] for tag in word_tags if tag in data.meanings},
    )
