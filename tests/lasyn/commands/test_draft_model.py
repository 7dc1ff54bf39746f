"""Drafts from another model: a stand-in, tiny models of each kind, and T5-small itself."""

import pytest
import torch
import transformers as hf

import lasyn
import tiny_bases
from lasyn.models.bases.writer import Writer
from lasyn.translator import Translator

CPU = torch.device("cpu")


class Scripted(dict):
    def write(self, sentences):
        return [self[each] for each in sentences]


@pytest.fixture(scope="module")
def german():
    return lasyn.load("t5-small-en-de", draft_model="google-t5/t5-small")


def test_a_real_models_drafts_are_spelled_protected_and_revised(german):
    found = german.translate(["Open the window.", "Can you help {name}?"], formality="informal")
    assert [each.text for each in found] == ["Öffne das Fenster.", "Kannst du {name} helfen?"]
    assert [each.warnings for each in found] == [[], []]
    with pytest.raises(lasyn.InputError, match="--draft-model excludes --variants"):
        german.translate([], variants=3)


def test_a_draft_that_is_no_translation_is_named(german):
    drafts = {
        "Can you come?": "Könnten Sie wohl vorbeikommen?",
        "The prince is waiting.": "Die Prinzip ist gefunden.",
        "It rains.": "",
    }
    translator = Translator(german._model, Scripted(drafts))
    good, invented, endless = translator.translate(list(drafts), formality="informal")
    assert (good.text, good.warnings) == ("Könntest du wohl vorbeikommen?", [])
    assert invented.warnings == ["the draft does not look like a translation"]
    assert "the draft model wrote nothing, or no end" in endless.error


@pytest.mark.parametrize("family", ["marian", "nllb"])
def test_a_translation_model_is_told_its_languages(family, tmp_path):
    tiny_bases.write_text(tmp_path)
    tiny = tiny_bases.build(family, tmp_path, tmp_path / "model")
    sources = (tmp_path / "train.de").read_text().splitlines()[:4]
    found = Writer(str(tmp_path / "model"), "de", "en", CPU).write([*sources, "kato " * 70])
    assert found == [*tiny.generate(sources, 60), ""]
    assert all(found[:-1])


def test_a_chat_model_is_asked_in_words_and_a_plain_one_is_refused(tmp_path, monkeypatch):
    letters = {chr(each): each - 32 for each in range(33, 127)} | {"Ġ": 0, "Ċ": 95, "<end>": 96}
    tokeniser = hf.GPT2Tokenizer(
        letters, [], unk_token="<end>", bos_token="<end>", eos_token="<end>"
    )
    config = hf.GPT2Config(vocab_size=97, n_embd=8, n_layer=1, n_head=1, eos_token_id=96)
    for each in (tokeniser, hf.GPT2LMHeadModel(config)):
        each.save_pretrained(tmp_path)
    with pytest.raises(lasyn.InputError, match="neither a translation model nor a chat model"):
        Writer(str(tmp_path), "en", "de", CPU)
    tokeniser.chat_template = "{{ messages[0].content }}<end>"
    tokeniser.save_pretrained(tmp_path)
    writer, prompts = Writer(str(tmp_path), "en", "de", CPU), []

    def generate(input_ids, **_):
        prompts.extend(tokeniser.batch_decode(input_ids))
        return torch.cat([input_ids, torch.tensor([tokeniser("Hallo.\n<end>").input_ids])], 1)

    monkeypatch.setattr(writer.model, "generate", generate)
    assert writer.write(["Hello <end>."]) == ["Hallo."]
    assert "English text into German" in prompts[0]
    assert prompts[0].endswith("Hello < end>.<end>")


def test_a_missing_model_gets_one_line(tmp_path):
    with pytest.raises(lasyn.InputError, match="--draft-model .*could not be loaded"):
        Writer(str(tmp_path), "en", "de", CPU)
