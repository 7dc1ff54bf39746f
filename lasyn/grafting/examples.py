"""Tagged sentences with the base's states, kept in a file so that memory stays flat.

A batch has its sentences end to end: N pieces with the end markers, n words, width d.
"""

from array import array
from collections.abc import Sequence
from typing import IO, NamedTuple

import numpy as np
import torch
from torch import Tensor

from lasyn.models.grafted.tag_head import FEATURES


class Batch(NamedTuple):
    """What the head trains on."""

    states: Tensor  # (N, d) standardised; each predicts its row's piece
    pieces: Tensor  # (N,)
    starts: Tensor  # (n,) the row of each word's first piece
    ends: Tensor  # (n,) the row after its last
    sentence: Tensor  # (n,)
    tags: Tensor  # (n,) or -1 where a word has none
    features: Tensor  # (n, FEATURES)


class Examples:
    """An append-only list of sentences in an open binary file."""

    def __init__(self, file: IO[bytes], dim: int) -> None:
        self.file, self.dim = file, dim
        self.index = array("q")  # for each sentence: its offset, pieces and words

    def __len__(self) -> int:
        return len(self.index) // 3

    def add(
        self, states: Tensor, pieces: list[int], starts: list[int], tags: list[int], features: list
    ) -> None:
        self.index.extend((self.file.seek(0, 2), len(pieces), len(starts)))
        ends = [*starts[1:], len(pieces) - 1]
        self.file.write(states.half().cpu().numpy().tobytes())
        self.file.write(np.array(pieces, np.int32).tobytes())
        self.file.write(np.column_stack([starts, ends, tags, features]).astype(np.int32).tobytes())

    def read(self, sentences: Sequence[int], device: torch.device) -> Batch:
        states, pieces, words, owners, rows = [], [], [], [], 0
        for number in sentences:
            offset, length, count = self.index[3 * number : 3 * number + 3]
            self.file.seek(offset)
            states.append(np.frombuffer(self.file.read(2 * length * self.dim), np.float16))
            numbers = np.frombuffer(self.file.read(4 * (length + count * (3 + FEATURES))), np.int32)
            pieces.append(numbers[:length])
            words.append(numbers[length:].reshape(count, -1) + [rows, rows, *[0] * (1 + FEATURES)])
            owners.append(np.full(count, number))
            rows += length
        h, ids, table, sentence = (
            torch.from_numpy(np.concatenate(each)).to(device)
            for each in (states, pieces, words, owners)
        )
        h = h.view(-1, self.dim).float()
        return Batch(h, ids.long(), table[:, 0], table[:, 1], sentence, table[:, 2], table[:, 3:])
