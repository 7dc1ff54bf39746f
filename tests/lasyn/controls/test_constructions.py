"""The language files' constructions, on given translations."""

from functools import cache
from pathlib import Path

import pytest
import torch

import lasyn
from lasyn.controls.constructions import built_alike, constructions
from lasyn.controls.reader import Reader, Sentence
from lasyn.languages.analysis import features

MODELS = {"de": "t5-small-en-de", "fr": "t5-small-en-fr", "en": "multi30k-de-en"}
# A language, a source, a draft, and texts that must be made of it or, after a !, must not.
CASES = Path(__file__).with_name("constructions.tsv")
load = cache(lambda language: lasyn.load(MODELS[language]))


@pytest.mark.parametrize("language", MODELS)
@torch.inference_mode()
def test_constructions_say_the_same_in_another_way(language):
    lines = (line.split("\t") for line in CASES.read_text("utf-8").splitlines())
    rows = [row for code, *row in lines if code == language]
    model, rules = load(language)._model, load(language)._pipeline.varier.screen.rules
    sentences = [Sentence(x, model.vocabulary.encode_source(x), y) for x, y, *_ in rows]
    made = constructions(sentences, rules, Reader(model))
    wrong = [
        (each, list(own))
        for (_, _, *wanted), own in zip(rows, made, strict=True)
        for each in wanted
        if (each.removeprefix("!") in own) == each.startswith("!")
    ]
    assert rows and not wrong


@pytest.mark.parametrize(
    ("other", "alike"),
    [
        ("Wir lieben heute das Haus.", True),
        ("Heute mögen wir unser Haus.", False),
        ("Wir haben heute unser Haus gemocht.", False),
        ("Wir hängen heute an unserem Haus.", False),
    ],
)
def test_other_words_alone_are_no_other_build(other, alike):
    drafts = [Sentence("", [], each) for each in ("Wir mögen heute unser Haus.", other)]
    assert built_alike(*Reader(load("de")._model).tagged(drafts, parsed=True)) == alike


def test_a_draft_shows_its_flaws():
    screen, reader = load("de")._pipeline.varier.screen, Reader(load("de")._model)
    sound = screen.flaws(Sentence("", [], "Warum hat er sich eine Spinne gekauft?"), reader)
    for draft, flaw in {
        "Warum hat er sich eine große Spinnen gekauft?": "eine große spinnen",
        "Warum hat er sich eine Spinne gekaufelt?": "gekaufelt",
        "Warum hat sich er eine Spinne gekauft?": "build=pronouns",
        "Warum kauft er sich eine Spinne?": "build=past",
    }.items():
        assert flaw in screen.flaws(Sentence("", [], draft), reader) - sound


def test_english_verbs_that_the_conjugator_takes_for_regular():
    forms, past = (
        load("en")._pipeline.editor.forms.morphology.forms,
        features("Mood=Ind Tense=Past"),
    )
    right = {"build": "built", "leave": "left", "fly": "flew", "pay": "paid", "flow": "flowed"}
    assert {lemma: forms(lemma, past)[0].word for lemma in right} == right
