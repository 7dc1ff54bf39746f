"""Our own Transformer as a backbone."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count

from torch import Tensor

from lasyn.models.backbone import Encoded
from lasyn.models.caches import KeyCache
from lasyn.models.kernels.products import FloatProduct, beats_torch
from lasyn.models.latent.body import Body
from lasyn.models.latent.config import ModelConfig
from lasyn.models.latent.head import Head
from lasyn.models.latent.network import Network
from lasyn.models.source_cache import source_cache
from lasyn.text.subwords import FAIRSEQ_SPECIALS


def lasyn_network(weights: Mapping[str, Tensor], config: ModelConfig) -> Network:
    """The network that a checkpoint's or an exported model's weights describe."""
    weights = {name: weight.detach() for name, weight in weights.items()}
    starts = weights.get("decoder.latent.word_starts")
    return Network(
        Transformer(weights, config),
        Head.from_weights(weights),
        config.tagset,
        None if starts is None else starts.bool(),
    )


def column_major(x: Tensor) -> Tensor:
    """The same values, stored so that `y @ x.mT` transposes nothing. That is faster on a CPU."""
    return x.mT.contiguous().mT if x.is_cpu else x


class Transformer(Body):
    """`Body` with the incremental decoder that a search needs."""

    specials = FAIRSEQ_SPECIALS

    def __init__(self, weights: Mapping[str, Tensor], config: ModelConfig) -> None:
        super().__init__(weights, config)
        self.max_source, self.max_target = config.max_source_positions, config.max_target_positions

    def layer(self, weight: Tensor, bias: Tensor) -> Callable[[Tensor], Tensor]:
        if beats_torch(weight):
            return FloatProduct(weight, bias)
        return super().layer(column_major(weight), bias)

    def start(self, encoded: Encoded, beam: int) -> "TransformerStepper":
        return TransformerStepper(self, encoded, beam)


class TransformerStepper:
    """The `Stepper` of our Transformer."""

    def __init__(self, body: Body, encoded: Encoded, beam: int) -> None:
        self.body, self.position = body, 0
        config = body.config
        self.head_shape = config.decoder_heads, config.dim // config.decoder_heads
        names = (f"decoder.layers.{n}.encoder_attn" for n in range(config.decoder_layers))
        projections = (partial(body.project_flat, name=name, which="kv") for name in names)
        self.source = source_cache(encoded, projections, *self.head_shape)
        self.cache = KeyCache(encoded.states, beam, config.decoder_layers, *self.head_shape)

    def keep_sentences(self, kept: Tensor) -> None:
        self.source.keep(kept)

    def __call__(self, tokens: Tensor, parents: Tensor) -> Tensor:
        body, layers, crossings = self.body, count(), count()
        self.position += 1
        real = self.cache.advance(parents.view_as(tokens))
        source = self.source.attention(real)

        def attend_self(x: Tensor, name: str) -> Tensor:
            projected = body.project_flat(x, name, "qkv").view(-1, 3, *self.head_shape)
            mixed = self.cache.attend(next(layers), projected)
            return body.linear(mixed.flatten(1), f"{name}.out_proj")

        def attend_source(x: Tensor, name: str) -> Tensor:
            query = body.project_flat(x, name, "q").view(-1, *self.head_shape)
            return body.linear(source(next(crossings), query).flatten(1), f"{name}.out_proj")

        x = body.embed("decoder", real.pack(tokens), tokens.new_tensor(self.position))
        return real.unpack(body.decoder_layers(x, attend_self, attend_source)).flatten(0, 1)
