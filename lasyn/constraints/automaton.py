"""Deterministic automata over tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

DEAD = -1
UNREACHABLE = 1 << 20


@dataclass(frozen=True, eq=False)
class Automaton:
    """Starts in state 0. Q states, Z tags."""

    next: np.ndarray  # (Q, Z) the state after a tag, or DEAD
    accepting: np.ndarray  # (Q,) bool

    @classmethod
    def chain(cls, tags: Sequence[int], size: int) -> "Automaton":
        """Accepts this one sequence, out of `size` tags."""
        states = np.arange(len(tags) + 1)
        table = np.full((len(states), size), DEAD)
        table[states[:-1], list(tags)] = states[1:]
        return cls(table, states == len(tags))

    def accepts(self, tags: Sequence[int]) -> bool:
        state = 0
        for tag in tags:
            state = self.next[state, tag]
            if state == DEAD:
                return False
        return bool(self.accepting[state])

    @cached_property
    def distance(self) -> np.ndarray:
        """(Q,) the fewest tags that lead to acceptance, or UNREACHABLE."""
        distance = np.append(np.where(self.accepting, 0, UNREACHABLE), UNREACHABLE)  # DEAD is last
        while True:
            closer = np.minimum(distance[:-1], distance[self.next].min(1) + 1)
            if (closer == distance[:-1]).all():
                return closer
            distance[:-1] = closer

    def minimal(self) -> "Automaton":
        """Without hopeless moves or equivalent states, either of which would waste the beam."""
        table = np.where(np.append(self.distance, 0)[self.next] == UNREACHABLE, DEAD, self.next)
        classes = self.accepting.astype(int)
        while True:  # Moore's refinement
            rows = np.column_stack([classes, np.append(classes, DEAD)[table]])
            seen: dict[bytes, int] = {}
            refined = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows])
            if len(seen) == len(set(classes.tolist())):
                first = np.unique(refined, return_index=True)[1]
                return Automaton(np.append(refined, DEAD)[table[first]], self.accepting[first])
            classes = refined
