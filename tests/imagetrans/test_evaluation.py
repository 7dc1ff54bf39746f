from itertools import product

import numpy as np
import pytest
import torch
from PIL import Image

import imagetrans
from imagetrans import ImagetransError
from imagetrans.data.datasets import domain_folders
from imagetrans.evaluation import evaluator as evaluation
from imagetrans.evaluation import grey, tricks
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


def test_digits_get_their_trick_and_the_judges_confusion(tiny_run, synthetic):
    report = imagetrans.evaluate(
        tiny_run("ost-digits"), synthetic / "digits", features=None, judge_steps=10
    )
    assert "| grey, polarity and contrast |" in str(report)
    assert [sum(report.confusion[digit].values()) for digit in "0123456789"] == [1] * 10


def test_the_digit_trick_turns_dark_on_light_into_the_targets_polarity():
    shape = torch.zeros(1, 3, 16, 16)
    shape[..., 4:12, 7:9] = 1
    trick = tricks.stretched({"target": 2 * shape - 1})
    torch.testing.assert_close(
        trick(0.5 - 0.4 * shape, "", "target"), 2 * shape - 1, atol=0.01, rtol=0
    )


def test_the_grey_judge_is_passed_by_texture_and_not_by_a_tint(tiny_run, tmp_path, monkeypatch):
    def edges(pictures):
        return torch.stack([pictures.diff(dim=d).abs().mean((1, 2, 3)).log1p() for d in (2, 3)], 1)

    rng = np.random.default_rng(0)
    for split, index in product(("train", "test"), range(8)):
        for name, shape in (("summer", (40, 1, 1)), ("winter", (1, 40, 1)), ("autumn", (1, 1, 1))):
            (folder := tmp_path / split / name).mkdir(parents=True, exist_ok=True)
            pixels = (
                np.zeros((40, 40, 3)) + rng.integers(120, size=shape) + rng.integers(120, size=3)
            )
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{index}.png")
    monkeypatch.setattr(grey, "load_grey_features", lambda name: edges)
    monkeypatch.setattr("imagetrans.evaluation.report.SMALL_PICTURE", 8)
    report = imagetrans.evaluate(tiny_run("ost"), tmp_path, source="summer", judge_steps=10)
    assert report.grey_judge_accuracy.value == 1
    assert (report.trick["system"], report.trick["grey judge"].value) == ("tint", 0)
    train, test = (domain_folders(tmp_path / split) for split in ("train", "test"))
    turned = grey.GreyEvaluator(train, test, edges, 40).score(
        lambda x, *_: x.mT, [("summer", "winter")]
    )
    assert turned["grey judge"].value == 1
