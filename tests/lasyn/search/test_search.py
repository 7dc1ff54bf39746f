import math
import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import partial

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from lasyn.errors import InputError
from lasyn.models.kernels.rows import top_k
from lasyn.models.latent.rescoring import rescore
from lasyn.options import Sampling, SearchOptions
from lasyn.search.automata.automaton import DEAD
from lasyn.search.pieces.beam import beam_search
from lasyn.search.pieces.sampling import sample
from lasyn.search.pieces.selection import share_by_distance
from lasyn.search.pieces.steering import Steering
from lasyn.text.subwords import EOS, PAD, UNK
from toys import dense_joint, enumerate_all, random_network

SOURCES = torch.tensor([[4, 5, 3, EOS], [PAD, PAD, 5, EOS]])
Options = partial(SearchOptions, max_len_a=0, max_len_b=200, unkpen=0)  # fairseq's defaults
WIDE = Options(beam=200, nbest=200, max_len_b=3, tag_fidelity=0)
modes = st.sampled_from(["joint", "marginal"])
variants = st.sampled_from(["tied", "paper", "unsupervised"])
patterns = st.recursive(
    st.sampled_from(["A", "B", "_", "[^A]", "[A B]"]),
    lambda inner: st.one_of(
        st.builds("{} {}".format, inner, inner),
        st.builds("({} | {})".format, inner, inner),
        st.builds("({}){}".format, inner, st.sampled_from(["*", "+", "?", "{2}", "{0,2}", "{1,}"])),
    ),
    max_leaves=6,
)


def reduce(scores, mode):
    scores = torch.as_tensor(scores, dtype=torch.float64)
    return (scores.max() if mode == "joint" else scores.logsumexp(0)).item()


def word_tags(network, pieces, tags):
    """The letters of the word tags, or None if the first piece starts no word."""
    starts = [network.starts_word(*pair) for pair in zip(pieces, tags, strict=True)]
    names = [network.tagset.names[tag] for tag, start in zip(tags, starts, strict=True) if start]
    return "".join(names).replace("</s>", "!") if starts[0] else "!"


def enumerated(networks, source, options, regex=None):
    expected = {}
    for pieces, paths, end in enumerate_all(networks, source, options.max_len_b):
        kept = {
            tags: sum(steps)
            for tags, steps in paths.items()
            if regex is None or re.fullmatch(regex, word_tags(networks[0], pieces, tags))
        }
        if kept:
            total = sum(reduce(x, options.latent_score) for x in (list(kept.values()), end))
            expected[pieces] = total / (len(pieces) + 1) ** options.lenpen, max(kept, key=kept.get)
    return expected


def assert_same(found, expected, check_tags=True):
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)
    assert sorted(tuple(each.pieces[:-1]) for each in found) == sorted(expected)
    for each in found:
        score, tags = expected[tuple(each.pieces[:-1])]
        assert each.score == pytest.approx(score, abs=1e-9)
        assert not check_tags or tuple(each.tags[:-1]) == tags


@settings(max_examples=20)
@given(
    st.integers(0, 999),
    modes,
    variants,
    st.sampled_from([0, 1.0]),
    st.integers(1, 2),
    st.sampled_from([1, 300]),
)
def test_a_wide_beam_finds_what_enumeration_finds(seed, mode, variant, lenpen, models, scale):
    networks = [random_network(variant, seed=seed + n, scale=scale) for n in range(models)]
    options = replace(WIDE, latent_score=mode, lenpen=lenpen)
    for source, found in zip(SOURCES, beam_search(networks, SOURCES, options), strict=True):
        assert_same(found, enumerated(networks, source, options), check_tags=scale == 1)


@settings(max_examples=60)
@given(st.integers(0, 999), modes, variants, patterns)
def test_constrained_search_equals_enumeration_filtered_by_re(seed, mode, variant, pattern):
    networks, options = [random_network(variant, seed=seed)], replace(WIDE, latent_score=mode)
    regex = pattern.replace(" ", "").replace("_", "[AB]").replace("[^A]", "B")
    lists = Steering(networks, replace(options, tag_pattern=pattern)).search(SOURCES)
    for source, found in zip(SOURCES, lists, strict=True):
        assert_same(found, enumerated(networks, source, options, regex), mode == "joint")
        for each in found:
            assert re.fullmatch(regex, word_tags(networks[0], each.pieces[:-1], each.tags[:-1]))


def enumerated_with_fidelity(network, source, options, automaton):
    """Each output's score at any `tag_fidelity` f.

    The tags that take a piece to the same automaton state form one move. A move with the score s
    pays f × (log P(y) - s) more, and an output's score sums or maximises over its move sequences.
    """
    expected, mode, ids = {}, options.latent_score, network.tagset.ids
    for pieces, _, end in enumerate_all([network], source, options.max_len_b):
        joint = dense_joint([network], source, pieces)
        paths = [(0, 0.0)]
        for at, piece in enumerate(pieces):
            row, grown = joint[at, :, piece], []
            for state, total in paths:
                moves = defaultdict(list)
                for tag in network.tagset.word_tags.values():
                    moves[automaton.next[state, tag]].append(tag)
                moves[state] += [ids["<cont>"]] * bool(at)
                for target, tags in moves.items():
                    if target != DEAD and tags:
                        score = reduce(row[tags], mode)
                        score += options.tag_fidelity * (score - row.logsumexp(0).item())
                        grown.append((target, total + score))
            paths = grown
        if totals := [total for state, total in paths if automaton.accepting[state]]:
            total = reduce(totals, mode) + reduce(end, mode)
            expected[pieces] = total / (len(pieces) + 1) ** options.lenpen, None
    return expected


@settings(max_examples=25)
@given(st.integers(0, 999), modes, patterns)
def test_constrained_search_equals_enumeration_at_the_default_weights(seed, mode, pattern):
    network = random_network(seed=seed)
    options = Options(200, 200, tag_pattern=pattern, latent_score=mode, max_len_b=3)
    assert options.tag_fidelity > 0
    steering = Steering([network], options)
    for source, found in zip(SOURCES, steering.search(SOURCES), strict=True):
        expected = enumerated_with_fidelity(network, source, options, steering.pattern)
        assert_same(found, expected, check_tags=False)


def test_a_template_equals_enumeration_at_the_default_weights():
    network, options = random_network(), Options(200, 200, max_len_b=3)
    ids = network.tagset.ids
    a, b, inside, end = ids["A"], ids["B"], ids["<cont>"], ids["</s>"]

    def step(joint, piece, tag):
        prior, score = joint.logsumexp(1), joint[tag, piece]
        score = score + options.tag_fidelity * joint[:, piece].log_softmax(0)[tag]
        if tag != inside:  # the tag is given, but not that a word starts here
            opening = (1 - prior[inside].exp()).log()
            score = score + (1 - options.template_prior) * (opening - prior[tag])
        return score.item()

    expected = {}
    for pieces, *_ in enumerate_all([network], SOURCES[0], 3, least=2):
        joint = dense_joint([network], SOURCES[0], pieces)
        paths = [(a, b, end)] if len(pieces) == 2 else [(a, inside, b, end), (a, b, inside, end)]
        totals = [sum(map(step, joint, (*pieces, EOS), tags)) for tags in paths]
        expected[pieces] = reduce(totals, "marginal") / (len(pieces) + 1), None
    (found,) = Steering([network], options).follow(SOURCES[:1], [[[a, b]]])
    assert_same(found, expected, check_tags=False)


@pytest.mark.parametrize("mode", ["joint", "marginal"])
@pytest.mark.parametrize("scale", [0.3, 1, 300])
def test_pruning_loses_nothing_in_a_large_vocabulary(mode, scale):
    """Against a beam that scores every piece and tag with the reference head."""
    networks = [random_network("paper", 700, 3, tuple("ABCDEFGHIJKL"), scale)]
    options = Options(beam=3, nbest=3, latent_score=mode, min_len=4, max_len_b=4, lenpen=0)
    beam = [(0.0, [])]
    for step in range(5):
        grown = []
        for total, pieces in beam:
            joint = dense_joint(networks, SOURCES[0], pieces)[-1]
            scores = (joint.amax(0) if mode == "joint" else joint.logsumexp(0)).tolist()
            grown += [
                (total + scores[y], [*pieces, y]) for y in (range(UNK, 700) if step < 4 else [EOS])
            ]
        beam = sorted(grown, reverse=True)[:3]
    found = beam_search(networks, SOURCES, options)[0]
    assert [each.pieces for each in found] == [pieces for _, pieces in beam]


@pytest.mark.parametrize("mode", ["joint", "marginal", "gold"])
@pytest.mark.parametrize("variant", ["tied", "paper"])
@pytest.mark.parametrize("beam", [4, 40])
def test_rescoring_an_output_gives_its_search_score(mode, variant, beam):
    networks = [random_network(variant, 40, seed) for seed in (1, 2)]
    # Long enough to outgrow the first key-value cache.
    options = Options(beam=beam, nbest=4, latent_score=mode, lenpen=0.6, min_len=40, max_len_b=45)
    steering = Steering(networks, options)
    lists = (
        steering.gold(SOURCES, [[2, 1, 2], [1] * 5]) if mode == "gold" else steering.search(SOURCES)
    )
    for source, found in zip(SOURCES, lists, strict=True):
        assert len(found) == 4
        for each in found:
            gold = torch.tensor([each.tags]) if mode == "gold" else None
            (again,), _ = rescore(
                networks, source[None], torch.tensor([each.pieces]), options, gold
            )
            assert again.step_scores == pytest.approx(each.step_scores, abs=1e-9)
            assert (again.score, again.tags) == (pytest.approx(each.score, abs=1e-9), each.tags)


@pytest.mark.parametrize("beam", [3, 40])
def test_sentences_that_leave_a_batch_early_do_not_change_the_others(beam):
    networks, options = [random_network(pieces=40)], Options(beam, 2, match_source_len=True)
    sources = [torch.tensor([*range(4 + n, 4 + 2 * n), EOS]) for n in (2, 9, 1, 5, 9, 2, 7)]
    batch = torch.nn.utils.rnn.pad_sequence(sources, True, PAD)
    for source, together in zip(sources, beam_search(networks, batch, options), strict=True):
        (alone,) = beam_search(networks, source[None], options)
        assert [each.pieces for each in together] == [each.pieces for each in alone]
        assert [each.score for each in together] == pytest.approx([each.score for each in alone])


def test_fidelity_adds_the_log_posterior_of_each_tag():
    networks = [random_network()]
    options = replace(WIDE, latent_score="joint", tag_fidelity=2, lenpen=0)
    for each in Steering(networks, replace(options, tag_pattern="A B")).search(SOURCES)[0]:
        joint = dense_joint(networks, SOURCES[0], each.pieces[:-1])
        for at, (piece, tag) in enumerate(zip(each.pieces[:-1], each.tags, strict=False)):
            row = joint[at, :, piece]
            assert each.step_scores[at] == pytest.approx(row[tag] + 2 * row.log_softmax(0)[tag])


@pytest.mark.parametrize("variant", ["tied", "paper", "unsupervised"])
def test_templates_come_back_in_their_order(variant):
    network = random_network(variant, 30)
    a, b = network.tagset.ids["A"], network.tagset.ids["B"]
    steering = Steering([network], Options(max_len_b=8))
    first, second = steering.follow(SOURCES, [[[a, b, b], [b]], []])
    assert [word_tags(network, h.pieces[:-1], h.tags[:-1]) for h in first] == ["ABB", "B"]
    assert second[0].pieces == steering.search(SOURCES)[1][0].pieces


def test_a_pattern_that_is_too_long_finds_nothing():
    assert Steering([random_network()], replace(WIDE, tag_pattern="A{4}")).search(SOURCES) == [
        [],
        [],
    ]


def test_a_narrow_beam_still_meets_a_long_pattern():
    network = random_network(pieces=30)
    steering = Steering([network], Options(beam=1, max_len_b=9, tag_pattern="_* A B A B B A _*"))
    for (found,) in steering.search(SOURCES):
        assert "ABABBA" in word_tags(network, found.pieces[:-1], found.tags[:-1])


def test_the_beam_takes_turns_among_distances():
    score = torch.tensor([[-1.0, -2, -3, -9, -8, -math.inf, -0.5]])
    distance, last = torch.tensor([[2, 2, 2, 0, 1, 0, 2]]), torch.arange(7)[None] == 6
    assert share_by_distance(score, distance, last, 7).tolist() == [[3, 4, 0, 1, 2, 6, 5]]


def test_a_distance_that_a_nearer_one_outscores_has_no_turn_of_its_own():
    score, distance = torch.tensor([[-1.0, -2, -3, -30]]), torch.tensor([[1, 1, 1, 5]])
    assert share_by_distance(score, distance, distance < 0, 3).tolist() == [[0, 1, 2]]
    assert share_by_distance(score, distance, distance == 1, 3).tolist() == [[0, 1, 2]]


@pytest.mark.parametrize("weight", [0, 0.3, 1])
def test_a_template_scores_by_the_word_given_the_tag_and_some_of_the_prior(weight):
    network = random_network("paper", 30)
    tags = [network.tagset.ids[name] for name in "AB"]
    options = replace(WIDE, max_len_b=2, template_prior=weight)
    (best, *_), _ = Steering([network], options).follow(SOURCES, [[tags], [tags]])
    joint = dense_joint([network], SOURCES[0], best.pieces[:-1])  # (T, Z, V)
    for at, tag in enumerate(tags):
        row = joint[at, tag]
        expected = row[best.pieces[at]] - (1 - weight) * row.logsumexp(0)
        assert best.step_scores[at] == pytest.approx(expected.item())


def test_prefixes_and_repeat_blocking():
    networks, prefix = [random_network(pieces=9)], torch.tensor([[7, 5], [8, EOS]])
    options = Options(nbest=3, min_len=12, max_len_b=12, no_repeat_ngram_size=2)
    for lists in (
        beam_search(networks, SOURCES, options, prefix=prefix),
        sample(networks, SOURCES, options, Sampling(), prefix),
    ):
        for each in lists[0]:
            assert each.pieces[:2] == [7, 5]
            assert len(set(zip(each.pieces, each.pieces[1:], strict=False))) == 12
        assert lists[1][0].pieces == [8, EOS]


@pytest.mark.parametrize(
    ("sampling", "kept"), [(Sampling(), 5), (Sampling(0.5, topk=2), 2), (Sampling(topp=1e-6), 1)]
)
def test_samples_follow_the_marginal(sampling, kept):
    torch.manual_seed(0)
    networks, options = [random_network(pieces=8)], Options(1000, 1000, max_len_b=1)
    logits = dense_joint(networks, SOURCES[0], [])[0].logsumexp(0)[UNK:] / sampling.temperature
    top, pieces = logits.topk(kept)
    drawn = sample(networks, SOURCES[:1].expand(4, -1), options, sampling)
    counts = Counter(each.pieces[0] for draws in drawn for each in draws)
    shares = [counts[piece + UNK] / 4000 for piece in pieces.tolist()]
    assert shares == pytest.approx(top.softmax(0).tolist(), abs=0.03)


@given(st.integers(20, 900), st.integers(1, 12))
def test_the_blocked_top_k_equals_torchs(size, count):
    values = torch.randn(5, size)
    top, columns = top_k(values, count)
    assert top.sort(descending=True).values.equal(values.topk(count).values)
    assert values.gather(1, columns).equal(top)


def test_an_ensemble_must_share_its_tags():
    with pytest.raises(InputError, match="same tag set"):
        Steering([random_network(), random_network("paper")], WIDE)


@pytest.mark.parametrize(("pattern", "sequences"), [(None, 6), ("A _*", 6), ("A B", 1)])
def test_variants_are_as_many_as_asked_and_keep_their_true_scores(pattern, sequences):
    networks, options = [random_network(pieces=30)], Options(max_len_b=6, tag_fidelity=0)
    steering = Steering(networks, replace(options, variants=6, tag_pattern=pattern))
    for source, found in zip(SOURCES, steering.search(SOURCES), strict=True):
        assert len({tuple(each.pieces) for each in found}) == 6
        assert len({word_tags(networks[0], h.pieces[:-1], h.tags[:-1]) for h in found}) == sequences
        for each in found if pattern is None else ():
            (again,), _ = rescore(networks, source[None], torch.tensor([each.pieces]), options)
            assert each.score == pytest.approx(again.score, abs=1e-6)
