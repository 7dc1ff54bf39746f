"""The head that is grafted on a frozen model: P(y, z) = P_base(y) q(z | y, h).

A word's tag is not known at its first piece, so there are three estimates of it:

    early     from a piece and the state that predicts it; a hint while the word is open
    closing   from the whole word and the states around it; moves the search's automata
    final     also from three words on either side; tags finished text

N pieces, n words, Z tags, V pieces in the vocabulary, width d.
"""

import zlib
from dataclasses import dataclass
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

FEATURES = 6  # hashed features of a word's spelling
REACHES = (1, 2)  # how far each context layer looks


@dataclass(frozen=True)
class HeadSizes:
    """The shapes of a head's weights."""

    dim: int
    tags: int
    pieces: int  # those with an entry of their own in the early head, and one for all others
    hidden: int = 192
    buckets: int = 12288
    feature_dim: int = 40
    piece_dim: int = 16


@lru_cache(1 << 15)
def spelling_features(word: str, buckets: int) -> tuple[int, ...]:
    low = word.lower()
    shape = "".join("X" if c.isupper() else "d" if c.isdigit() else "x" for c in word[:2])
    parts = (word, low, low[-2:], low[-3:], low[-5:], shape + low[:2])
    return tuple(zlib.crc32(f"{n}{part}".encode()) % buckets for n, part in enumerate(parts))


class TagHead(nn.Module):
    """All three estimates, over standardised decoder states."""

    mean: Tensor
    spread: Tensor
    own_pieces: Tensor  # (pieces - 1,) the ids with an entry of their own
    embedding_scale: Tensor

    def __init__(self, sizes: HeadSizes) -> None:
        super().__init__()
        self.sizes = sizes
        dim, tags, hidden = sizes.dim, sizes.tags, sizes.hidden
        self.register_buffer("mean", torch.zeros(dim))
        self.register_buffer("spread", torch.ones(dim))
        self.register_buffer("own_pieces", torch.zeros(sizes.pieces - 1, dtype=torch.long))
        self.register_buffer("embedding_scale", torch.ones(()))
        self.early_state = nn.Linear(dim, tags)
        self.early_embedding = nn.Linear(dim, tags, bias=False)
        self.early_entries = nn.Parameter(torch.zeros(sizes.pieces, sizes.piece_dim))
        self.early_entry = nn.Linear(sizes.piece_dim, tags, bias=False)
        self.spellings = nn.Parameter(torch.randn(sizes.buckets, sizes.feature_dim) * 0.05)
        self.word = nn.Linear(2 * dim + FEATURES * sizes.feature_dim, hidden)
        self.closing = nn.Linear(hidden, tags)
        self.context = nn.ModuleList(nn.Linear(3 * hidden, hidden) for _ in REACHES)
        self.final = nn.Linear(hidden, tags)

    def standardise(self, states: Tensor) -> Tensor:
        return (states - self.mean) / self.spread

    def entries(self, size: int) -> Tensor:
        """(V,) each piece's row in `early_entries`."""
        rows = self.own_pieces.new_zeros(size)
        rows[self.own_pieces] = torch.arange(1, self.sizes.pieces, device=rows.device)
        return rows

    def piece_logits(self, embeddings: Tensor, entries: Tensor) -> Tensor:
        """B[z, y], the early head's term for a piece: (N, d), (N,) -> (N, Z)"""
        mapped = self.early_embedding(embeddings.float() * self.embedding_scale)
        return mapped + self.early_entry(F.embedding(entries, self.early_entries))

    def spell(self, words: list[str]) -> Tensor:
        """(n, FEATURES)"""
        rows = [spelling_features(word, self.sizes.buckets) for word in words]
        return self.own_pieces.new_tensor(rows).view(-1, FEATURES)

    def word_vectors(self, before: Tensor, after: Tensor, features: Tensor) -> Tensor:
        """From the standardised states before and after each word: (n, hidden)"""
        spelling = F.embedding(features, self.spellings)
        if self.training:  # so that unseen words are tagged by their other features
            spelling = spelling * (torch.rand_like(spelling[..., :1]) > 0.15) / 0.85
        x = self.word(torch.cat([before, after, 4 * spelling.flatten(1)], 1))
        return F.dropout(F.gelu(x), 0.15, self.training)

    def final_logits(self, x: Tensor, sentence: Tensor) -> Tensor:
        """`x` (n, hidden) has sentences end to end, and `sentence` (n,) numbers them."""
        for layer, reach in zip(self.context, REACHES, strict=True):
            same = (sentence[reach:] == sentence[:-reach])[:, None]
            missing = len(x) - len(same)
            left = F.pad(x[:-reach] * same, (0, 0, missing, 0))
            right = F.pad(x[reach:] * same, (0, 0, 0, missing))
            x = x + F.dropout(F.gelu(layer(torch.cat([left, x, right], 1))), 0.15, self.training)
        return self.final(x)
