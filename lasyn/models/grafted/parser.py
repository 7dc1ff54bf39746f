"""A small dependency parser that reads text alone, so that it serves any draft.

B sentences of n words each, K spelling features in G groups, hidden width h.
"""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from lasyn.models.batches import by_length
from lasyn.text.syntax import Node, Parse
from lasyn.text.words import Joiners, split_words

GROUPS, GROUP = 3, 4  # a word's features are summed in groups: whole, ending and beginning
REACH = 12  # arcs longer than this share one length bias
POS, TAG, RELATION = "POS", "Tag", "Relation"
BATCH_WORDS, MOST_RECENT = 2000, 1000


@dataclass(frozen=True)
class ParserSizes:
    """The shapes of a parser's weights."""

    spellings: int  # features with a vector of their own
    labels: dict[str, list[str]]  # the values of POS, Tag, Relation and each feature
    spelling_dim: int = 48
    hidden: int = 128
    arc_dim: int = 96


@lru_cache(1 << 15)
def spelling_keys(word: str) -> tuple[int, ...]:
    """(K,) hashes of a word's spelling."""
    low = word.lower().replace("’", "'").replace("ß", "ss")
    kinds = [
        "X" if c.isupper() else "d" if c.isdigit() else "x" if c.isalpha() else c for c in word
    ]
    shape = "".join(kinds[:2]) + kinds[-1]
    whole = (low, shape + low, low[-7:], low[:6])
    ending = (shape[0] + low[-1:], shape[0] + low[-2:], shape[0] + low[-3:], shape[0] + low[-5:])
    beginning = (shape, low[:2], low[:4], str(min(len(low), 12)))
    parts = enumerate((*whole, *ending, *beginning))
    return tuple(zlib.crc32(f"{n} {part}".encode(errors="replace")) for n, part in parts)


class Parser(nn.Module):
    """Two bidirectional LSTM layers, a classifier for each label, and a bilinear arc scorer."""

    keys: Tensor  # (spellings,) sorted

    def __init__(self, sizes: ParserSizes, joiners: Joiners) -> None:
        super().__init__()
        self.sizes, self.joiners = sizes, joiners
        self._recent: dict[str, Parse] = {}  # controls look at one draft several times
        self.widths = {name: len(values) for name, values in sizes.labels.items()}
        relations, width = self.widths.pop(RELATION), 2 * sizes.hidden
        self.register_buffer("keys", torch.zeros(sizes.spellings, dtype=torch.long))
        self.spellings = nn.Parameter(torch.randn(sizes.spellings + 1, sizes.spelling_dim) * 0.02)
        self.lower = nn.LSTM(GROUPS * sizes.spelling_dim, sizes.hidden, bidirectional=True)
        self.upper = nn.LSTM(width, sizes.hidden, bidirectional=True)
        self.classes = nn.Linear(width, sum(self.widths.values()))
        self.roles = nn.Linear(width, 2 * sizes.arc_dim)
        self.arc = nn.Linear(sizes.arc_dim, sizes.arc_dim)
        self.lengths = nn.Linear(sizes.arc_dim, 2 * REACH + 1)
        self.relation = nn.Linear(2 * sizes.arc_dim, relations)

    def rows(self, keys: Tensor) -> Tensor:
        """Each key's row in `spellings`, or 0 for one that was rare in training."""
        at = torch.searchsorted(self.keys, keys).clamp_max(len(self.keys) - 1)
        return (at + 1) * (self.keys[at] == keys)

    def forward(
        self, rows: Tensor, lengths: list[int] | None = None
    ) -> tuple[dict[str, Tensor], Tensor, Tensor]:
        """(B, n, K) -> each label's logits, arcs (B, word, head), and roles for `relations`.

        A root is its own head. With `lengths`, which must fall, the rest of a row is padding.
        """
        batch, n, _ = rows.shape
        x = F.embedding_bag(rows.view(-1, GROUP), self.spellings, mode="sum")
        x = _recur(self.lower, 4 * x.view(batch, n, -1).transpose(0, 1), lengths)
        x = x + _recur(self.upper, F.dropout(x, 0.1, self.training), lengths)
        x = F.dropout(x, 0.1, self.training).transpose(0, 1)
        logits = self.classes(x).split(list(self.widths.values()), -1)
        roles = F.gelu(self.roles(x))
        dependant, head = roles.chunk(2, -1)
        places = torch.arange(n, device=rows.device)
        offsets = (places - places[:, None]).clamp(-REACH, REACH) + REACH
        arcs = self.arc(dependant) @ head.transpose(1, 2) / 4
        arcs = arcs + self.lengths(dependant).gather(2, offsets.expand(batch, n, n))
        return dict(zip(self.widths, logits, strict=True)), arcs, roles

    def relations(self, roles: Tensor, heads: Tensor) -> Tensor:
        """The logits of each word's relation to its head: (B, n) -> (B, n, relations)"""
        dependant, head = roles.chunk(2, -1)
        head = head.gather(1, heads[..., None].expand_as(head))
        return self.relation(torch.cat([dependant, head], -1))

    @torch.no_grad()
    def parse(self, texts: Sequence[str]) -> list[Parse]:
        """Each text is a sentence. Its parse does not depend on the others."""
        found = {text: self._recent.get(text, []) for text in texts}
        places = {x: split_words(x, self.joiners) for x, known in found.items() if not known}
        for batch in by_length({x: len(own) for x, own in places.items() if own}, BATCH_WORDS):
            found |= zip(batch, self._parse(batch, [places[x] for x in batch]), strict=True)
        kept = self._recent if len(self._recent) < MOST_RECENT else {}
        self._recent = kept | found
        return [list(found[text]) for text in texts]

    def _parse(self, texts: list[str], places: list[list[slice]]) -> Iterator[Parse]:
        """The longest text comes first."""
        lengths, labels = list(map(len, places)), self.sizes.labels
        keys = [
            self.keys.new_tensor([spelling_keys(text[at]) for at in own])
            for text, own in zip(texts, places, strict=True)
        ]
        logits, arcs, roles = self(self.rows(pad_sequence(keys, batch_first=True)), lengths)
        trees = [
            _tree(each[:n, :n].log_softmax(-1).cpu().numpy())
            for each, n in zip(arcs, lengths, strict=True)
        ]
        heads = self.keys.new_tensor([each + [0] * (lengths[0] - len(each)) for each in trees])
        logits[RELATION] = self.relations(roles, heads)
        shares = {name: each.softmax(-1).cpu().numpy() for name, each in logits.items()}
        picks = {name: each.argmax(-1).tolist() for name, each in shares.items()}
        for row, (text, own, tree) in enumerate(zip(texts, places, trees, strict=True)):
            nodes = []
            for at, (place, head) in enumerate(zip(own, tree, strict=True)):
                best = {name: labels[name][each[row][at]] for name, each in picks.items()}
                pos, tag, relation = best.pop(POS), best.pop(TAG), best.pop(RELATION)
                features = {name: value for name, value in best.items() if value}
                word, above = (text[place], place.start, place.stop), None if head == at else head
                odds = Odds(labels, shares, (row, at))
                nodes.append(Node(*word, pos, tag, features, above, relation, odds))
            yield nodes


class Odds(Mapping[str, Mapping[str, float]]):
    """One word's `Node.odds`. Few are ever read, so each is made when it is asked for."""

    def __init__(
        self, labels: dict[str, list[str]], shares: dict[str, np.ndarray], place: tuple[int, int]
    ) -> None:
        self.labels, self.shares, self.place = labels, shares, place

    def __getitem__(self, name: str) -> dict[str, float]:
        return dict(zip(self.labels[name], self.shares[name][self.place].tolist(), strict=True))

    def __iter__(self) -> Iterator[str]:
        return iter(self.shares)

    def __len__(self) -> int:
        return len(self.shares)


def _recur(layer: nn.LSTM, x: Tensor, lengths: list[int] | None) -> Tensor:
    """(n, B, in) -> (n, B, 2h)"""
    if not lengths or lengths[0] == lengths[-1]:
        return layer(x)[0]
    return pad_packed_sequence(layer(pack_padded_sequence(x, torch.tensor(lengths)))[0])[0]


def _tree(arcs: np.ndarray) -> list[int]:
    """Each word's head, with no cycle: the surest words choose first. `arcs` is (word, head)."""
    heads = list(range(len(arcs)))

    def top(word: int) -> int:
        while heads[word] != word:
            word = heads[word]
        return word

    for word in np.argsort(-arcs.max(1)).tolist():
        choices = np.argsort(-arcs[word]).tolist()
        heads[word] = next(head for head in choices if head == word or top(head) != word)
    return heads
