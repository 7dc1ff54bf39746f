"""Stands in for `--bpe`, so that fairseq's commands read and print ordinary text."""

from lasyn.text.subwords import SPACE, Subwords, join_pieces


class RawText:
    def __init__(self, subwords: Subwords) -> None:
        self.subwords = subwords

    def encode(self, line: str) -> str:
        # fairseq's users are used to piping in text that is already split.
        if line.startswith(SPACE) and all(SPACE not in p[1:] for p in line.split()):
            return line
        return " ".join(self.subwords.pieces[index] for index in self.subwords.encode(line))

    def decode(self, line: str) -> str:
        # After --post-process the pieces are joined already.
        return join_pieces(line.split()) if SPACE in line else line
