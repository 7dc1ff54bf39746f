"""Learning which of a base's pieces its target language uses. V pieces, width d."""

from collections import Counter
from collections.abc import Iterable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.grafted.output import piece_letters
from lasyn.text.vocabulary import Vocabulary

PROBE = "Paris, Obama and Volkswagen in 1984"
HELD_OUT_EVERY = 5
FEWEST_HELD_OUT = 5000  # pieces; fewer cannot show that a list misses little
MOST_MISSED = 0.001  # of the held-out pieces
LARGEST_SHARE = 0.5  # of the vocabulary; a longer list saves too little
MARGIN = 1.2  # the list is this much longer than its own text needs, for other kinds of text


class PieceCounts:
    """How many sentences write each piece without copying it from their source."""

    def __init__(self, vocabulary: Vocabulary, size: int) -> None:
        self.letters = piece_letters(vocabulary, size)
        self.train, self.held_out = Counter[int](), Counter[int]()
        self.sentences = self.held_out_pieces = 0
        self.shared = set(vocabulary.encode(PROBE)) <= set(vocabulary.encode_source(PROBE))

    def add(self, pairs: Iterable[tuple[Sequence[int], Sequence[int]]]) -> None:
        """A base with a vocabulary for each side could not copy names, so it counts nothing."""
        for source, target in pairs if self.shared else ():
            self.sentences += 1
            copied = {self.letters[piece] for piece in source}
            held_out = self.sentences % HELD_OUT_EVERY == 0
            written = {piece for piece in target if self.letters[piece] not in copied}
            (self.held_out if held_out else self.train).update(written)
            self.held_out_pieces += len(target) * held_out


def learn_shortlist(counts: PieceCounts, embeddings: Tensor) -> list[int] | None:
    """The pieces to search over, or None if no short list covers the held-out text."""
    if counts.held_out_pieces < FEWEST_HELD_OUT:
        return None
    x = embeddings.float().cpu()
    x = F.normalize(x - x.mean(0), dim=1)  # (V, d)
    train, held_out = (
        torch.tensor([float(each[piece]) for piece in range(len(x))])
        for each in (counts.train, counts.held_out)
    )
    signs = torch.tensor([len(each) == 1 or _is_sign(each) for each in counts.letters])
    missed = held_out.sum() - held_out[_ranked(x, train, signs)].cumsum(0)
    needed = int((missed > MOST_MISSED * counts.held_out_pieces).sum()) + 1
    size = round(MARGIN * max(needed, int(((train + held_out > 0) | signs).sum())))
    if size > LARGEST_SHARE * len(x):
        return None
    return sorted(_ranked(x, train + held_out, signs)[:size].tolist())


def _is_sign(letters: str) -> bool:
    return 0 < len(letters) <= 3 and not any(map(str.isalnum, letters))


def _ranked(x: Tensor, counts: Tensor, signs: Tensor) -> Tensor:
    """All pieces, the likeliest first: (V,)

    Embeddings tell languages apart, so a ridge regression on them ranks the unseen pieces too.
    """
    seen = counts.clamp_max(3) / 3
    weights = torch.linalg.solve(x.T @ x + torch.eye(x.size(1)), x.T @ (seen - seen.mean()))
    return (x @ weights + seen + 10 * signs).argsort(descending=True, stable=True)
