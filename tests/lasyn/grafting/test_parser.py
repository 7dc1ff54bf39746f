"""The parser that a graft fits beside its head, and how it is stored."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

import lasyn
from lasyn.errors import InputError
from lasyn.grafting import parsing
from lasyn.models.grafted.parser import _tree
from lasyn.storage.graft_folder import StoredGraft
from lasyn.text.words import Joiners, split_words

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def parsing_tagger(text, tmp_path_factory):
    """The tests' tagger, with an untrained parser and morphologizer before it."""
    nlp = spacy.load(text / "tagger")
    for name in ("morphologizer", "parser"):
        nlp.add_pipe(name, first=True)
    labels = {"heads": [1, 1], "deps": ["det", "ROOT"], "morphs": ["Number=Sing"] * 2}
    doc = Doc(nlp.vocab, ["a", "cat"], pos=["DET", "NOUN"], **labels)
    with nlp.select_pipes(disable="attribute_ruler"):
        nlp.initialize(lambda: [Example(nlp.make_doc("a cat"), doc)] * 30)
    folder = tmp_path_factory.mktemp("parsing")
    nlp.to_disk(folder)
    return str(folder)


def test_a_graft_has_a_parser_if_its_tagger_has(
    base, graft, grafted, parsing_tagger, tmp_path, monkeypatch
):
    assert StoredGraft.open(grafted.folder).parser is None
    monkeypatch.setattr(parsing, "FEWEST_STEPS", 1)
    stored = StoredGraft.open(graft(base, tmp_path, tagger=parsing_tagger, epochs=1).folder)
    (parse,) = stored.parser.parse(["a cat follows a cat."])
    assert [node.features for node in parse] == [{"Number": "Sing"}] * 6
    graft(base, tmp_path, epochs=1)
    assert not (tmp_path / "parser.safetensors").exists()


def test_spacys_tokens_are_laid_over_our_words():
    words, spaces = ["Vois", "-", "tu", "grand-mère", "?"], [False, False, True, True, False]
    deps = ["ROOT", "punct", "nsubj", "obj", "punct"]
    doc = Doc(spacy.blank("xx").vocab, words, spaces, heads=[0, 2, 0, 0, 3], deps=deps)
    parse = parsing._over_words(doc, split_words(doc.text, Joiners(left="'", right="-")))
    assert [(node.text, node.head, node.relation) for node in parse] == [
        ("Vois", None, "ROOT"),
        ("-tu", 0, "nsubj"),
        ("grand", 0, "obj"),
        ("-mère", 2, "part"),
        ("?", 2, "punct"),
    ]


def test_heads_never_form_a_cycle():
    for seed in range(30):
        heads = _tree(np.random.default_rng(seed).normal(size=(9, 9)))
        for word in range(9):
            for _ in range(9):
                word = heads[word]
            assert heads[word] == word


@pytest.mark.parametrize("name", ["head.safetensors", "parser.safetensors"])
def test_overwritten_weights_are_refused(name, tmp_path):
    folder = shutil.copytree(HERE / "grafted-v2", tmp_path / "copy")
    with (folder / name).open("r+b") as file:
        file.seek(6000)
        file.write(bytes(4096))
    with pytest.raises(InputError, match=f"damaged or incomplete .{name}"):
        lasyn.load(folder)


def test_a_stored_parser_reads_as_it_did():
    (parse,) = StoredGraft.open(HERE / "grafted-v2").parser.parse(["a black cat follows a fox."])
    assert [node.head for node in parse] == [2, 2, 3, None, 5, 3, 3]
    assert StoredGraft.open(HERE / "grafted-v1").parser is None


def test_a_parse_does_not_depend_on_its_batch():
    texts = ["a fox.", "", "a black cat follows a fox.", "cat", "a fox.", "there is a tired cat."]
    together = StoredGraft.open(HERE / "grafted-v2").parser.parse(texts)
    assert list(map(len, together)) == [3, 0, 7, 1, 3, 6]
    for text, found in zip(texts, together, strict=True):
        (alone,) = StoredGraft.open(HERE / "grafted-v2").parser.parse([text])
        assert found == alone
        for one, other in zip(found, alone, strict=True):
            assert one.odds["POS"] == pytest.approx(other.odds["POS"], abs=1e-5)
            assert max(one.odds["POS"], key=one.odds["POS"].get) == one.pos
