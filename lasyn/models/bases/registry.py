"""The kinds of base, and the two things that are done with any of them."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import torch

from lasyn.models.bases.card import BaseCard
from lasyn.models.bases.layouts import LAYOUTS
from lasyn.models.grafted.frozen import FrozenModel
from lasyn.models.linear import Precision
from lasyn.settings import GraftOptions
from lasyn.text.vocabulary import Vocabulary

# The first module that claims a base describes it. Each has three functions:
#   claims(base: str) -> bool
#   describe(options: GraftOptions) -> BaseCard
#   open_base(card: BaseCard, place: Path | None) -> Opened, which refuses files with other hashes
KINDS = {"fairseq": "lasyn.models.bases.stock", "transformers": "lasyn.models.bases.huggingface"}


@dataclass(frozen=True)
class Base:
    """A frozen model, loaded."""

    card: BaseCard
    model: FrozenModel
    vocabulary: Vocabulary


def describe(options: GraftOptions) -> BaseCard:
    kinds: Any = map(import_module, KINDS.values())
    return next(kind for kind in kinds if kind.claims(options.base)).describe(options)


def load_base(
    card: BaseCard, place: Path | None, precision: Precision, device: torch.device
) -> Base:
    """`place` is where the base's files are; None fetches the card's repository."""
    weights, vocabulary = import_module(KINDS[card.kind]).open_base(card, place)
    layout = LAYOUTS[card.architecture.layout](card, weights, precision, device)
    return Base(card, layout.build(), vocabulary)
