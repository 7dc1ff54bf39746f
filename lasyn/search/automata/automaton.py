"""Deterministic automata over tags."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lasyn.supervision import check_in

DEAD = -1
UNREACHABLE = 1 << 20


@dataclass(frozen=True, eq=False)
class Automaton:
    """A deterministic automaton that starts in state 0. Q states, Z tags."""

    next: np.ndarray  # (Q, Z) the state after a tag, or DEAD
    accepting: np.ndarray  # (Q,) bool

    @classmethod
    def chain(cls, tags: Sequence[int | set[int]], size: int) -> "Automaton":
        """Accepts this one sequence, out of `size` tags. A set allows any of its tags."""
        states = np.arange(len(tags) + 1)
        table = np.full((len(states), size), DEAD)
        for state, tag in enumerate(tags):
            table[state, list(tag) if isinstance(tag, set) else tag] = state + 1
        return cls(table, states == len(tags))

    def accepts(self, tags: Sequence[int]) -> bool:
        state = 0
        for tag in tags:
            state = self.next[state, tag]
            if state == DEAD:
                return False
        return bool(self.accepting[state])

    def best_tags(self, scores: np.ndarray) -> list[int] | None:
        """The accepted sequence with the highest sum of `scores` (n, Z), if any has length n."""
        paths: dict[int, tuple[float, list[int]]] = {0: (0.0, [])}
        for row in scores:
            check_in()
            order, grown = np.argsort(-row), dict[int, tuple[float, list[int]]]()
            for state, (total, tags) in paths.items():
                targets, first = np.unique(self.next[state, order], return_index=True)
                for target, tag in zip(targets.tolist(), order[first].tolist(), strict=True):
                    better = target not in grown or total + row[tag] > grown[target][0]
                    if target != DEAD and better:
                        grown[target] = total + row[tag], [*tags, tag]
            paths = grown
        accepted = [path for state, path in paths.items() if self.accepting[state]]
        return max(accepted)[1] if accepted else None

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
        """The same language without dead ends or equivalent states, which would waste the beam."""
        table = np.where(np.append(self.distance, 0)[self.next] == UNREACHABLE, DEAD, self.next)
        classes = self.accepting.astype(int)
        while True:  # Moore's refinement
            check_in(may_pause=False)
            rows = np.column_stack([classes, np.append(classes, DEAD)[table]])
            seen: dict[bytes, int] = {}
            refined = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows])
            if len(seen) == len(set(classes.tolist())):
                first = np.unique(refined, return_index=True)[1]
                return Automaton(np.append(refined, DEAD)[table[first]], self.accepting[first])
            classes = refined
