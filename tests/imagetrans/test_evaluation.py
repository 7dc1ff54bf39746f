import pytest
import torch

import imagetrans
from imagetrans import ImagetransError, evaluation
from transmetrics.images import Extractor


@pytest.fixture(autouse=True)
def untrained_network(monkeypatch):
    monkeypatch.setattr(evaluation, "load_extractor", lambda name: Extractor(name, False))


def test_domains_are_judged_beside_the_unchanged_input(tiny_run, synthetic, tmp_path):
    data = synthetic / "seasons"
    report = imagetrans.evaluate(tiny_run("cdgan"), data, judge_steps=40, paired=True, out=tmp_path)
    before, after = report.rows
    assert report.judge_accuracy.value == 1
    assert (before["system"], before["judge"].value) == ("unchanged input", 0)
    assert before["content"].value == 0 < after["content"].value
    assert list(after) == ["system", "judge", "content", "style", "error", "KID x 1000"]
    assert "| unchanged input | 0.0% [0.0%, 0.0%] |" in str(report)
    assert "From winter" in (tmp_path / "evaluation.html").read_text()


def test_a_perfect_translator_scores_as_real_pictures_do(synthetic):
    folders = [
        {d: synthetic / "digits" / s / d for d in ("street", "gold")} for s in ("train", "test")
    ]
    evaluator = evaluation.Evaluator(*folders, [("street", "gold")], 16, None, judge_steps=80)
    truth = evaluator.test["gold"].values
    assert evaluator.by_class
    row = evaluator.score(lambda *_: truth, paired=True)
    assert row["judge"].value == evaluator.judge_accuracy.value >= 0.9 - 1e-6  # in 32 bits
    assert row["error"].value == 0
    assert evaluator.score(lambda *_: torch.roll(truth, 1, 0))["judge"].value <= 0.1


def test_ost_needs_to_be_told_its_source_among_several(tiny_run, synthetic):
    options = {"features": None, "judge_steps": 10}
    with pytest.raises(ImagetransError, match="choose --source from autumn, summer"):
        imagetrans.evaluate(tiny_run("ost"), synthetic / "seasons", **options)
    report = imagetrans.evaluate(
        tiny_run("ost"), synthetic / "seasons/test", source="summer", **options
    )
    assert [row["system"] for row in report.rows] == ["unchanged input", "ost"]
