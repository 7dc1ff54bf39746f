"""A grafted model's folder: the head, its lexicon, and the card that names its base."""

import shutil
import zlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from lasyn.bases.card import BaseCard
from lasyn.errors import InputError
from lasyn.files import Manifest, read_manifest, write_manifest
from lasyn.latent.tag_head import HeadSizes, TagHead
from lasyn.text.lexicon import Lexicon
from lasyn.text.words import Joiners

VERSION = 1
MANIFEST, WEIGHTS, LANGUAGE = "graft.json", "head.safetensors", "language.toml"
GRAFTED = Manifest(
    MANIFEST,
    "lasyn graft",
    ("base", "tags"),
    lambda fields: [WEIGHTS, *[LANGUAGE] * fields["own_language"]],
)
LEXICON = ("lexicon.verbs", "lexicon.bits")


@dataclass
class StoredGraft:
    """The contents of the folder."""

    base: BaseCard
    source_lang: str
    target_lang: str
    head: TagHead
    lexicon: Lexicon
    joiners: Joiners
    tags: dict[str, dict[str, Any]]  # by id: each tag's meaning, share and commonest words
    training: dict[str, Any]  # the tagger, the amount of text and the held-out accuracy
    language_file: Path | None = None  # the user's own, in place of the package's

    def write(self, folder: Path) -> None:
        """Into an empty folder."""
        weights = {
            # Trained weights fit in 16 bits. The states' mean and spread may not.
            name: (weight.half() if weight.dim() > 1 else weight).cpu().contiguous()
            for name, weight in self.head.state_dict().items()
        }
        weights |= dict(zip(LEXICON, map(torch.tensor, self.lexicon.arrays()), strict=True))
        (folder / WEIGHTS).write_bytes(save(weights))
        if self.language_file:
            shutil.copyfile(self.language_file, folder / LANGUAGE)
        fields = {
            "source_lang": self.source_lang,
            "target_lang": self.target_lang,
            "training": self.training,
            "base": asdict(self.base),
            "sizes": self.head.sizes._asdict(),
            "joiners": asdict(self.joiners),
            "own_language": bool(self.language_file),
            "tags": self.tags,
        }
        write_manifest(folder / MANIFEST, VERSION, fields)

    @classmethod
    def open(cls, folder: Path) -> "StoredGraft":
        fields = read_manifest(folder / MANIFEST, VERSION)
        try:
            weights = load_file(folder / WEIGHTS)
            lexicon = Lexicon.from_arrays(*(weights.pop(name).numpy() for name in LEXICON))
            with torch.random.fork_rng([]):  # loading must not move the caller's random state
                head = TagHead(HeadSizes(**fields["sizes"]))
            head.load_state_dict(weights)
            if len(fields["tags"]) != head.sizes.tags:
                raise ValueError("its weights belong to another tag set")
            return cls(
                BaseCard.from_json(fields["base"]),
                *(fields["source_lang"], fields["target_lang"]),
                head.eval().requires_grad_(False),
                lexicon,
                Joiners(**fields["joiners"]),
                *(fields["tags"], fields["training"]),
                folder / LANGUAGE if fields["own_language"] else None,
            )
        except (
            SafetensorError,
            OSError,
            KeyError,
            TypeError,
            ValueError,
            RuntimeError,
            zlib.error,
        ) as error:
            reason = " ".join(str(error).split())[:200]
            raise InputError(f"{folder}: the model is damaged or incomplete ({reason})") from error
