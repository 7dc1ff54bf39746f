"""fairseq's Transformer as functions of its weights, so that it runs without fairseq.

B sentences, S source and T target positions, H heads, width d.
"""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.backbone import Encoded, Seen
from lasyn.models.caches import short_softmax
from lasyn.models.kernels.rows import layer_norm
from lasyn.models.latent.config import ModelConfig
from lasyn.models.products import linear
from lasyn.text.subwords import PAD

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {"relu": torch.relu, "gelu": F.gelu}
# Up to this many keys, two plain products beat the fused kernel on a CPU.
SHORT = 64


class Dropout(NamedTuple):
    """The three dropout rates of a layer."""

    residual: float = 0.0
    attention: float = 0.0
    activation: float = 0.0


@lru_cache(maxsize=8)
def sinusoids(length: int, dim: int, device: torch.device) -> Tensor:
    """(length + 2, dim). As in fairseq, the first position is PAD + 1."""
    rates = torch.exp(torch.arange(dim // 2) * -(math.log(10000) / (dim // 2 - 1)))
    angles = torch.arange(length + PAD + 1)[:, None] * rates
    return F.pad(torch.cat([angles.sin(), angles.cos()], 1), (0, dim % 2)).to(device)


def add_dropped(base: Tensor | None, x: Tensor, rate: float) -> Tensor:
    """base + dropout(x)"""
    if rate and x.device.type == "cpu":
        # Four times fewer random draws than torch's dropout: 16 bits for each element.
        bits = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        dropped = min(round(rate * 2**16), 2**16 - 1)
        draws = bits.view(torch.int16)[: x.numel()].view(x.shape)
        keep = torch.ge(draws, dropped - 2**15, out=x.new_empty(x.shape))
        scale = 2**16 / (2**16 - dropped)
        return x * keep.mul_(scale) if base is None else torch.addcmul(base, x, keep, value=scale)
    x = F.dropout(x, rate) if rate else x
    return x if base is None else base + x


class Body:
    """The encoder and decoder, for training and for inference."""

    def __init__(
        self, weights: Mapping[str, Tensor], config: ModelConfig, dropout: Dropout | None = None
    ) -> None:
        self.weights, self.config, self.dropout = weights, config, dropout or Dropout()
        self._layers: dict[tuple[str, ...], Callable[[Tensor], Tensor]] = {}

    def encode(self, tokens: Tensor) -> Encoded:
        """`tokens` is (B, S), padded on either side."""
        config = self.config
        x = self.embed("encoder", tokens, (tokens != PAD).cumsum(1))
        mask = x.new_zeros(tokens.shape).masked_fill_(tokens == PAD, -math.inf)[:, None, None]
        attend = partial(self._attend_self, heads=config.encoder_heads, mask=mask)
        for layer in range(config.encoder_layers):
            name, pre = f"encoder.layers.{layer}", config.encoder_pre_norm
            x = self._block(x, f"{name}.self_attn_layer_norm", pre, attend, f"{name}.self_attn")
            x = self._block(x, f"{name}.final_layer_norm", pre, self._feed_forward, name)
        return Encoded(self._norm(x, "encoder.layer_norm"), mask)

    def decode(self, previous: Tensor, encoded: Encoded, seen: Seen | None = None) -> Tensor:
        """States for all positions at once: (B, T), padded on the right -> (B, T, d)"""
        x = self.embed("decoder", previous, (previous != PAD).cumsum(1))
        attend = partial(self._attend_self, heads=self.config.decoder_heads, mask=None)

        def attend_source(x: Tensor, name: str) -> Tensor:
            (query,) = self.project(x, name, "q", self.config.decoder_heads)
            keys, values = self.project(encoded.states, name, "kv", self.config.decoder_heads)
            if seen is not None:
                seen.append((query, keys))
            return self.attend(name, query, keys, values, encoded.mask)

        return self.decoder_layers(x, attend, attend_source)

    def decoder_layers(
        self,
        x: Tensor,  # (..., d)
        attend_self: Callable[[Tensor, str], Tensor],  # given a block's input and its name
        attend_source: Callable[[Tensor, str], Tensor],
    ) -> Tensor:
        for layer in range(self.config.decoder_layers):
            name, pre = f"decoder.layers.{layer}", self.config.decoder_pre_norm
            for part, attend in (("self_attn", attend_self), ("encoder_attn", attend_source)):
                x = self._block(x, f"{name}.{part}_layer_norm", pre, attend, f"{name}.{part}")
            x = self._block(x, f"{name}.final_layer_norm", pre, self._feed_forward, name)
        return self._norm(x, "decoder.layer_norm")

    def embed(self, side: str, tokens: Tensor, positions: Tensor) -> Tensor:
        """`positions` count from one."""
        config = self.config
        x = F.embedding(tokens, self.weights[f"{side}.embed_tokens.weight"], PAD)
        table = self.weights.get(f"{side}.embed_positions.weight")
        if table is None:
            length = max(config.max_source_positions, config.max_target_positions)
            table = sinusoids(length, config.dim, x.device)
        scale = math.sqrt(config.dim) if config.scale_embeddings else 1
        x = torch.add(F.embedding(positions + PAD, table).to(x), x, alpha=scale)
        x = self._norm(x, f"{side}.layernorm_embedding")
        return add_dropped(None, x, self.dropout.residual)

    def project_flat(self, x: Tensor, name: str, which: str) -> Tensor:
        """Some of an attention's q, k and v side by side, in one product."""
        return self.linear(x, *(f"{name}.{part}_proj" for part in which))

    def project(self, x: Tensor, name: str, which: str, heads: int) -> tuple[Tensor, ...]:
        """(B, T, d) -> (B, H, T, d/H) for each letter of `which`"""
        x = self.project_flat(x, name, which).unflatten(-1, (len(which), heads, -1))
        return x.permute(2, 0, 3, 1, 4).contiguous().unbind()

    def attend(
        self, name: str, query: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None
    ) -> Tensor:
        """Attention and its output projection. Without a mask it is causal."""
        rate, length = self.dropout.attention, keys.size(2)
        if query.device.type == "cpu" and length <= SHORT:
            if mask is None:
                mask = query.new_full((length, length), -math.inf).triu_(1)
            logits = torch.add(mask, query @ keys.mT, alpha=query.size(-1) ** -0.5)
            x = add_dropped(None, short_softmax(logits, values.dtype), rate) @ values
        else:
            x = F.scaled_dot_product_attention(query, keys, values, mask, rate, mask is None)
        return self.linear(x.transpose(1, 2).flatten(2), f"{name}.out_proj")

    def linear(self, x: Tensor, *names: str) -> Tensor:
        """These layers side by side."""
        if names not in self._layers:
            parts = ([self.weights[f"{x}.{kind}"] for x in names] for kind in ("weight", "bias"))
            self._layers[names] = self.layer(*(torch.cat(x) if x[1:] else x[0] for x in parts))
        return self._layers[names](x)

    def layer(self, weight: Tensor, bias: Tensor) -> Callable[[Tensor], Tensor]:
        return partial(linear, weight=weight, bias=bias)

    def _attend_self(self, x: Tensor, name: str, heads: int, mask: Tensor | None) -> Tensor:
        query, keys, values = self.project(x, name, "qkv", heads)
        return self.attend(name, query, keys, values, mask)

    def _feed_forward(self, x: Tensor, name: str) -> Tensor:
        x = ACTIVATIONS[self.config.activation](self.linear(x, f"{name}.fc1"))
        return self.linear(add_dropped(None, x, self.dropout.activation), f"{name}.fc2")

    def _block(
        self, x: Tensor, norm: str, pre: bool, inner: Callable[[Tensor, str], Tensor], name: str
    ) -> Tensor:
        x = add_dropped(x, inner(self._norm(x, norm) if pre else x, name), self.dropout.residual)
        return x if pre else self._norm(x, norm)

    def _norm(self, x: Tensor, name: str) -> Tensor:
        """Layer normalisation, if the model has one of this name."""
        weight = self.weights.get(f"{name}.weight")
        if weight is None:
            return x
        return layer_norm(x, weight, self.weights[f"{name}.bias"])
