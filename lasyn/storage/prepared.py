"""The folder that `lasyn prepare` writes: fairseq's binary data, with tags beside it."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field
from safetensors.numpy import load_file, save

from lasyn.errors import InputError
from lasyn.files import Manifest
from lasyn.schemas import Schema, read_manifest, write_manifest
from lasyn.text.subwords import Subwords

if TYPE_CHECKING:
    from torch import Tensor

# Version 2 adds `sparse_counts` and `users_subwords`. A folder that needs neither is version 1.
VERSION = 2
MANIFEST = "lasyn.json"
SUBWORDS = "sentencepiece.model"
COUNTS = "counts.safetensors"
MAX_DENSE_COUNTS = 1_000_000  # tags times pieces; a larger table is stored without its zeros


def file_names(languages: list[str], splits: Iterable[str], tagged: bool) -> list[str]:
    """A folder's files, apart from its manifest and its sentencepiece model."""
    sides = [*languages, "tags"] if tagged else languages
    stems = [f"{split}.{'-'.join(languages)}.{side}" for split in splits for side in sides]
    binary = [stem + suffix for stem in stems for suffix in (".bin", ".idx")]
    return [COUNTS, *(f"dict.{language}.txt" for language in languages), *binary]


def _listed(stored: dict[str, Any]) -> list[str]:
    languages = [stored["source_lang"], stored["target_lang"]]
    names = file_names(languages, stored["splits"], bool(stored["tags"]))
    return names if stored.get("users_subwords") else [SUBWORDS, *names]


PREPARED = Manifest(MANIFEST, "lasyn prepare", ("splits",), _listed)


class Prepared(Schema):
    """A prepared folder, as its manifest describes it."""

    folder: Path = Field(Path(), exclude=True)
    source_lang: str
    target_lang: str
    lowercase: bool
    tags: list[str]  # names by stored id, starting with the two reserved ones; empty without tags
    meanings: dict[str, str] = {}
    splits: dict[str, dict[str, int]]  # for each split: pairs kept, and dropped by cause
    sparse_counts: bool = False
    users_subwords: bool = False  # the user put the sentencepiece model there, so it is not ours
    _subwords: Subwords | None = None

    @classmethod
    def open(cls, folder: Path) -> "Prepared":
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder}: has no {MANIFEST}; make or finish it with lasyn prepare")
        return read_manifest(folder / MANIFEST, VERSION, cls).model_copy(update={"folder": folder})

    def save(self) -> None:
        unused = {name for name in ("sparse_counts", "users_subwords") if not getattr(self, name)}
        write_manifest(self.folder / MANIFEST, 1 if len(unused) == 2 else 2, self, exclude=unused)

    def prefix(self, split: str, side: str) -> str:
        """A binary file's path without .bin or .idx; `side` is a language or "tags"."""
        return str(self.folder / f"{split}.{self.source_lang}-{self.target_lang}.{side}")

    def subwords(self) -> Subwords:
        path = self.folder / SUBWORDS
        self._subwords = self._subwords or Subwords(path.read_bytes(), self.lowercase, path)
        return self._subwords

    def save_counts(self, counts: Mapping[tuple[int, int], int], pieces: int) -> None:
        """`counts` is keyed by (tag, piece)."""
        shape = len(self.tags), pieces
        entries = np.array([(*key, n) for key, n in counts.items()], np.int64).reshape(-1, 3)
        self.sparse_counts = shape[0] * shape[1] > MAX_DENSE_COUNTS
        if self.sparse_counts:
            arrays = {"entries": entries, "shape": np.array(shape, np.int64)}
        else:
            arrays = {"counts": _dense(entries, shape, np.int64)}
        (self.folder / COUNTS).write_bytes(save(arrays))

    def counts(self) -> "Tensor":
        """How often each target piece bore each tag in training: (len(tags), V)."""
        import torch  # slow, and `prepare` checks its input before it needs torch

        arrays = load_file(self.folder / COUNTS)
        if self.sparse_counts:  # a large table, so at half the memory
            return torch.from_numpy(_dense(arrays["entries"], arrays["shape"], np.float32))
        return torch.from_numpy(arrays["counts"].astype(np.float64))


def _dense(entries: np.ndarray, shape: Any, dtype: Any) -> np.ndarray:
    """Rows of (tag, piece, count) as a table."""
    table = np.zeros(shape, dtype)
    table[entries[:, 0], entries[:, 1]] = entries[:, 2]
    return table
