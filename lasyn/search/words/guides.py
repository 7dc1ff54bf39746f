"""The constraints that the guided search carries along, one state for each hypothesis.

A guide sees a word twice: piece by piece while it is open, when its cost is only an estimate, and
once more when it closes. Costs are in nats, and infinite for what is ruled out.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from lasyn.search.automata.automaton import DEAD, Automaton

HINT_WEIGHT = 1.5  # of the early estimate, which is less sure than a closed word's
LEAST_HINT = 1e-3


class Offers(NamedTuple):
    """One sentence's N candidates. A hypothesis has two states: its open word closed, or not."""

    states: list[Any]
    state: list[int]  # (N,) which of them each candidate continues from
    words: list[str]  # (N,) the open word, with the candidate
    tails: list[tuple[int, ...]]  # (N,) that word's pieces
    tags: np.ndarray  # (N, Z) the early estimate of its tag


class Guide:
    """A constraint that allows everything. Subclasses override what they need."""

    start: Any = None
    pieces: Iterable[int] = ()  # worth proposing anywhere, even if the model hardly expects them

    def close(self, state: Any, word: str, tags: np.ndarray) -> tuple[Any, float]:
        """The state after a whole word with this distribution over tags (Z,), and its cost."""
        return state, 0.0

    def end(self, state: Any) -> float:
        return 0.0

    def estimate(self, offers: Offers) -> tuple[Any, Any]:
        """Each candidate's provisional cost, and how many steps it still is from acceptance."""
        return 0.0, 0

    def proposals(self, closed: Any, unclosed: Any, word: str, tail: tuple[int, ...]) -> list[int]:
        """Pieces that must be tried after the open `word`, whose pieces are `tail`."""
        return []

    def wanted(self, state: Any) -> np.ndarray | None:
        """(Z,) the tags that the whole vocabulary should be searched for, if any."""
        return None


class Belief(NamedTuple):
    """A distribution over the automaton states that are still alive."""

    states: np.ndarray  # (n,)
    shares: np.ndarray  # (n,) they sum to one


class TagGuide(Guide):
    """An automaton over C classes of words, with the tags summed out.

    The costs of a whole sentence add up to -weight × log P(its tags are accepted).
    """

    def __init__(
        self,
        automaton: Automaton,
        weight: float,
        classify: Callable[[str], np.ndarray] | None = None,  # a word's class with each tag: (Z,)
    ) -> None:
        self.automaton, self.weight, self.classify = automaton, weight, classify
        self.start = Belief(np.zeros(1, np.int64), np.ones(1))

    def close(self, state: Belief, word: str, tags: np.ndarray) -> tuple[Belief, float]:
        table = self.automaton.next
        if self.classify:
            tags = np.bincount(self.classify(word), tags, table.shape[1])
        flows = np.outer(state.shares, tags).ravel()
        mass = np.bincount(table[state.states].ravel() - DEAD, flows)[1:]
        alive, total = mass.nonzero()[0], mass.sum()
        return (
            (Belief(alive, mass[alive] / total), self._cost(total)) if total else (state, math.inf)
        )

    def end(self, state: Belief) -> float:
        return self._cost(state.shares[self.automaton.accepting[state.states]].sum())

    def estimate(self, offers: Offers) -> tuple[np.ndarray, np.ndarray]:
        table, distance = self.automaton.next, self.automaton.distance
        alive = np.stack([each.shares @ (table[each.states] != DEAD) for each in offers.states])
        likeliest = np.array([each.states[each.shares.argmax()] for each in offers.states])
        rows = np.array(offers.state)
        classes = np.broadcast_to(np.arange(offers.tags.shape[1]), offers.tags.shape)
        if self.classify:
            classes = np.array(list(map(self.classify, offers.words)))
        mass = offers.tags * alive[rows[:, None], classes]  # (N, Z)
        share = mass.sum(1)
        here = likeliest[rows]
        ahead = table[here, classes[np.arange(len(rows)), mass.argmax(1)]]
        # An unlikely reading of a word earns no place among those nearer to acceptance.
        ahead = np.where((ahead == DEAD) | (share < 0.05), here, ahead)
        return -HINT_WEIGHT * np.log(share + LEAST_HINT), distance[ahead]

    def wanted(self, state: Belief) -> np.ndarray | None:
        if self.classify:
            return None
        here, distance = state.states[state.shares.argmax()], self.automaton.distance
        ahead = self.automaton.next[here]
        return (ahead != DEAD) & (distance[ahead] <= max(distance[here] - 1, 0))

    def _cost(self, probability: float) -> float:
        return -self.weight * math.log(probability) if probability > 0 else math.inf


class Phrase(NamedTuple):
    """Words that must, or may not, stand together."""

    text: str
    words: list[str]
    pieces: list[tuple[int, ...]]  # each word's


Matcher = Callable[[str, str], bool]  # does a word of the output count as this word of a phrase?


def matched(phrase: Phrase, words: Sequence[str], same: Matcher) -> int:
    """How many of the phrase's words `words` ends with."""
    sizes = range(min(len(words), len(phrase.words)), 0, -1)
    return next((n for n in sizes if all(map(same, words[-n:], phrase.words))), 0)


def contains(phrase: Phrase, words: Sequence[str], same: Matcher) -> bool:
    size = len(phrase.words)
    return any(all(map(same, words[at:], phrase.words)) for at in range(len(words) - size + 1))


class Required(Guide):
    """One phrase that must appear. The state is the last words, or None once it has."""

    def __init__(
        self, phrase: Phrase, same: Matcher, others: Sequence[Iterable[tuple[int, ...]]] = ()
    ) -> None:
        """`others` has, for each word, the pieces of the other forms that it may take."""
        self.phrase, self.same, self.start = phrase, same, ()
        pairs = zip_longest(phrase.pieces, others, fillvalue=())
        self.spellings = [[own, *forms] for own, forms in pairs]

    def close(self, state: tuple | None, word: str, tags: np.ndarray) -> tuple[Any, float]:
        if state is None:
            return None, 0.0
        count = matched(self.phrase, (*state, word), self.same)
        recent = (*state, word)[len(state) + 1 - count :]
        return None if count == len(self.phrase.words) else recent, 0.0

    def end(self, state: tuple | None) -> float:
        return 0.0 if state is None else math.inf

    def estimate(self, offers: Offers) -> tuple[float, np.ndarray]:
        rows = zip(offers.state, offers.words, offers.tails, strict=True)
        return 0.0, np.array([self._left(offers.states[at], word, tail) for at, word, tail in rows])

    def proposals(self, closed: Any, unclosed: Any, word: str, tail: tuple[int, ...]) -> list[int]:
        if closed is None:
            return []
        begun = (each for each in self.spellings[len(unclosed)] if each[: len(tail)] == tail)
        follows = [piece for each in begun for piece in each[len(tail) : len(tail) + 1]]
        return list(dict.fromkeys([*(each[0] for each in self.spellings[len(closed)]), *follows]))

    def _left(self, state: tuple | None, word: str, tail: tuple[int, ...]) -> int:
        """The phrase's pieces that are still to be written."""
        if state is None:
            return 0
        pieces, at = self.phrase.pieces, len(state)
        later = sum(map(len, pieces[at + 1 :]))
        if self.same(word, self.phrase.words[at]):
            return later
        rests = [len(each) - len(tail) for each in self.spellings[at] if each[: len(tail)] == tail]
        return later + min(*rests, len(pieces[at])) if rests else sum(map(len, pieces))


class Banned(Guide):
    """Phrases that may not appear. The state is the last words."""

    SUSPECT = 8.0  # for an open word that would complete one, but may still grow
    EVASION = 6.0  # for another form of a banned word, which is allowed but seldom right

    def __init__(self, phrases: Sequence[Phrase], same: Matcher, related: Matcher) -> None:
        self.phrases, self.same, self.related, self.start = phrases, same, related, ()
        self.longest = max(len(each.words) for each in phrases)

    def close(self, state: tuple, word: str, tags: np.ndarray) -> tuple[tuple, float]:
        evades = any(self.related(word, p.words[0]) for p in self.phrases if len(p.words) == 1)
        cost = (
            math.inf if self._completes(state, word) else self.EVASION * (evades and len(word) > 3)
        )
        return (*state, word)[-self.longest :], cost

    def estimate(self, offers: Offers) -> tuple[np.ndarray, int]:
        states = (offers.states[at] for at in offers.state)
        return self.SUSPECT * np.array(list(map(self._completes, states, offers.words))), 0

    def _completes(self, state: tuple, word: str) -> bool:
        return any(
            self.same(word, each.words[-1])
            and matched(each, (*state, word), self.same) == len(each.words)
            for each in self.phrases
        )
