"""A backbone with the latent head on top, ready for inference."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from lasyn.models.backbone import Backbone
from lasyn.models.latent.head import Head
from lasyn.text.tagset import CONTINUE, TagSet
from lasyn.text.words import word_spans


def teacher_forced(backbone: Backbone, source: Tensor, target: Tensor) -> Tensor:
    """The state that predicts each piece of `target`: (B, N), (B, T) -> (B, T, d)"""
    pad, start = backbone.specials.pad, backbone.specials.start
    previous = target.roll(1, 1).masked_fill_(target == pad, pad)
    previous[:, 0] = start
    return backbone.decode(previous, backbone.encode(source))


@dataclass(frozen=True, eq=False)
class Network:
    """What the latent search runs. Z tags, V pieces."""

    backbone: Backbone
    head: Head
    tagset: TagSet
    word_starts: Tensor | None = None  # (V,) bool, for models without a continuation tag

    @property
    def device(self) -> torch.device:
        return self.head.output.device

    @property
    def width(self) -> int:
        return self.head.output.size(1)

    def starts_word(self, piece: int, tag: int) -> bool:
        if self.word_starts is None:
            return tag != self.tagset.ids[CONTINUE]
        return bool(self.word_starts[piece])

    def word_spans(self, pieces: Sequence[int], tags: Sequence[int]) -> list[slice]:
        """The pieces of each word, of sequences that include the end marker."""
        return word_spans(len(pieces) - 1, lambda at: self.starts_word(pieces[at], tags[at]))

    def log_joint(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """log P(y, z) and log π(z) along given translations: (B, N), (B, T) -> (B, T, Z) each"""
        states = teacher_forced(self.backbone, source, target).to(self.head.dtype)
        joint, prior = self.head.log_joint(states.flatten(0, 1), target.flatten())
        return joint.unflatten(0, target.shape), prior.unflatten(0, target.shape)
