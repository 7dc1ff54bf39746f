"""The folder that `lasyn prepare` writes: fairseq's binary data, with tags beside it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from lasyn.errors import InputError
from lasyn.files import Manifest, read_manifest, write_manifest
from lasyn.text.subwords import Subwords

VERSION = 1
MANIFEST = "lasyn.json"
SUBWORDS = "sentencepiece.model"
COUNTS = "counts.safetensors"


def _files(fields: dict[str, Any]) -> list[str]:
    languages = [fields["source_lang"], fields["target_lang"]]
    sides = [*languages, "tags"] if fields["tags"] else languages
    stems = [
        f"{split}.{'-'.join(languages)}.{side}" for split in fields["splits"] for side in sides
    ]
    binary = [stem + suffix for stem in stems for suffix in (".bin", ".idx")]
    return [SUBWORDS, COUNTS, *(f"dict.{language}.txt" for language in languages), *binary]


PREPARED = Manifest(MANIFEST, "lasyn prepare", ("splits",), _files)


@dataclass
class Prepared:
    folder: Path
    source_lang: str
    target_lang: str
    lowercase: bool
    tags: list[str]  # names by stored id, starting with the two marks; empty without tags
    meanings: dict[str, str]
    splits: dict[str, dict[str, int]]  # for each split: pairs kept, and dropped by cause

    @classmethod
    def open(cls, folder: Path) -> "Prepared":
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder}: has no {MANIFEST}; make or finish it with lasyn prepare")
        return cls(folder, **read_manifest(folder / MANIFEST, VERSION))

    def save(self) -> None:
        fields = asdict(self)
        write_manifest(fields.pop("folder") / MANIFEST, VERSION, fields)

    def prefix(self, split: str, side: str) -> str:
        """A binary file's path without .bin or .idx; `side` is a language or "tags"."""
        return str(self.folder / f"{split}.{self.source_lang}-{self.target_lang}.{side}")

    def subwords(self) -> Subwords:
        path = self.folder / SUBWORDS
        return Subwords(path.read_bytes(), self.lowercase, path)

    def counts(self) -> Tensor:
        """How often each target piece bore each tag in training: (len(tags), V)."""
        return load_file(self.folder / COUNTS)["counts"].to(torch.float64)
