"""A search's history: each step's back-pointers, and the best finished hypotheses."""

import math

import torch
from torch import Tensor

from lasyn.models.backbone import Finished
from lasyn.text.vocabulary import Specials


class Lattice:
    """The record of a search. Arguments are (`live` sentences, hypotheses)."""

    def __init__(
        self, sentences: int, beam: int, lenpen: float, specials: Specials, like: Tensor
    ) -> None:
        self.beam, self.lenpen, self.eos = beam, lenpen, specials.eos
        self.lead = len(specials.lead)  # transformers counts a forced language token in the length
        self.steps: list[tuple[Tensor, Tensor]] = []
        self.scores = like.new_full((sentences, beam), -math.inf)  # normalised, best first
        self.totals = torch.zeros_like(self.scores)
        # step, place in the beam, and the end marker's tag
        self.ends = like.new_zeros(sentences, beam, 3, dtype=torch.long)

    def normalised(self, total: Tensor) -> Tensor:
        """`total` over length ** lenpen, for hypotheses that end at the current step."""
        return total / math.pow(len(self.steps) + 1 + self.lead, self.lenpen)

    def to_beat(self, live: Tensor) -> Tensor:
        """The total with which a hypothesis that ends at the next step would equal the best."""
        return self.scores[live, 0] * math.pow(len(self.steps) + 2 + self.lead, self.lenpen)

    def finish(self, live: Tensor, total: Tensor, tag: Tensor) -> None:
        """End every hypothesis whose `total` is finite."""
        places = torch.arange(total.size(1), device=total.device).expand_as(tag)
        ends = torch.stack([torch.full_like(tag, len(self.steps)), places, tag], -1)
        scores = torch.cat([self.scores[live], self.normalised(total)], 1)
        self.scores[live], order = scores.topk(self.beam)
        self.totals[live] = torch.cat([self.totals[live], total], 1).gather(1, order)
        self.ends[live] = torch.cat([self.ends[live], ends], 1).take_along_dim(order[..., None], 1)

    def extend(
        self, live: Tensor, parent: Tensor, piece: Tensor, tag: Tensor, total: Tensor
    ) -> None:
        links, totals = torch.zeros_like(self.ends), torch.zeros_like(self.totals)
        links[live, : parent.size(1)] = torch.stack([parent, piece, tag], -1)
        totals[live, : parent.size(1)] = total
        self.steps.append((links, totals))

    def read(self, nbest: int) -> list[list[Finished]]:
        scores = self.scores[:, :nbest]
        length, place, end_tag = self.ends[:, :nbest].unbind(-1)
        pieces = length.new_full((*length.shape, len(self.steps) + 1), self.eos)
        tags = end_tag[..., None].expand_as(pieces).clone()
        totals = self.totals[:, :nbest, None].expand_as(pieces).clone()
        for step, (links, step_totals) in reversed(list(enumerate(self.steps))):
            inside = step < length
            parent, piece, tag = links.take_along_dim(place[..., None], 1).unbind(-1)
            for out, value in (
                (pieces, piece),
                (tags, tag),
                (totals, step_totals.gather(1, place)),
            ):
                out[..., step] = torch.where(inside, value, out[..., step])
            place = torch.where(inside, parent, place)
        gains = totals.diff(prepend=torch.zeros_like(totals[..., :1]))
        columns = [each.tolist() for each in (length + 1, pieces, tags, gains, scores)]
        return [
            [
                Finished(piece[:size], tag[:size], gain[:size], score)
                for size, piece, tag, gain, score in zip(*sentence, strict=True)
                if score > -math.inf
            ]
            for sentence in zip(*columns, strict=True)
        ]
