"""Diverse groups, diverse siblings, required phrases and wide beams, beside plain searches."""

from collections import Counter
from functools import cache, partial
from itertools import product

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lasyn.options import SearchOptions
from lasyn.search.pieces import selection
from lasyn.search.pieces.beam import beam_search
from lasyn.search.pieces.steering import Steering
from lasyn.text.subwords import EOS, PAD, UNK
from toys import dense_joint, random_network

SOURCES = torch.tensor([[4, 5, 3, EOS], [PAD, PAD, 5, EOS]])
Options = partial(SearchOptions, max_len_a=0, unkpen=0, lenpen=0)


def scorer(network, source, options):
    """A function from a prefix to {piece: log P(piece)} over the pieces that may follow it."""

    @cache
    def following(prefix):
        scores = dense_joint([network], source, prefix)[-1].logsumexp(0).tolist()
        allowed = [EOS] * (len(prefix) >= options.min_len)
        allowed += range(UNK, len(scores)) if len(prefix) < options.max_len_b else []
        return {piece: scores[piece] for piece in allowed}

    return following


def plain_beam(following, size, rate=0.0, penalty=lambda pieces: 0):
    beam, finished = [(0.0, ())], []
    while beam and len(finished) < size:
        grown = []
        for total, prefix in beam:
            ranked = sorted(following(prefix).items(), key=lambda pair: -pair[1])
            for rank, (piece, score) in enumerate(ranked, 1):
                grown.append((total + score - rate * rank * bool(prefix), (*prefix, piece)))
        grown.sort(key=lambda each: penalty(each[1]) - each[0])
        finished += [each for each in grown[:size] if each[1][-1] == EOS]
        beam = [each for each in grown if each[1][-1] != EOS][:size]
    return sorted(finished, reverse=True)[:size]


def plain_groups(following, groups, places, strength):
    beams, finished = [[(0.0, ())] for _ in range(groups)], [[] for _ in range(groups)]
    shared = Counter()
    while any(beams):
        taken = []
        for group, beam in enumerate(beams):
            cost = Counter()
            for other, pieces in enumerate(taken):
                for piece in pieces:
                    cost[piece] += strength * (1 + shared[group, other])
            grown = [
                (total + score - cost[piece], (*prefix, piece))
                for total, prefix in beam
                for piece, score in following(prefix).items()
            ]
            best = sorted(grown, reverse=True)[: places - len(finished[group])]
            taken.append([pieces[-1] for _, pieces in best])
            finished[group] += [each for each in best if each[1][-1] == EOS]
            beams[group] = [each for each in best if each[1][-1] != EOS]
        for group, other in product(range(groups), repeat=2):
            shared[group, other] += sum(map(int.__eq__, taken[group], taken[other]))
    return sorted((each for own in finished for each in own), reverse=True)


def assert_same(found, expected):
    assert [each.score for each in found] == pytest.approx([score for score, _ in expected])
    assert Counter(tuple(each.pieces) for each in found) == Counter(y for _, y in expected)


@pytest.mark.parametrize("rate", [0.1, 1.0])
@pytest.mark.parametrize("seed", range(3))
def test_diverse_siblings_equal_a_plain_search(seed, rate):
    network = random_network(pieces=9, seed=seed)
    options = Options(4, 4, max_len_b=6, diversity_rate=rate)
    for source, found in zip(SOURCES, beam_search([network], SOURCES, options), strict=True):
        assert_same(found, plain_beam(scorer(network, source, options), 4, rate))


@pytest.mark.parametrize(("groups", "places"), [(1, 3), (4, 1), (2, 2), (3, 2)])
@pytest.mark.parametrize("seed", range(3))
def test_diverse_groups_equal_a_plain_search(seed, groups, places):
    network, size = random_network(pieces=9, seed=seed), groups * places
    options = Options(size, size, max_len_b=6, diverse_beam_groups=groups)
    for source, found in zip(SOURCES, beam_search([network], SOURCES, options), strict=True):
        assert len(found) == size
        assert_same(found, plain_groups(scorer(network, source, options), groups, places, 0.5))


@pytest.mark.parametrize("scale", [0.3, 3])
def test_a_wide_beam_loses_nothing_by_its_short_first_offers(scale, monkeypatch):
    monkeypatch.setattr(selection, "FIRST_OFFER", 2)
    network, options = random_network(pieces=30, scale=scale), Options(12, 12, max_len_b=4)
    for source, found in zip(SOURCES, beam_search([network], SOURCES, options), strict=True):
        assert_same(found, plain_beam(scorer(network, source, options), 12))


@pytest.mark.parametrize("seed", range(3))
def test_avoiding_earlier_translations_equals_a_plain_search(seed):
    network, options = random_network(pieces=9, seed=seed), Options(3, 3, max_len_b=7, min_len=5)
    free = beam_search([network], SOURCES, options)
    earlier = [[each.pieces for each in found[:2]] for found in free]

    def ngrams(pieces):
        ends = range(1, len(pieces) + 1)
        return [tuple(pieces[end - n : end]) for end in ends for n in range(1, 5) if n <= end]

    def penalty(others, pieces):
        shared = sum(gram in ngrams(other) for other in others for gram in ngrams(pieces))
        return options.diversity * shared / 4 / len(others)

    lists = beam_search([network], SOURCES, options, avoid=earlier)
    assert lists != free
    for source, found, others in zip(SOURCES, lists, earlier, strict=True):
        following = scorer(network, source, options)
        assert_same(found, plain_beam(following, 3, penalty=partial(penalty, others)))


def holds(pieces, phrases, ordered):
    """Whether the phrases stand in `pieces` without overlap."""
    places = [
        [range(at, at + len(each)) for at in range(len(pieces)) if pieces[at:][: len(each)] == each]
        for each in phrases
    ]
    covered = ([at for place in choice for at in place] for choice in product(*places))
    return any(
        len(set(each)) == len(each) and (not ordered or each == sorted(each)) for each in covered
    )


@settings(max_examples=12)
@given(
    st.sampled_from([[(4,)], [(4, 5)], [(5,), (4,)], [(4, 4), (5,)], [(3,), (3,)], [(4, 4, 5)]]),
    st.booleans(),
    st.integers(0, 9),
)
def test_required_phrases_equal_enumeration(phrases, ordered, seed):
    network, options = random_network(seed=seed), Options(120, 120, max_len_b=4)
    lists = Steering([network], options).include(SOURCES, [phrases, []], ordered)
    for source, found, wanted in zip(SOURCES, lists, (phrases, []), strict=True):
        following = scorer(network, source, options)
        outputs = ((*y, EOS) for n in range(1, 5) for y in product(range(UNK, 6), repeat=n))
        expected = [
            (sum(following(y[:at])[piece] for at, piece in enumerate(y)), y)
            for y in outputs
            if holds(y, wanted, ordered)
        ]
        assert_same(found, sorted(expected, reverse=True))


def test_a_beam_of_one_writes_unlikely_phrases():
    steering = Steering([random_network(pieces=200)], Options(1, max_len_b=9))
    phrases = [(170, 31), (99,), (12, 13, 14)]
    for (found,) in steering.include(SOURCES, [phrases] * 2, True):
        assert holds(tuple(found.pieces), phrases, True)
