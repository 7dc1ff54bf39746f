"""Each family of base, grafted, beside transformers' own forward pass and `generate`."""

import pytest
import torch

import lasyn
import tiny_bases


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
