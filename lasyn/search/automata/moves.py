"""A batch's automata as tensors. A move is the set of tags that lead to one next state."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from lasyn.search.automata.automaton import DEAD, Automaton
from lasyn.supervision import check_in
from lasyn.text.tagset import CONTINUE, TagSet

# Which pieces a move may emit. Only models without a continuation tag need the last two.
ANY_PIECE, FIRST_PIECE, LATER_PIECE = range(3)


class Constraint(NamedTuple):
    """What a batch must satisfy: an automaton for each sentence."""

    automata: Sequence[Automaton]
    given: bool = False  # the tags are given, so score by P(y|z)
    by_piece: bool = False  # one tag a piece; otherwise one a word


class Moves(NamedTuple):
    """The transitions: Q states of all the automata together, with up to G moves each."""

    tags: Tensor  # (Q, G, Z) bool
    next: Tensor  # (Q, G), DEAD where a state has fewer moves
    pieces: Tensor  # (Q, G) ANY_PIECE, FIRST_PIECE or LATER_PIECE
    opens: Tensor  # (Q, G) bool: no piece of this move continues a word
    distance: Tensor  # (Q,) the fewest tags that lead to acceptance
    start: Tensor  # (S,)

    @classmethod
    def of(cls, control: Constraint, tagset: TagSet, tied: bool, device: torch.device) -> "Moves":
        """A `tied` model has a tag for a word's later pieces; in others the piece shows it."""
        size = len(tagset)
        inside = np.arange(size) == tagset.ids[CONTINUE] if tied else np.ones(size, bool)
        opening = ANY_PIECE if tied or control.by_piece else FIRST_PIECE
        states: list[list[tuple[np.ndarray, int, int, bool]]] = []
        distance: list[int] = []
        starts: dict[Automaton, int] = {}
        for automaton in dict.fromkeys(control.automata):
            check_in()
            # The start gets a state of its own, since no word can be continued there.
            starts[automaton] = len(states)
            base = len(states) + 1
            for state in (None, *range(len(automaton.next))):
                row = automaton.next[state or 0]
                moves = {to: (row == to, base + to, opening, True) for to in set(row) - {DEAD}}
                if state is not None and not control.by_piece:
                    if tied and state in moves:
                        moves[state] = (moves[state][0] | inside, base + state, ANY_PIECE, False)
                    else:
                        kind = ANY_PIECE if tied else LATER_PIECE
                        moves[DEAD] = (inside, base + state, kind, False)
                states.append(list(moves.values()))
                distance.append(automaton.distance[state or 0])
        none = (np.zeros(size, bool), DEAD, ANY_PIECE, False)
        most = max(1, *map(len, states))
        padded = [moves + [none] * (most - len(moves)) for moves in states]
        columns = [[[move[i] for move in moves] for moves in padded] for i in range(4)]
        arrays = [*columns, distance, [starts[automaton] for automaton in control.automata]]
        return cls(*(torch.as_tensor(np.array(each), device=device) for each in arrays))
