"""`add`: one more domain, with the old ones untouched."""

import numpy as np
import pytest
import torch
from PIL import Image

import imagetrans
from imagetrans import ImagetransError, Translator
from imagetrans.methods.added import LOUDEST
from imagetrans.methods.cdgan import ADDED
from imagetrans.methods.texture import sliced_distance
from imagetrans.settings import with_settings
from imagetrans.training import add


@pytest.fixture(autouse=True)
def small(monkeypatch):
    monkeypatch.setattr(add, "ADDED", with_settings(ADDED, {"size": 16, "critic_width": 4}))
    monkeypatch.setattr(add, "SYNTHETIC_SOURCES", 2)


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
    added = pixels(once, picture, "red")
    assert (pixels(twice, picture, "red") == added).all()
    assert added[..., 0].mean() > added[..., 1].mean() + 100
    mixed = pixels(twice, picture, "red=3,street=1")
    assert np.abs(mixed - (3 * added + pixels(twice, picture, "street")) / 4).max() <= 1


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


def test_the_sliced_distance_sees_the_distribution_and_not_the_places():
    features = torch.randn(2, 1, 6, 6)
    assert sliced_distance(features.flip(0, 3), features) == 0
    assert float(sliced_distance(features + 2, features)) == pytest.approx(4)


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
