"""A small dependency parser that reads text alone, so that it serves any draft.

B sentences of n words each, K spelling features in G groups, hidden width h.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from lasyn.text.syntax import Node, Parse
from lasyn.text.words import Joiners, split_words

GROUPS, GROUP = 3, 4  # a word's features are summed in groups: whole, ending and beginning
REACH = 12  # arcs longer than this share one length bias
POS, TAG, RELATION = "POS", "Tag", "Relation"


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

    def forward(self, rows: Tensor) -> tuple[dict[str, Tensor], Tensor, Tensor]:
        """(B, n, K) -> each label's logits, arcs (B, word, head), and roles for `relations`.

        A root is its own head.
        """
        batch, n, _ = rows.shape
        x = F.embedding_bag(rows.view(-1, GROUP), self.spellings, mode="sum")
        x = self.lower(4 * x.view(batch, n, -1).transpose(0, 1))[0]
        x = x + self.upper(F.dropout(x, 0.1, self.training))[0]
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
        return [self._parse(text) for text in texts]

    def _parse(self, text: str) -> Parse:
        places = split_words(text, self.joiners)
        if not places:
            return []
        keys = self.keys.new_tensor([[spelling_keys(text[place]) for place in places]])
        logits, arcs, roles = self(self.rows(keys))
        heads = _tree(arcs[0].log_softmax(-1).cpu().numpy())
        logits[RELATION] = self.relations(roles, keys.new_tensor([heads]))
        shares = {name: each[0].softmax(-1).tolist() for name, each in logits.items()}
        nodes = []
        for at, (place, head) in enumerate(zip(places, heads, strict=True)):
            odds = {
                name: dict(zip(self.sizes.labels[name], rows[at], strict=True))
                for name, rows in shares.items()
            }
            best = {name: max(each, key=each.__getitem__) for name, each in odds.items()}
            pos, tag, relation = best.pop(POS), best.pop(TAG), best.pop(RELATION)
            features = {name: value for name, value in best.items() if value}
            above = None if head == at else head
            nodes.append(
                Node(
                    text[place], place.start, place.stop, pos, tag, features, above, relation, odds
                )
            )
        return nodes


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
