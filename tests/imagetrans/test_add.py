"""`add`: one more domain, with the old ones untouched."""

import numpy as np
import pytest
import torch
from PIL import Image

import imagetrans
from imagetrans import ImagetransError, Translator
from imagetrans.methods import added
from imagetrans.methods.added import LOUDEST
from imagetrans.methods.cdgan import ADDED
from imagetrans.networks.moments import Moments
from imagetrans.settings import with_settings
from imagetrans.training import add


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(add, "ADDED", with_settings(ADDED, {"size": 16}))
    monkeypatch.setattr(add, "SYNTHETIC_SOURCES", 2)
    monkeypatch.setattr(add, "RIVALS", 6)
    monkeypatch.setattr(added, "REAL_CROPS", 32)


def pixels(run, picture, to):
    return np.array(Translator(run)(picture, to), int)


@pytest.mark.parametrize("name", ["cdgan-texture", "ost"])
def test_old_domains_keep_their_pixels_through_two_additions(tiny_run, example, tmp_path, name):
    run, picture = tiny_run(name), Image.open(example).resize((44, 36))
    Image.new("RGB", (40, 40), "red").save(red := tmp_path / "red.png")
    once = imagetrans.add(run, red, tmp_path / "once", name="red", steps=1)
    twice = imagetrans.add(once, example, tmp_path / "twice", name="street", steps=1, photos=red)
    old = Translator(run).domains
    assert Translator(twice).domains == [*old, "red", "street"]
    for to in (*old, ",".join(old)):
        assert (pixels(twice, picture, to) == pixels(run, picture, to)).all()
    reddened = pixels(once, picture, "red")
    assert (pixels(twice, picture, "red") == reddened).all()
    assert reddened[..., 0].mean() > reddened[..., 1].mean() + 150
    mixed = pixels(twice, picture, "red=3,street=1")
    assert np.abs(mixed - (3 * reddened + pixels(twice, picture, "street")) / 4).max() <= 1


def test_the_new_domain_starts_from_the_parent_and_learns(tiny_run, example, tmp_path):
    def stem(run):
        tensors = imagetrans.runs.load_tensors(run / "model.safetensors")
        return [t for name, t in sorted(tensors.items()) if name.endswith("stem.conv.weight")]

    run = tiny_run("cdgan-texture")
    old, new = stem(imagetrans.add(run, example, tmp_path, name="street", steps=3))
    assert old.equal(*stem(run)) and 0 < (new - old).abs().max() < 0.01


def test_one_busy_picture_leaves_skies_calm_and_photos_some_of_their_colours(tiny_run, tmp_path):
    noise = np.random.default_rng(0).integers(0, 255, (40, 40, 3), np.uint8)
    Image.fromarray(noise).save(like := tmp_path / "like.png")
    run = imagetrans.add(tiny_run("cdgan-texture"), like, tmp_path / "run", name="new", steps=1)
    parent, new = imagetrans.runs.load_method(run)[1].parts
    assert float(new.calm.calmest) == pytest.approx(LOUDEST)
    torch.testing.assert_close(new.palettes.deviation[0], parent.palettes.deviation.mean(0))


def test_moments_lead_rows_to_the_real_covariance_and_past_the_real_mean():
    real = torch.randn(2000, 2) @ torch.tensor([[2.0, 1.0], [0.0, 0.5]]) + 3
    made, moments = torch.randn(200, 2, requires_grad=True), Moments(2)
    moments.fit(real, made.detach(), real - torch.tensor([0.2, 0.0]), lead=1.0)
    optimiser = torch.optim.Adam([made], betas=(0.5, 0.99))
    for step in range(1000):
        optimiser.zero_grad()
        moments(made, torch.tensor(step)).backward()
        optimiser.param_groups[0]["lr"] = 0.1 * 0.994**step
        optimiser.step()
    beyond = (made.mean(0) - real.mean(0)).tolist()
    assert beyond == pytest.approx([0.2, 0.0], abs=0.04)
    torch.testing.assert_close(made.T.cov(), real.T.cov(), atol=0.15, rtol=0)


def test_a_new_domain_learns_the_direction_of_its_strokes(monkeypatch, tmp_path):
    monkeypatch.setattr(add, "ADDED", with_settings(ADDED, {"size": 32}))
    grey, steps = Image.new("RGB", (48, 48), "grey"), []
    stripes = np.tile(np.uint8([90, 90, 170, 170]), (48, 12))
    for name, like in (("upright", stripes), ("level", stripes.T)):
        Image.fromarray(like).save(path := tmp_path / f"{name}.png")
        run = imagetrans.add("painters", path, tmp_path / name, name=name, steps=40)
        steps.append([np.abs(np.diff(pixels(run, grey, name), axis=a)).mean() for a in (0, 1)])
    (down, across), (level_down, level_across) = steps
    assert across / down > 1.3 * level_across / level_down


def test_bad_requests_get_one_line(tiny_run, example, tmp_path):
    run = tiny_run("cdgan-texture")
    for given, out, options, message in (
        (run, tmp_path, {"name": "Winter"}, "has autumn, summer, winter already"),
        (run, tmp_path, {"name": "a=b"}, "use a name without"),
        (run, tmp_path, {"steps": 0}, "--steps must be above 0"),
        (run, run, {"overwrite": True}, "is the run to add to"),
        (run, tiny_run("ost"), {"overwrite": True}, "holds a training run"),
        (tiny_run("ost-digits"), tmp_path, {}, "needs a run for scenes"),
    ):
        with pytest.raises(ImagetransError, match=message):
            imagetrans.add(given, example, out, **{"name": "new"} | options)
    assert not list(tmp_path.iterdir())


def test_one_bad_picture_is_named_in_one_line(tiny_run, tmp_path, caplog):
    run = tiny_run("cdgan-texture")
    (bad := tmp_path / "bad.png").write_bytes(b"not a picture")
    with pytest.raises(ImagetransError, match=r"bad\.png"):
        imagetrans.add(run, bad, tmp_path / "out", name="new")
    assert "skipped" not in caplog.text and not (tmp_path / "out").exists()
