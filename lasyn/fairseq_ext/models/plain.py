"""The baseline model. `--criterion lasyn_em` trains it through `Body`, which is faster."""

from argparse import Namespace
from typing import Any

from fairseq.models import register_model
from fairseq.models.transformer import TransformerModel, base_architecture
from torch import Tensor, nn

from lasyn.errors import InputError
from lasyn.models.latent.body import ACTIVATIONS, Body, Dropout
from lasyn.models.latent.config import ModelConfig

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


def named_weights(module: nn.Module, prefix: str = "") -> dict[str, Tensor]:
    return {
        **dict(module.named_parameters(prefix, remove_duplicate=False)),
        **dict(module.named_buffers(prefix)),
    }


@register_model("lasyn_plain")
class PlainModel(TransformerModel):
    """fairseq's Transformer, with a second, faster forward pass over the same weights."""

    config: ModelConfig

    @classmethod
    def hub_models(cls) -> dict[str, Any]:
        return {}

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> Any:
        base_architecture(args)
        _check_options(args)
        model = super().build_model(args, task)
        model.config = body_config(args)
        return model

    def forward(
        self, src_tokens: Tensor, *args: Any, states_only: bool = False, **kwargs: Any
    ) -> Any:
        """With `states_only`, the decoder's states (B, T, d) by the fast body."""
        if not states_only:
            return super().forward(src_tokens, *args, **kwargs)
        rates = self.args.dropout, self.args.attention_dropout, self.args.activation_dropout
        body = Body(named_weights(self), self.config, Dropout(*rates) if self.training else None)
        return body.decode(kwargs["prev_output_tokens"], body.encode(src_tokens))


def _check_options(args: Namespace) -> None:
    for name in UNSUPPORTED:
        if getattr(args, name, None):
            raise InputError(f"--{name.replace('_', '-')} does not work with LaSyn's architectures")
    if args.activation_fn not in ACTIVATIONS:
        raise InputError(f"--activation-fn must be one of {', '.join(ACTIVATIONS)}")
    widths = ("encoder_embed_dim", "decoder_embed_dim", "decoder_input_dim", "decoder_output_dim")
    if len({getattr(args, name) for name in widths}) > 1:
        raise InputError("--encoder-embed-dim and the decoder's widths must be equal")


def body_config(args: Namespace) -> ModelConfig:
    return ModelConfig(
        variant="plain",
        tags=[],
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
    )
