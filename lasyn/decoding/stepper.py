"""The decoder, one position at a time. S sentences with W hypotheses each make R rows."""

from itertools import count

from torch import Tensor

from lasyn.decoding.caches import CopiedCache, SharedCache, keep_rows
from lasyn.model.body import Body

WIDEST_SHARED = 12  # past this beam, copying keys is cheaper than masking them


class Stepper:
    def __init__(self, body: Body, source: Tensor, beam: int) -> None:
        self.body, self.position = body, 0
        encoded = body.encode(source)
        # The hypotheses of a sentence share its source keys.
        self.source_keys, self.source_mask = body.source_keys(encoded), encoded.mask
        sizes = encoded.states, beam, body.config.decoder_layers, body.config.decoder_heads
        self.cache = SharedCache(*sizes) if beam <= WIDEST_SHARED else CopiedCache(*sizes)

    def keep_sentences(self, kept: Tensor) -> None:
        self.source_mask = self.source_mask[kept]
        self.cache.keep_sentences(kept)
        for name, pair in self.source_keys.items():
            self.source_keys[name] = tuple(keep_rows(each, kept) for each in pair)

    def __call__(self, tokens: Tensor, parents: Tensor) -> Tensor:
        """Extend the last step's rows `parents` (R,) by `tokens` (S, W); give states (R, d)."""
        body, layers = self.body, count()
        self.position += 1
        self.cache.advance(parents.view_as(tokens))

        def attend_self(x: Tensor, name: str) -> Tensor:
            projected = body.project_flat(x, name, "qkv")
            split = projected.unflatten(2, (3, body.config.decoder_heads, -1))
            mixed = self.cache.attend(next(layers), split)
            return body.linear(mixed.reshape(x.shape), f"{name}.out_proj")

        x = body.embed("decoder", tokens, tokens.new_tensor(self.position))
        return body.decoder_layers(x, attend_self, self.source_keys, self.source_mask).flatten(0, 1)
