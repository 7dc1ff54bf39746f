"""Lets fairseq's commands read and print ordinary text, without `--bpe`."""

from functools import cache
from pathlib import Path
from typing import Any

from fairseq import utils

from lasyn.storage.prepared import MANIFEST, Prepared
from lasyn.text.subwords import SPACE, Subwords, join_pieces, spell_bytes


@cache
def prepared_data(task: Any) -> Prepared | None:
    """The task's data folder, if `lasyn prepare` wrote it."""
    folder = Path(utils.split_paths(str(getattr(task.cfg, "data", "")))[0])
    return Prepared.open(folder) if (folder / MANIFEST).is_file() else None


def is_split(line: str) -> bool:
    """Whether a line is already in pieces, as fairseq's users are used to giving it."""
    return line.startswith(SPACE) and all(SPACE not in piece[1:] for piece in line.split())


class RawText:
    """Stands in for `--bpe`. Unless it `always_decodes`, pieces are answered with pieces."""

    def __init__(self, subwords: Subwords, always_decodes: bool) -> None:
        self.subwords, self.decodes = subwords, always_decodes
        self.has_bytes = "<0xFF>" in subwords.pieces

    def encode(self, line: str) -> str:
        if not line or is_split(line):
            return line
        self.decodes = True
        return " ".join(self.subwords.pieces[index] for index in self.subwords.encode(line))

    def decode(self, line: str) -> str:
        if not self.decodes:
            return line
        if SPACE in line:
            return join_pieces(line.split())
        # --post-process has joined the pieces already, but it knows nothing of bytes.
        return spell_bytes(line) if self.has_bytes else line
