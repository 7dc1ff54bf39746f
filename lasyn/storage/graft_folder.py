"""A grafted model's folder: the head, its lexicon, the parser, and the card of its base."""

import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from lasyn.errors import InputError
from lasyn.files import Manifest
from lasyn.models.bases.card import BaseCard, sha256
from lasyn.models.grafted.parser import Parser, ParserSizes
from lasyn.models.grafted.tag_head import HeadSizes, TagHead
from lasyn.schemas import Schema, read_manifest, write_manifest
from lasyn.storage.shortlist_file import SHORTLIST
from lasyn.text.lexicon import Lexicon
from lasyn.text.words import Joiners

VERSION = 2
MANIFEST, WEIGHTS, LANGUAGE = "graft.json", "head.safetensors", "language.toml"
PARSER = "parser.safetensors"
GRAFTED = Manifest(
    MANIFEST,
    "lasyn graft",
    ("base", "tags"),
    lambda fields: [
        WEIGHTS,
        *[LANGUAGE] * fields["own_language"],
        *[SHORTLIST] * ("shortlist" in fields["training"]),
        *fields.get("digests", ()),
    ],
)
LEXICON = ("lexicon.verbs", "lexicon.bits")


class TagUsage(Schema):
    meaning: str
    share: float
    words: str  # the commonest, separated by spaces


class GraftFields(Schema):
    """graft.json"""

    source_lang: str
    target_lang: str
    training: dict[str, Any]  # the tagger, the amount of text and the held-out accuracy
    base: BaseCard
    sizes: HeadSizes
    joiners: Joiners
    own_language: bool  # the folder has the user's language file, in place of the package's
    tags: dict[str, TagUsage]  # in the order of their ids
    # Since version 2.
    parser: ParserSizes | None = None
    digests: dict[Literal["head.safetensors", "parser.safetensors"], str] = {}  # SHA-256


@dataclass
class StoredGraft:
    """The contents of the folder."""

    fields: GraftFields
    head: TagHead
    lexicon: Lexicon
    parser: Parser | None = None

    def write(self, folder: Path, language_file: Path | None) -> None:
        """Into an empty folder."""
        lexicon = dict(zip(LEXICON, map(torch.tensor, self.lexicon.arrays()), strict=True))
        files = {WEIGHTS: _packed(self.head) | lexicon}
        files |= {PARSER: _packed(self.parser)} if self.parser else {}
        for name, weights in files.items():
            (folder / name).write_bytes(save(weights))
        if language_file:
            shutil.copyfile(language_file, folder / LANGUAGE)
        digests = {name: sha256(folder / name) for name in files}
        added = {"digests": digests, "parser": self.parser and self.parser.sizes}
        write_manifest(folder / MANIFEST, VERSION, self.fields.model_copy(update=added))

    @classmethod
    def open(cls, folder: Path) -> "StoredGraft":
        fields = read_manifest(folder / MANIFEST, VERSION, GraftFields)
        try:
            for name, digest in fields.digests.items():
                if sha256(folder / name) != digest:
                    raise ValueError(f"{name} is not the file that lasyn graft wrote")
            weights = load_file(folder / WEIGHTS)
            lexicon = Lexicon.from_arrays(*(weights.pop(name).numpy() for name in LEXICON))
            with torch.random.fork_rng([]):  # loading must not move the caller's random state
                head = TagHead(fields.sizes)
                parser = Parser(fields.parser, fields.joiners) if fields.parser else None
            head.load_state_dict(weights)
            if len(fields.tags) != head.sizes.tags:
                raise ValueError("its weights belong to another tag set")
            if parser:
                parser.eval().requires_grad_(False).load_state_dict(load_file(folder / PARSER))
        except (SafetensorError, OSError, KeyError, ValueError, RuntimeError, zlib.error) as error:
            reason = " ".join(str(error).split())[:200]
            raise InputError(f"{folder}: the model is damaged or incomplete ({reason})") from error
        return cls(fields, head.eval().requires_grad_(False), lexicon, parser)


def _packed(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Trained weights fit in 16 bits. The states' mean and spread may not."""
    return {
        name: (weight.half() if weight.dim() > 1 else weight).cpu().contiguous()
        for name, weight in network.state_dict().items()
    }
