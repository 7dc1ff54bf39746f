import pytest
import torch
from torchmetrics.image.kid import poly_mmd
from transformers import Dinov2Config, Dinov2Model

from transmetrics.images import Extractor, content_distance, kid, style_distance
from transmetrics.judge import GreyFeatures, LinearJudge, source_is_nearest, train_judge


def test_kid_equals_torchmetrics():
    torch.manual_seed(0)
    a, b, c = torch.randn(3, 30, 8, dtype=torch.float64)
    expected = (poly_mmd(a + 1, b) + poly_mmd(c, b)) / 2
    assert kid([(a + 1, b), (c, b)]).value == pytest.approx(float(expected))


def test_kid_intervals_cover_the_truth():
    torch.manual_seed(0)
    # For N(m, I) against N(0, I), a large sample stands in for the truth.
    truth = float(poly_mmd(torch.randn(2000, 8) + 0.7, torch.randn(2000, 8)))
    estimates = [kid([(torch.randn(60, 8) + 0.7, torch.randn(90, 8))]) for _ in range(60)]
    assert sum(e.low <= truth <= e.high for e in estimates) >= 48
    assert sum(e.low > 0 for e in estimates) >= 55


def test_content_sees_layout_and_style_sees_look():
    torch.manual_seed(0)
    extract = Extractor(pretrained=False)
    picture = torch.rand(1, 3, 32, 32) * 2 - 1
    same, moved, flat = (extract(p) for p in (picture, picture.roll(8, 3), picture * 0.05 + 0.5))
    assert content_distance(same, same) == 0 < content_distance(moved, same)
    assert style_distance(moved, same) < style_distance(flat, same) / 10


def test_the_judge_learns_a_rare_class_and_is_seeded():
    torch.manual_seed(0)
    labels = (torch.arange(60) < 4).long()
    pictures = torch.randn(2, 60, 3, 8, 8) * 0.2 + labels.view(-1, 1, 1, 1)
    first, second = (train_judge(pictures[0], labels, steps=30) for _ in range(2))
    assert torch.equal(first.predict(pictures[1]), labels)
    torch.testing.assert_close(first.state_dict(), second.state_dict(), atol=0, rtol=0)


def test_the_linear_judge_minimises_the_penalised_log_loss():
    torch.manual_seed(0)
    labels = torch.arange(90) % 3
    features = 50 * (torch.randn(90, 6) + 2 * torch.eye(6)[labels])
    judge = LinearJudge(features, labels)
    inputs = (features - features.mean(0)) / features.std(0, correction=0)
    errors = (inputs @ judge.weight + judge.bias).softmax(1) - torch.eye(3)[labels]
    assert (inputs.T @ errors + judge.weight).abs().max() < 0.05  # the gradient, written out
    assert (judge.predict(features) == labels).float().mean() > 0.8


def test_grey_features_see_no_colour(tmp_path):
    torch.manual_seed(0)
    config = Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, patch_size=56)
    Dinov2Model(config).save_pretrained(tmp_path)
    extract, picture = GreyFeatures(str(tmp_path)), torch.rand(1, 3, 32, 32) - 0.5
    same_luma = picture + torch.tensor([0.587, -0.299, 0])[:, None, None]
    torch.testing.assert_close(extract(same_luma), extract(picture), atol=1e-4, rtol=0)
    assert (extract(picture + 0.3) - extract(picture)).abs().max() > 1e-2


def test_the_source_is_kept_when_it_is_the_nearest_by_cosine():
    outputs, candidates = torch.tensor([[1.0, 0.2], [1.0, 0.2]]), torch.tensor([[1.0, 0], [0, 50]])
    assert source_is_nearest(outputs, candidates, torch.tensor([0, 1])).tolist() == [True, False]
