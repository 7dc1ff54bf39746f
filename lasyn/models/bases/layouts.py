"""From each family's stored weights to a `FrozenModel`."""

import math
from collections.abc import Callable
from functools import partial
from itertools import count, takewhile

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.errors import InputError
from lasyn.models.bases.card import BaseCard, Weights
from lasyn.models.grafted.frozen import Attention, FrozenModel, Function, Layer, Stack
from lasyn.models.grafted.output import OutputLayer
from lasyn.models.kernels.rows import layer_norm
from lasyn.models.linear import Linear, Precision, make_linear

ACTIVATIONS: dict[str, Function] = {
    "relu": torch.relu_,
    "gelu": F.gelu,
    "gelu_new": partial(F.gelu, approximate="tanh"),
    "gelu_pytorch_tanh": partial(F.gelu, approximate="tanh"),
    "silu": partial(F.silu, inplace=True),
    "swish": partial(F.silu, inplace=True),
}
RULED_OUT = -1e4  # a logit that has no probability, and is finite in fp16


class Layout:
    """Reads one model's weights. A subclass knows a family's names for them."""

    def __init__(
        self, card: BaseCard, weights: Weights, precision: Precision, device: torch.device
    ) -> None:
        self.card, self.find, self.precision, self.device = card, weights, precision, device
        self.architecture = card.architecture
        self.activate = ACTIVATIONS[card.architecture.activation]

    def build(self) -> FrozenModel:
        architecture, specials = self.architecture, self.card.specials
        limits = architecture.max_source, architecture.max_target - len(specials.lead)
        stacks = self.stack("encoder"), self.stack("decoder")
        return FrozenModel(*stacks, self.output(), self.embeddings("decoder"), specials, *limits)

    def stack(self, side: str) -> Stack:
        raise NotImplementedError

    def output(self) -> OutputLayer:
        raise NotImplementedError

    def get(self, *names: str) -> Tensor:
        """The first of `names` that is stored. Tied weights are stored under only one name."""
        for name in names:
            if (found := self.find(name)) is not None:
                return found
        raise InputError(f"{self.card.name}: has no weight {names[0]}")

    def embeddings(self, side: str) -> Tensor:
        others = ("decoder.embed_tokens", "encoder.embed_tokens", "lm_head")
        names = (f"{side}.embed_tokens", "shared", *others, "decoder.output_projection")
        return self.get(*(f"{name}.weight" for name in names)).to(self.device)

    def vector(self, name: str) -> Tensor:
        return self.get(name).to(self.device, torch.float32, copy=True)

    def linear(
        self, *names: str, first_scale: float = 1.0, wide: bool = False, sparse: bool = False
    ) -> Linear:
        """Several layers side by side in one product. `wide` layers would overflow in fp16."""
        weights = [self.get(f"{name}.weight") for name in names]
        if first_scale != 1:
            weights[0] = weights[0].float() * first_scale
        biases = [bias for name in names if (bias := self.find(f"{name}.bias")) is not None]
        return make_linear(
            torch.cat(weights) if len(weights) > 1 else weights[0],
            torch.cat(biases) if biases else None,
            "fp32" if wide and self.precision == "fp16" else self.precision,
            self.device,
            sparse,
        )

    def output_layer(self, weight: Tensor, bias: Tensor | None, scale: float = 1.0) -> OutputLayer:
        """`scale` multiplies its input."""
        if self.architecture.renormalise:
            bias = torch.zeros(len(weight)) if bias is None else bias.float().clone()
            bias[list(self.card.specials.never)] = RULED_OUT
        return OutputLayer(weight, bias, scale, self.precision, self.device)

    def layer_names(self, pattern: str, weight: str) -> list[str]:
        names = (pattern.format(index) for index in count())
        return list(takewhile(lambda name: self.find(f"{name}.{weight}") is not None, names))


class FairseqLayout(Layout):
    """fairseq's names, which FSMT, Marian, mBART, M2M-100 and NLLB keep."""

    def stack(self, side: str) -> Stack:
        architecture, table = self.architecture, self.embeddings(side)
        heads, dim = getattr(architecture, f"{side}_heads"), table.size(1)
        positions, scale = self._positions(side, dim), math.sqrt(dim) if architecture.scale else 1
        norm = self._norm(f"{side}.layernorm_embedding")

        def embed(tokens: Tensor, places: Tensor) -> Tensor:
            return norm(torch.add(positions[places], table[tokens].float(), alpha=scale))

        names = self.layer_names(side + ".layers.{}", "fc1.weight")
        layers = [self._layer(name, side == "decoder") for name in names]
        pre_norm = getattr(architecture, f"{side}_pre_norm")
        return Stack(embed, layers, self._norm(f"{side}.layer_norm"), heads, dim // heads, pre_norm)

    def output(self) -> OutputLayer:
        names = ("lm_head", "decoder.output_projection", "decoder.embed_tokens", "shared")
        weight = self.get(*(f"{name}.weight" for name in (*names, "encoder.embed_tokens")))
        weight = self.embeddings("decoder") if self.architecture.tied else weight
        bias = self.find("final_logits_bias")
        return self.output_layer(weight, None if bias is None else bias.flatten())

    def _layer(self, name: str, decoder: bool) -> Layer:
        def attention(block: str, project: str, source: str = "") -> Attention:
            def join(parts: str) -> Linear:
                return self.linear(*(f"{name}.{block}.{part}_proj" for part in parts))

            out = self.linear(f"{name}.{block}.out_proj")
            norm = self._norm(f"{name}.{block}_layer_norm")
            return Attention(norm, join(project), out, join(source) if source else None)

        up, down, activate = self.linear(f"{name}.fc1"), self.linear(f"{name}.fc2"), self.activate
        return Layer(
            attention("self_attn", "qkv"),
            attention("encoder_attn", "q", "kv") if decoder else None,
            self._norm(f"{name}.final_layer_norm"),
            lambda x: down(activate(up(x))),
        )

    def _norm(self, name: str) -> Function:
        """Layer normalisation, if the model has one of this name."""
        if self.find(f"{name}.weight") is None:
            return lambda x: x
        weight, bias = self.vector(f"{name}.weight"), self.vector(f"{name}.bias")
        return partial(layer_norm, gain=weight, bias=bias)

    def _positions(self, side: str, dim: int) -> Tensor:
        """(positions, d), from the first piece's on."""
        architecture = self.architecture
        first = architecture.first_position
        # Fine-tuning FSMT in transformers also trains its table of sinusoids.
        stored = self.find(f"{side}.embed_positions.weight") is not None
        if stored or architecture.positions == "learned":
            return self.vector(f"{side}.embed_positions.weight")[first:]
        places = first + torch.arange(max(architecture.max_source, architecture.max_target))
        steps = dim // 2 - (architecture.positions == "fairseq")
        angles = places[:, None] * torch.exp(torch.arange(dim // 2) * -(math.log(10000) / steps))
        return F.pad(torch.cat([angles.sin(), angles.cos()], 1), (0, dim % 2)).to(self.device)


class T5Layout(Layout):
    """T5 and its descendants, such as Flan-T5 and mT5."""

    def stack(self, side: str) -> Stack:
        table, first = self.embeddings(side), f"{side}.block.0.layer.0.SelfAttention"
        buckets = self.vector(f"{first}.relative_attention_bias.weight").T  # (H, buckets)
        width = len(self.get(f"{first}.q.weight")) // len(buckets)
        names = self.layer_names(side + ".block.{}.layer", "0.layer_norm.weight")
        reach = self.architecture.max_distance
        offsets = torch.arange(-reach, reach + 1)
        biases = buckets[:, _bucket(offsets, buckets.size(1), reach, side == "encoder")]
        return Stack(
            lambda tokens, _: table[tokens].float(),
            [self._layer(name, side == "decoder", width) for name in names],
            self._norm(f"{side}.final_layer_norm"),
            len(buckets),
            width,
            pre_norm=True,
            relative_bias=lambda offset: biases[:, offset.clamp(-reach, reach) + reach],
        )

    def output(self) -> OutputLayer:
        weight = self.get("lm_head.weight", "shared.weight", "decoder.embed_tokens.weight")
        return self.output_layer(
            weight, None, weight.size(1) ** -0.5 if self.architecture.scale else 1
        )

    def _layer(self, name: str, decoder: bool, width: int) -> Layer:
        def attention(index: int, block: str, project: str, source: str = "") -> Attention:
            def join(parts: str, scale: float = 1.0) -> Linear:
                names = (f"{name}.{index}.{block}.{part}" for part in parts)
                return self.linear(*names, first_scale=scale)

            # torch's attention divides by √e, and T5's does not.
            projection = join(project, math.sqrt(width))
            norm = self._norm(f"{name}.{index}.layer_norm")
            return Attention(norm, projection, join("o"), join(source) if source else None)

        last, activate = f"{name}.{1 + decoder}", self.activate
        gated = self.find(f"{last}.DenseReluDense.wi_0.weight") is not None
        parts = ("wi_0", "wi_1") if gated else ("wi",)
        up = self.linear(*(f"{last}.DenseReluDense.{part}" for part in parts))
        down = self.linear(f"{last}.DenseReluDense.wo", wide=True, sparse=not gated)

        def feed_forward(x: Tensor) -> Tensor:
            if not gated:
                return down(activate(up(x)))
            gate, value = up(x).chunk(2, -1)
            return down(activate(gate) * value)

        return Layer(
            attention(0, "SelfAttention", "qkv"),
            attention(1, "EncDecAttention", "q", "kv") if decoder else None,
            self._norm(f"{last}.layer_norm"),
            feed_forward,
        )

    def _norm(self, name: str) -> Function:
        weight, epsilon = self.vector(f"{name}.weight"), self.architecture.norm_epsilon
        return partial(layer_norm, gain=weight, bias=None, epsilon=epsilon)


def _bucket(offset: Tensor, buckets: int, reach: int, both_ways: bool) -> Tensor:
    """T5's bucket for a key's offset from the query: exact when near, then logarithmic."""
    buckets //= 1 + both_ways
    distance, exact = offset.abs() if both_ways else (-offset).clamp_min(0), buckets // 2
    far = exact + ((distance / exact).log() / math.log(reach / exact) * (buckets - exact)).long()
    bucket = torch.where(distance < exact, distance, far.clamp_max(buckets - 1))
    return bucket + buckets * (offset > 0) * both_ways


LAYOUTS: dict[str, Callable[..., Layout]] = {"fairseq": FairseqLayout, "t5": T5Layout}
