"""Turning a plain Transformer's weights into a LaSyn model's, for --finetune-from-model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor

from lasyn.errors import InputError
from lasyn.models.latent.head import ANCHOR

OUTPUT = "decoder.output_projection.weight"


def renumber(weights: dict[str, Tensor], folder: str, cfg: Any, pieces: Sequence[str]) -> None:
    """Put the embeddings in the order of `pieces`. A new piece gets the embedding of <unk>."""
    languages = {
        "encoder.embed_tokens.weight": cfg.source_lang,
        "decoder.embed_tokens.weight": cfg.target_lang,
        OUTPUT: cfg.target_lang,
    }
    for name, language in languages.items():
        path = Path(folder) / f"dict.{language}.txt"
        try:
            dictionary = Dictionary.load(str(path))
        except (OSError, ValueError, RuntimeError) as error:
            raise InputError(f"{path}: cannot be read as a fairseq dictionary") from error
        if len(dictionary) != len(weights.get(name, ())):
            raise InputError(f"{path}: is not the dictionary that the checkpoint was trained with")
        if 2 * len(set(dictionary.symbols) & set(pieces)) < len(dictionary):
            raise InputError(f"{path}: has other pieces; prepare the data with its --spm-model")
        weights[name] = weights[name][[dictionary.index(piece) for piece in pieces]]


def head_weights(plain: Mapping[str, Tensor], fresh: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The latent head's first weights for a `plain` Transformer. `fresh` are a new model's."""
    if OUTPUT not in plain or plain[OUTPUT].shape != fresh[OUTPUT].shape:
        pieces, width = fresh[OUTPUT].shape
        raise InputError(
            f"the checkpoint is not a Transformer of width {width} with this data's {pieces} "
            "pieces; if it was trained on another folder, give --finetune-dictionaries"
        )
    head = {name: weight for name, weight in fresh.items() if name.startswith("decoder.latent.")}
    if "decoder.latent.table" in head:
        # With π ∝ S, the table's P̂(z|y) sums out, and P(y) is exactly the Transformer's.
        head |= {name: torch.zeros_like(head[name]) for name in head if ".prior." in name}
        head[ANCHOR] = torch.ones(())
    return head
