"""The guided search on a tiny random base, against every output with every sequence of tags."""

import math
from itertools import product

import pytest
import torch
import transformers

from lasyn.models.bases.card import Architecture, BaseCard
from lasyn.models.bases.layouts import T5Layout
from lasyn.models.grafted.model import GraftedModel
from lasyn.models.grafted.tag_head import HeadSizes, TagHead
from lasyn.models.interface import Profile
from lasyn.search.automata.pattern import compile_pattern
from lasyn.search.words.beam import Job, guided_search
from lasyn.search.words.guides import Banned, Phrase, Required, TagGuide
from lasyn.text.lexicon import Lexicon
from lasyn.text.tagset import TagSet
from lasyn.text.vocabulary import Specials
from lasyn.text.words import Joiners

SPELLINGS = ["", "", "", " a", " b", "c"]  # c continues a word
SPECIALS = Specials(pad=0, eos=1, unk=2, start=0)
TAGS = TagSet(("X", "Y", "Z"))
SOURCES = [[3, 4, 5, 1], [4, 1]]
LONGEST, BEST, WHOLE_BEAM = 4, 5, 100


class Letters:
    def spelling(self, piece):
        return SPELLINGS[piece]


@pytest.fixture(scope="module")
def models():
    torch.manual_seed(0)
    config = transformers.T5Config(
        vocab_size=6, d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2
    )
    plain = transformers.T5ForConditionalGeneration(config).eval().requires_grad_(False)
    card = BaseCard("", "", None, {}, Architecture("t5", 2, 2, "relu", 9, 9, scale=True), SPECIALS)
    frozen = T5Layout(card, plain.state_dict().get, "fp32", torch.device("cpu")).build()
    head = TagHead(HeadSizes(16, len(TAGS), 1)).eval().requires_grad_(False)
    head.closing.weight *= 10  # so that the tags weigh on the ranking
    return plain, GraftedModel(frozen, Letters(), head, TAGS, Joiners(), Lexicon(), Profile())


def every_output(plain, head, source):
    """Yield the pieces, their log probability, the words and each word's distribution over tags."""
    for length in range(1, LONGEST + 1):
        for pieces in product((3, 4, 5), repeat=length):
            ids = torch.tensor([[0, *pieces, 1]])
            out = plain(
                torch.tensor([source]), decoder_input_ids=ids[:, :-1], output_hidden_states=True
            )
            score = out.logits.log_softmax(-1).gather(2, ids[:, 1:, None]).sum().item()
            words = "".join(SPELLINGS[each] for each in pieces).split()
            edges = [0, *(at for at in range(1, length) if pieces[at] != 5), length]
            states = out.decoder_hidden_states[-1][0, edges]
            vectors = head.word_vectors(states[:-1], states[1:], head.spell(words))
            yield [*pieces, 1], score, words, head.closing(vectors).softmax(-1).tolist()


@pytest.fixture(scope="module")
def outputs(models):
    return [list(every_output(models[0], models[1].head, source)) for source in SOURCES]


def assert_the_best_are_found(model, guides, outputs, cost):
    jobs = [Job(source, guides, LONGEST, BEST) for source in SOURCES]
    for found, own in zip(guided_search(model, jobs, WHOLE_BEAM), outputs, strict=True):
        totals = [(score - cost(words, tags), pieces) for pieces, score, words, tags in own]
        best = sorted((each for each in totals if each[0] > -math.inf), reverse=True)[:BEST]
        assert [each.pieces for each in found] == [pieces for _, pieces in best]
        assert [each.score for each in found] == pytest.approx([x for x, _ in best], abs=1e-3)


@pytest.mark.parametrize("weight", [1, 4])  # the exact posterior, and the default
@pytest.mark.parametrize("pattern", ["_*", "X Y", "_* Z X _*", "(X | Y Z)+", "[^Y]* Y _{2}"])
def test_a_pattern(models, outputs, pattern, weight):
    automaton = compile_pattern(pattern, TAGS)

    def cost(words, tags):
        paths = filter(automaton.accepts, product(range(len(TAGS)), repeat=len(words)))
        mass = sum(math.prod(map(list.__getitem__, tags, path)) for path in paths)
        return -weight * math.log(mass) if mass else math.inf

    assert_the_best_are_found(models[1], [TagGuide(automaton, weight)], outputs, cost)


def test_required_and_banned_phrases_are_whole_words(models, outputs):
    guides = [
        Required(Phrase("ac b", ["ac", "b"], [(3, 5), (4,)]), str.__eq__),
        Banned([Phrase("a", ["a"], [(3,)])], str.__eq__, str.__eq__),
    ]

    def cost(words, _):
        return 0 if " ac b " in f" {' '.join(words)} " and "a" not in words else math.inf

    assert_the_best_are_found(models[1], guides, outputs, cost)
