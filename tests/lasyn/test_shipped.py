"""The model that comes with the package, on sentences written for these tests."""

import pytest
import torch

import lasyn

SOURCES = [
    "Ein Mann schläft in einem blauen Zimmer auf einem Sofa.",
    "Ein weißer Hund rennt hinter einer schwarzen Katze her.",
    "Ein Mädchen mit Kopfhörern sitzt auf den Schultern eines Mannes.",
]


@pytest.fixture(scope="module")
def shipped():
    return lasyn.load("multi30k-de-en")


def test_a_pattern_that_spells_out_the_free_tags_gives_the_free_words(shipped):
    for free in shipped.translate(SOURCES):
        pattern = " ".join(free.hypotheses[0].tags)
        (steered,) = shipped.translate(free.source, tag_pattern=pattern)
        assert steered.text == free.text


def test_a_counted_pattern_grows_no_endless_word(shipped):
    for result in shipped.translate(SOURCES, tag_pattern="_{12}"):
        words = result.hypotheses[0].words
        assert len(words) == 12
        assert max(map(len, words)) < 15


def test_the_heads_weights_give_no_subnormal_products(shipped):
    exp_b = shipped._model.network.head.exp_b
    assert exp_b[exp_b > 0].min() * 1e-11 >= torch.finfo(exp_b.dtype).tiny
