"""All that a grafted model stores of its base: where it is, its hashes, and how to run it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple

from torch import Tensor

from lasyn.options import SearchOptions
from lasyn.text.vocabulary import Specials, Vocabulary

Weights = Callable[[str], Tensor | None]  # a stored tensor by its name, if there is one
TEXT_KEYS = {
    "fairseq": {"sides"},
    "transformers": {"prefix", "before", "after", "markers", "tidy", "standalone"},
}


@dataclass(frozen=True)
class Architecture:
    """What the weights alone do not say about a network."""

    layout: Literal["fairseq", "t5"]  # how the weights are named: a key of `layouts.LAYOUTS`
    encoder_heads: int
    decoder_heads: int
    activation: str
    max_source: int
    max_target: int
    encoder_pre_norm: bool = False
    decoder_pre_norm: bool = False
    scale: bool = False  # embeddings by √d; in T5, the last state by 1/√d
    positions: str = "fairseq"  # fairseq or marian: the kind of sinusoids; or learned
    first_position: int = 0  # the first piece's row in the table of positions
    norm_epsilon: float = 1e-5
    max_distance: int = 128  # of T5's relative positions
    tied: bool = False  # the output layer is the decoder's embeddings, whatever else is stored
    renormalise: bool = False  # pieces that may never be written take no part in the softmax


@dataclass(frozen=True)
class BaseCard:
    """Names one exact base."""

    kind: Literal["fairseq", "transformers"]  # a key of `registry.KINDS`
    name: str  # a Hugging Face repository, or a path
    revision: str | None  # the repository's commit; None for a path
    files: dict[str, str]  # the SHA-256 of each file that is read
    architecture: Architecture
    specials: Specials
    text: dict[str, Any] = field(default_factory=dict)  # the kind's own tokeniser settings
    search: dict[str, Any] = field(default_factory=dict)  # its defaults for `SearchOptions`

    def __post_init__(self) -> None:
        for name in self.search.keys() - {each.name for each in fields(SearchOptions)}:
            raise ValueError(f"base.search.{name}: unknown key")
        for name in TEXT_KEYS.get(self.kind, set()) - self.text.keys():
            raise ValueError(f"base.text.{name}: is missing")


class Opened(NamedTuple):
    """A base's files, checked and ready to read."""

    weights: Weights
    vocabulary: Vocabulary


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
