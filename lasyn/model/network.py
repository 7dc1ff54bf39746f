"""A model ready for inference, whether it came from a checkpoint or an exported folder."""

from collections.abc import Mapping

import torch
from torch import Tensor

from lasyn.data.subwords import EOS, PAD
from lasyn.model.body import Body
from lasyn.model.config import ModelConfig
from lasyn.model.head import Head
from lasyn.model.tagset import CONTINUE


class Network:
    def __init__(self, weights: Mapping[str, Tensor], config: ModelConfig) -> None:
        weights = {name: weight.detach() for name, weight in weights.items()}
        self.config, self.tagset = config, config.tagset
        self.body, self.head = Body(weights, config), Head.from_weights(weights)
        self.device = self.head.output.device
        starts = weights.get("decoder.latent.word_starts")
        # (V,) for models without a continuation tag
        self.word_starts = None if starts is None else starts.bool()

    def starts_word(self, piece: int, tag: int) -> bool:
        if self.word_starts is None:
            return tag != self.tagset.ids[CONTINUE]
        return bool(self.word_starts[piece])

    def log_joint(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """log P(y, z) and log π(z) along given translations: (B, S), (B, T) -> (B, T, Z) each"""
        previous = torch.cat([torch.full_like(target[:, :1], EOS), target[:, :-1]], 1)
        previous.masked_fill_(target == PAD, PAD)
        states = self.body.decode(previous, self.body.encode(source)).to(self.head.dtype)
        joint, prior = self.head.log_joint(states.flatten(0, 1), target.flatten())
        return joint.unflatten(0, target.shape), prior.unflatten(0, target.shape)
