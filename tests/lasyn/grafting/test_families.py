"""Each family of base, grafted, beside transformers' own forward pass and `generate`."""

import pytest
import torch

import lasyn
import tiny_bases
from lasyn.models.batches import padded
from lasyn.models.kernels import library
from lasyn.options import SearchOptions
from lasyn.search.drafters import drafter_for


@pytest.fixture(scope="module", params=tiny_bases.FAMILIES)
def pair(request, text, graft, tmp_path_factory):
    folder = tmp_path_factory.mktemp("family")
    tiny = tiny_bases.build(request.param, text, folder / "base")
    return tiny, graft(folder / "base", folder / "grafted").folder


@pytest.mark.parametrize("beam", [1, 4])
def test_unsteered_text_is_the_bases_own(pair, sources, beam):
    tiny, folder = pair
    early = {"early_stopping": True} if tiny.model.config.model_type == "t5" and beam > 1 else {}
    results = lasyn.load(folder).translate(sources, beam=beam, max_len_a=0, max_len_b=40, raw=True)
    assert [each.text for each in results] == tiny.generate(sources, 40, num_beams=beam, **early)
    best = results[0].hypotheses[0]
    assert "".join(best.words) == best.text.replace(" ", "")
    assert len(best.tags) == len(best.words) > 1


def test_a_score_is_transformers_log_probability(pair, sources):
    (model, tokeniser, start, prefix), folder = pair
    target = "there is a tired fox greeting a bird."
    ids = tokeniser(text_target=target, add_special_tokens=False)["input_ids"]
    ids = torch.tensor([[*start, *ids, model.config.eos_token_id]])
    inputs = tokeniser(prefix + sources[0], return_tensors="pt")
    logits = model(**inputs, decoder_input_ids=ids[:, :-1], use_cache=False).logits
    steps = logits.log_softmax(-1).gather(2, ids[:, 1:, None])[0, len(start) - 1 :]
    scores = {
        precision: lasyn.load(folder, precision=precision).score(sources[0], target, lenpen=0).score
        for precision in ("fp32", "bf16", "int8")
    }
    assert scores["fp32"] == pytest.approx(steps.sum().item(), abs=1e-3)
    for precision in ("bf16", "int8"):
        assert scores[precision] == pytest.approx(scores["fp32"], rel=0.03)
        assert scores[precision] != scores["fp32"]


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_torch_alone_finds_what_the_kernels_find(pair, sources, precision, monkeypatch):
    def run():
        model = lasyn.load(pair[1], precision=precision)
        score = model.score(sources[0], "there is a tired fox.", lenpen=0).score
        return score, [each.text for each in model.translate(sources, max_len_a=0, max_len_b=20)]

    score, texts = run()
    monkeypatch.setattr(library, "_library", lambda: None)
    plain_score, plain_texts = run()
    assert score == pytest.approx(plain_score, rel=1e-4 if precision == "fp32" else 0.04)
    assert texts == plain_texts or precision == "int8"


@pytest.mark.skipif(not library.suits(torch.ones(1)), reason="only the kernels leave traces")
@torch.inference_mode()
def test_an_edit_is_read_from_its_trace_as_it_is_from_its_start(pair, sources):
    model = lasyn.load(pair[1])._model
    ids, end = list(map(model.vocabulary.encode_source, sources)), model.specials.eos
    options = SearchOptions(max_len_a=0, max_len_b=20, min_len=4)
    drafts = [each for (each,) in drafter_for(model).search(ids, options, cache={})]
    fox = model.vocabulary.encode("a fox")
    edits = [
        lambda x: x,
        lambda x: [*fox, *x],
        lambda x: [*x[:2], *fox, *x[3:]],
        lambda x: [*x[:-1], *fox, end],
        lambda x: [*x[:3], end],
        lambda x: [end],
    ]
    for order in ([0] * 8, [*range(6), 2, 1]):
        pieces = [edits[at](each.pieces) for at, each in zip(order, drafts, strict=True)]
        plain = model.read(padded(ids, model), pieces, [*range(len(ids))], None)
        for found, expected in zip(model.read_edited(drafts, pieces), plain, strict=True):
            assert found.words == expected.words
            assert found.step_scores == pytest.approx(expected.step_scores, abs=1e-3)
            assert found.log_posteriors == pytest.approx(expected.log_posteriors, abs=1e-3)
