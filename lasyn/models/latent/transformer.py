"""Our own Transformer as a backbone."""

from collections.abc import Mapping
from itertools import count

from torch import Tensor

from lasyn.models.backbone import Encoded
from lasyn.models.caches import KeyCache, keep_rows
from lasyn.models.latent.body import SHORT, Body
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
        # The hypotheses of a sentence share its source keys.
        self.source_keys, self.source_mask = body.source_keys(encoded), encoded.mask
        if encoded.states.size(1) <= SHORT:
            for name, (keys, values) in self.source_keys.items():
                self.source_keys[name] = column_major(keys), values
        config = body.config
        heads = config.decoder_heads
        self.cache = KeyCache(
            encoded.states, beam, config.decoder_layers, heads, config.dim // heads
        )

    def keep_sentences(self, kept: Tensor) -> None:
        self.source_mask = self.source_mask[kept]
        for name, pair in self.source_keys.items():
            self.source_keys[name] = tuple(keep_rows(each, kept) for each in pair)

    def __call__(self, tokens: Tensor, parents: Tensor) -> Tensor:
        body, layers = self.body, count()
        self.position += 1
        self.cache.advance(parents.view_as(tokens))

        def attend_self(x: Tensor, name: str) -> Tensor:
            projected = body.project_flat(x, name, "qkv")
            split = projected.flatten(0, 1).unflatten(1, (3, body.config.decoder_heads, -1))
            mixed = self.cache.attend(next(layers), split)
            return body.linear(mixed.reshape(x.shape), f"{name}.out_proj")

        x = body.embed("decoder", tokens, tokens.new_tensor(self.position))
        return body.decoder_layers(x, attend_self, self.source_keys, self.source_mask).flatten(0, 1)
