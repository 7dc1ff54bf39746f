"""The optional file of a grafted model that lists its target language's pieces."""

import json
from pathlib import Path

from pydantic import NonNegativeInt

from lasyn.errors import InputError
from lasyn.schemas import Schema, read_manifest

VERSION = 1
SHORTLIST = "shortlist.json"


class ShortlistFields(Schema):
    vocabulary: int  # the base's number of pieces
    pieces: list[NonNegativeInt]


def write_shortlist(folder: Path, pieces: list[int], vocabulary: int) -> None:
    fields = {"version": VERSION, "vocabulary": vocabulary, "pieces": pieces}
    (folder / SHORTLIST).write_text(json.dumps(fields, separators=(",", ":")) + "\n")


def read_shortlist(folder: Path, vocabulary: int) -> list[int] | None:
    path = folder / SHORTLIST
    if not path.is_file():
        return None
    fields = read_manifest(path, VERSION, ShortlistFields)
    if fields.vocabulary != vocabulary or max(fields.pieces, default=vocabulary) >= vocabulary:
        raise InputError(f"{path}: does not list pieces of this base; the model works without it")
    return fields.pieces
