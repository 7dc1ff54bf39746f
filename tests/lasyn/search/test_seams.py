"""The search on a model that is no Transformer, and whose special ids are not fairseq's."""

from itertools import product

import pytest
import torch

from lasyn.models.backbone import Encoded
from lasyn.models.latent import reference
from lasyn.models.latent.head import Head
from lasyn.models.latent.network import Network
from lasyn.models.latent.rescoring import rescore
from lasyn.options import Sampling, SearchOptions
from lasyn.search.pieces.sampling import sample
from lasyn.search.pieces.steering import Steering
from lasyn.text.tagset import TagSet
from lasyn.text.vocabulary import Specials

SPECIALS = Specials(pad=6, eos=4, unk=5, start=7, never=(6, 7))
WORDS = (0, 1, 2, 3)  # fairseq's four special ids are ordinary words here
SOURCES = torch.tensor([[1, 2, 0, 4], [1, 4, 6, 6]])
OPTIONS = SearchOptions(beam=30, nbest=30, max_len_a=0, max_len_b=2, tag_fidelity=0)


class Recurrent:
    specials, max_source, max_target = SPECIALS, 9, 9

    def __init__(self):
        self.embedding = torch.randn(8, 5, dtype=torch.float64)

    def encode(self, source):
        real = (source != SPECIALS.pad)[..., None]
        return Encoded((self.embedding[source] * real).sum(1, keepdim=True), real)

    def start(self, encoded, beam):
        return RecurrentStepper(self.embedding, encoded.states[:, 0])

    def decode(self, previous, encoded):
        step, rows = self.start(encoded, 1), torch.arange(len(previous))
        return torch.stack([step(tokens[:, None], rows) for tokens in previous.T], 1)


class RecurrentStepper:
    def __init__(self, embedding, states):
        self.embedding, self.states = embedding, states

    def __call__(self, tokens, parents):
        self.states = (self.states[parents].roll(1, 1) + self.embedding[tokens.flatten()]).tanh()
        return self.states

    def keep_sentences(self, kept):
        pass


@pytest.fixture
def weights():
    torch.manual_seed(0)
    return [torch.randn(shape, dtype=torch.float64) for shape in ((8, 5), (2, 5), (2, 5), (2,))]


@pytest.fixture
def network(weights):
    return Network(Recurrent(), Head(*weights), TagSet(("A", "B")), torch.ones(8, dtype=torch.bool))


@pytest.mark.parametrize(
    ("pattern", "allowed"), [(None, {1: [[0, 1]], 2: [[0, 1]] * 2}), ("B A", {2: [[1], [0]]})]
)
def test_the_search_equals_enumeration(network, weights, pattern, allowed):
    options = SearchOptions(**vars(OPTIONS) | {"tag_pattern": pattern})
    for source, found in zip(SOURCES, Steering([network], options).search(SOURCES), strict=True):
        expected, encoded = {}, network.backbone.encode(source[None])
        for length, tags in allowed.items():
            for pieces in product(WORDS, repeat=length):
                states = network.backbone.decode(torch.tensor([[7, *pieces]]), encoded)[0]
                steps = zip(
                    reference.log_joint(states, *weights),
                    [*tags, [0, 1]],
                    [*pieces, 4],
                    strict=True,
                )
                total = sum(joint[z, y].logsumexp(0).item() for joint, z, y in steps)
                expected[(*pieces, 4)] = total / (length + 1)
        assert {tuple(each.pieces): each.score for each in found} == pytest.approx(expected)


def test_sampling_and_rescoring_use_the_same_ids(network):
    drawn = sample([network], SOURCES[:1], OPTIONS, Sampling(temperature=9))[0]
    assert {piece for each in drawn for piece in each.pieces} == {*WORDS, SPECIALS.eos}
    (again,), _ = rescore([network], SOURCES[:1], torch.tensor([drawn[0].pieces]), OPTIONS)
    assert again.score == pytest.approx(drawn[0].score)
