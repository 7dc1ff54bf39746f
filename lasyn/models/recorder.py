"""Keeping a backbone's work, so that neither tagging nor a second search repeats it."""

import math

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lasyn.models.backbone import Backbone, Encoded, Seen, Stepper

EncoderCache = dict[tuple[int, ...], Tensor]  # a source's ids -> its states (N, d)


class Recorder:
    """A `Backbone` that notes every decoder state of one search."""

    def __init__(self, backbone: Backbone, cache: EncoderCache | None = None) -> None:
        self.backbone, self.cache, self.specials = backbone, cache, backbone.specials
        self.max_source, self.max_target = backbone.max_source, backbone.max_target
        self.steps: list[tuple[Tensor, Tensor, Tensor]] = []  # tokens, parents (R,); states (R, d)

    def encode(self, source: Tensor) -> Encoded:
        """`source` is padded on the right."""
        if self.cache is None:
            return self.backbone.encode(source)
        real = source != self.specials.pad
        keys = [tuple(row[kept].tolist()) for row, kept in zip(source, real, strict=True)]
        if all(key in self.cache for key in keys):
            states = pad_sequence([self.cache[key] for key in keys], batch_first=True)
            mask = states.new_zeros(real.shape).masked_fill_(~real, -math.inf)
            return Encoded(states, mask[:, None, None, : states.size(1)])
        encoded = self.backbone.encode(source)
        self.cache |= {key: h[: len(key)] for key, h in zip(keys, encoded.states, strict=True)}
        return encoded

    def decode(self, previous: Tensor, encoded: Encoded, seen: Seen | None = None) -> Tensor:
        return self.backbone.decode(previous, encoded, seen)

    def start(self, encoded: Encoded, beam: int) -> Stepper:
        self.stepper, self.steps = self.backbone.start(encoded, beam), []
        return self

    def keep_sentences(self, kept: Tensor) -> None:
        self.stepper.keep_sentences(kept)

    def __call__(self, tokens: Tensor, parents: Tensor) -> Tensor:
        states = self.stepper(tokens, parents)
        self.steps.append((tokens.flatten(), parents, states))
        return states

    def paths(self, rows: list[int], pieces: Tensor) -> Tensor:
        """The row, at each step, that predicted `pieces` (B, T) for sentence `rows`: (T, B)

        Past a translation's end, they mean nothing.
        """
        found = [pieces.new_tensor(rows)]
        for (tokens, parents, _), piece in zip(self.steps[1:], pieces.T[:-1], strict=False):
            follows = (parents == found[-1][:, None]) & (tokens == piece[:, None])
            found.append(follows.byte().argmax(1))
        return torch.stack(found)

    def states(self, paths: Tensor) -> Tensor:
        """(T, B) -> (B, T, d)"""
        return torch.stack([x[2][row] for x, row in zip(self.steps, paths, strict=False)], 1)
