"""The decoder, one position at a time. S sentences with W hypotheses each make R rows."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.model.body import Body

FIRST_CAPACITY = 32  # positions; length limits are far above the usual length


class Stepper:
    def __init__(self, body: Body, source: Tensor, beam: int) -> None:
        self.body = body
        encoded = body.encode(source)
        # The hypotheses of a sentence share its source keys.
        self.source_keys, self.source_mask = body.source_keys(encoded), encoded.mask
        config = body.config
        heads = config.decoder_heads
        self.slot = (config.decoder_layers, 2, heads, config.dim // heads)
        size = FIRST_CAPACITY * len(source) * beam * config.decoder_layers * 2 * config.dim
        # Reordering copies from one buffer into the other.
        self.buffers = [encoded.states.new_empty(size) for _ in range(2)]
        self.cache = encoded.states.new_empty(0, len(source), *self.slot)  # (t, R, layer, k|v, ...)

    def keep_sentences(self, kept: Tensor) -> None:
        self.source_mask = self.source_mask[kept]
        for name, pair in self.source_keys.items():
            self.source_keys[name] = tuple(each[kept] for each in pair)

    def __call__(self, tokens: Tensor, parents: Tensor) -> Tensor:
        """Extend the last step's rows `parents` (R,) by `tokens` (S, W); give states (R, d)."""
        body, done, rows = self.body, len(self.cache), len(parents)
        shape = torch.Size((done + 1, rows, *self.slot))
        self.buffers.reverse()
        if shape.numel() > len(self.buffers[0]):
            self.buffers[0] = self.cache.new_empty(2 * shape.numel())
        cache = self.buffers[0][: shape.numel()].view(shape)
        torch.index_select(self.cache, 1, parents, out=cache[:done])
        self.cache = cache
        layers = iter(cache.unbind(2))

        def attend_self(x: Tensor, name: str) -> Tensor:
            layer = next(layers)  # (t, R, 2, H, d/H)
            projected = body.project_flat(x, name, "qkv").view(rows, 3, *self.slot[2:])
            layer[done] = projected[:, 1:]
            keys, values = layer.permute(2, 1, 3, 0, 4)  # (R, H, t, d/H) each
            mixed = F.scaled_dot_product_attention(projected[:, 0, :, None], keys, values)
            return body.linear(mixed.reshape(x.shape), f"{name}.out_proj")

        x = body.embed("decoder", tokens, tokens.new_tensor(done + 1))
        return body.decoder_layers(x, attend_self, self.source_keys, self.source_mask).flatten(0, 1)
