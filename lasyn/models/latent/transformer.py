"""Our own Transformer as a backbone."""

from collections.abc import Mapping
from itertools import count

from torch import Tensor

from lasyn.models.backbone import Encoded
from lasyn.models.caches import KeyCache, SourceKeys
from lasyn.models.latent.body import Body
from lasyn.models.latent.config import ModelConfig
from lasyn.models.latent.head import Head
from lasyn.models.latent.network import Network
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
        names = [n for n in weights if n.endswith(("out_proj.weight", "fc1.weight", "fc2.weight"))]
        super().__init__({**weights, **{n: self.laid_out(weights[n]) for n in names}}, config)
        self.max_source, self.max_target = config.max_source_positions, config.max_target_positions

    def laid_out(self, weight: Tensor) -> Tensor:
        return column_major(weight)

    def start(self, encoded: Encoded, beam: int) -> "TransformerStepper":
        return TransformerStepper(self, encoded, beam)


class TransformerStepper:
    """The `Stepper` of our Transformer."""

    def __init__(self, body: Body, encoded: Encoded, beam: int) -> None:
        self.body, self.position = body, 0
        config, self.source_mask = body.config, encoded.mask
        self.head_shape = config.decoder_heads, config.dim // config.decoder_heads
        names = (f"decoder.layers.{n}.encoder_attn" for n in range(config.decoder_layers))
        self.source_keys = {
            name: SourceKeys.of(
                body.project_flat(encoded.states, name, "kv").unflatten(2, (2, *self.head_shape))
            )
            for name in names
        }
        self.cache = KeyCache(encoded.states, beam, config.decoder_layers, *self.head_shape)

    def keep_sentences(self, kept: Tensor) -> None:
        self.source_mask = self.source_mask[kept]
        self.source_keys = {name: each.keep(kept) for name, each in self.source_keys.items()}

    def __call__(self, tokens: Tensor, parents: Tensor) -> Tensor:
        body, layers = self.body, count()
        self.position += 1
        real = self.cache.advance(parents.view_as(tokens))

        def attend_self(x: Tensor, name: str) -> Tensor:
            projected = body.project_flat(x, name, "qkv").view(-1, 3, *self.head_shape)
            mixed = self.cache.attend(next(layers), projected)
            return body.linear(mixed.flatten(1), f"{name}.out_proj")

        def attend_source(x: Tensor, name: str) -> Tensor:
            query = real.unpack(body.project_flat(x, name, "q").view(-1, *self.head_shape))
            mixed = self.source_keys[name].attend(query.transpose(1, 2), self.source_mask)
            return body.linear(real.pack(mixed.transpose(1, 2)).flatten(1), f"{name}.out_proj")

        x = body.embed("decoder", real.pack(tokens), tokens.new_tensor(self.position))
        return real.unpack(body.decoder_layers(x, attend_self, attend_source)).flatten(0, 1)
