"""Tags as prepared data stores them, renumbered for one model."""

from collections.abc import Sequence

import torch
from torch import Tensor

from lasyn.errors import InputError
from lasyn.models.latent.config import ModelConfig
from lasyn.models.latent.loss import NO_TAG
from lasyn.text.tagset import CONTINUE


def gold_tags(stored: Tensor, names: Sequence[str], config: ModelConfig) -> Tensor:
    """(B, T) ids into `names` -> (B, T) ids into the model's tags. NO_TAG stays."""
    if config.variant == "unsupervised" or not names:
        return torch.full_like(stored, NO_TAG)
    tagset = config.tagset
    try:
        lookup = [
            tagset.ids.get(name, NO_TAG) if index < 2 else tagset.word_tag(name)
            for index, name in enumerate(names)
        ]
    except InputError as error:
        raise InputError(f"the data was prepared with another tag set: {error}") from error
    if CONTINUE not in tagset.ids:  # every piece bears the tag of its word's first
        places = torch.arange(stored.size(1), device=stored.device)
        stored = stored.gather(1, (places * (stored != names.index(CONTINUE))).cummax(1).values)
    return stored.new_tensor(lookup)[stored.clamp_min(0)].masked_fill_(stored == NO_TAG, NO_TAG)
