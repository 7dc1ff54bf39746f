"""What published models' files hold and our other tiny ones lack, such as OPUS-MT's settings."""

import json
import shutil
from types import SimpleNamespace

import pytest
import torch
import transformers as hf
from safetensors.torch import load_file, save_file

import lasyn
import tiny_bases
from lasyn.data.corpus import Corpus
from lasyn.grafting.pairs import check_pairs
from lasyn.models.bases import hub
from lasyn.models.bases.language_tokens import choose_languages
from lasyn.models.bases.registry import describe, load_base
from lasyn.models.latent.network import teacher_forced


def options(base="base", target="en", **settings):
    rest = dict.fromkeys(("train", "tagger", "out"), "")
    return lasyn.GraftOptions(
        base=str(base), source_lang="de", target_lang=target, **rest, **settings
    )


def opened(folder):
    return load_base(describe(options(folder)), folder, "fp32", torch.device("cpu"))


@pytest.mark.parametrize(
    ("family", "pieces", "target", "prefix"),
    [
        ("marian", "_____ __init__ de_DE", "en", ""),
        ("marian", ">>arb<< >>ara_Latn<< >>ara<< >>lav<<", "ar", ">>ara<< "),
        ("marian", ">>ara<< >>lav<<", "lv", ">>lav<< "),
        ("t5", "<2de> <2en> <2en_xx_simple>", "en", "<2en> "),
    ],
)
def test_the_target_languages_piece_is_found(family, pieces, target, prefix, caplog):
    tokeniser = SimpleNamespace(get_vocab=lambda: dict.fromkeys(pieces.split()), pad_token_id=0)
    config = SimpleNamespace(model_type=family)
    assert choose_languages(tokeniser, config, {}, options(target=target))[0] == prefix
    assert not caplog.text


def test_a_t5_without_a_prefix_gets_a_warning(caplog):
    given = SimpleNamespace(get_vocab=dict, pad_token_id=0), SimpleNamespace(model_type="t5"), {}
    choose_languages(*given, options(task_prefix=""))
    assert not caplog.text
    choose_languages(*given, options())
    assert "--task-prefix" in caplog.text


@pytest.fixture(scope="module")
def marian(text, tmp_path_factory):
    folder = tmp_path_factory.mktemp("marian")
    return tiny_bases.build("marian", text, folder, steps=1), folder


@torch.no_grad()
def log_probs(base, source):
    source, target = torch.tensor([base.vocabulary.encode_source(source)]), torch.tensor([[5]])
    return base.model.logits(teacher_forced(base.model, source, target))[0, 0].log_softmax(-1)


def test_renormalised_logits_are_those_of_generate(marian, sources, tmp_path):
    (model, tokeniser, _, prefix), folder = marian[0], shutil.copytree(marian[1], tmp_path / "m")
    path = folder / "generation_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"renormalize_logits": True}))
    settings = {"output_scores": True, "return_dict_in_generate": True, "max_new_tokens": 2}
    inputs = tokeniser(prefix + sources[0], return_tensors="pt")
    wanted = model.generate(**inputs, **settings, renormalize_logits=True).scores[0][0, :-1]
    torch.testing.assert_close(log_probs(opened(folder), sources[0])[:-1], wanted)
    assert not torch.allclose(log_probs(opened(marian[1]), sources[0])[:-1], wanted)


def test_a_stale_output_layer_gives_way_to_the_tied_embeddings(marian, sources, tmp_path, caplog):
    path = shutil.copytree(marian[1], tmp_path / "m") / "model.safetensors"
    weights = load_file(path)
    stale = {"lm_head.weight": torch.randn_like(weights["model.shared.weight"])}
    save_file(weights | stale, path, {"format": "pt"})
    found = log_probs(opened(path.parent), sources[0])
    assert "lm_head differs" in caplog.text
    torch.testing.assert_close(found, log_probs(opened(marian[1]), sources[0]))


def test_marian_with_a_vocabulary_for_each_side(marian, sources, tmp_path):
    spm, vocab = str(marian[1] / "source.spm"), marian[1] / "vocab.json"
    pieces = list(json.loads(vocab.read_text()))
    other = [*pieces[:2], *reversed(pieces[2:-1]), pieces[-1]]
    (tmp_path / "other.json").write_text(json.dumps({p: at for at, p in enumerate(other)}))
    sides = str(vocab), str(tmp_path / "other.json")
    tokeniser = hf.MarianTokenizer(spm, spm, *sides, separate_vocabs=True)
    config = marian[0].model.config.to_dict() | {"share_encoder_decoder_embeddings": False}
    model = hf.MarianMTModel(hf.MarianConfig(**config)).eval()
    for each in (model, tokeniser):
        each.save_pretrained(tmp_path / "m")
    base, target = opened(tmp_path / "m"), "a cat follows a bird."
    ids = base.vocabulary.encode(target)
    assert (
        ids
        == tokeniser(text_target=target)["input_ids"][:-1]
        != tokeniser(target)["input_ids"][:-1]
    )
    assert base.vocabulary.decode(ids) == target
    source = torch.tensor([base.vocabulary.encode_source(sources[0])])
    logits = model(source, decoder_input_ids=torch.tensor([[len(pieces) - 1]])).logits
    torch.testing.assert_close(log_probs(base, sources[0]), logits[0, 0].log_softmax(-1))


def test_offline_a_cache_without_refs_is_used(tmp_path, monkeypatch):
    commit = "a" * 40
    snapshot = tmp_path / "models--some--model/snapshots" / commit
    snapshot.mkdir(parents=True)
    for name in ("config.json", "model.safetensors"):
        (snapshot / name).write_text("{}")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert hub.latest("some/model") == (commit, ["config.json", "model.safetensors"])
    assert hub.download("some/model", commit, ["config.json"]) == snapshot
    with pytest.raises(lasyn.InputError, match="other/model: could not be fetched"):
        hub.latest("other/model")


@pytest.mark.parametrize("shifted_from", [None, 0, 120])
def test_shifted_pairs_get_a_warning(base, text, tmp_path, caplog, shifted_from):
    shutil.copy(text / "train.de", tmp_path)
    lines = (text / "train.en").read_text().splitlines(keepends=True)
    if shifted_from is not None:
        lines.append(lines.pop(shifted_from))
    (tmp_path / "train.en").write_text("".join(lines))
    check_pairs(Corpus(tmp_path / "train", ["de", "en"]), opened(base))
    assert ("shifted against each other" in caplog.text) == (shifted_from is not None)
