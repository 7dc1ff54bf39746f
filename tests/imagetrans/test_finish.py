"""What `translate` and `paint` share: kept colours, masks and sharp enlargement."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import imagetrans
from imagetrans import ImagetransError, Painter, Translator
from imagetrans.rendering import enlarge

FIXTURES = Path(__file__).parent
OLD = FIXTURES / "runs-v2/cdgan-texture-export"


def noise(size, low=90, high=160):
    shape = (*size[::-1], 3)
    return Image.fromarray(np.random.default_rng(0).integers(low, high, shape, dtype=np.uint8))


@pytest.fixture(params=["translate", "paint"])
def render(request, tmp_path):
    if request.param == "translate":
        return lambda image, **options: Translator(OLD)(image, "winter", **options)
    noise((40, 40), 0, 255).save(tmp_path / "like.png")
    return Painter(tmp_path / "like.png")


def test_kept_colours_change_only_light_and_dark(render):
    source = noise((48, 32))
    free, kept = (np.array(render(source, keep_colours=k), int) - source for k in (False, True))
    assert np.ptp(kept, axis=2).mean() < 0.5 < 5 < np.ptp(free, axis=2).mean()
    assert kept.std() > 3


@pytest.mark.parametrize("mode", ["L", "RGBA"])
def test_a_mask_paints_its_white_or_opaque_part_alone(render, mode):
    source, mask = noise((48, 32)), Image.new(mode, (24, 16))
    mask.paste("white" if mode == "L" else "black", (12, 0, 24, 16))
    made = np.array(render(source, mask=mask))
    assert (made[:, :22] == np.array(source)[:, :22]).all()
    assert (made[:, 26:] == np.array(render(source))[:, 26:]).all()
    with pytest.raises(ImagetransError, match="--mask is 24x16, which is not the shape of 32x48"):
        render(noise((32, 48)), mask=mask)


def test_an_enlarged_edge_is_steeper_and_stays_in_place():
    small = Image.new("RGB", (20, 20), (60, 60, 60))
    small.paste((200, 200, 200), (10, 0, 20, 20))
    sharp, plain = (
        np.array(image, float)[..., 0].mean(0)
        for image in (enlarge.enlarged(small, (160, 160)), small.resize((160, 160)))
    )
    assert np.diff(sharp).max() > 1.5 * np.diff(plain).max()
    assert sharp[79] < 130 < sharp[80]


def test_enlarging_in_tiles_equals_one_pass(monkeypatch):
    whole = np.array(enlarge.enlarged(noise((30, 20)), (130, 90), bristles=False), int)
    enlarge.streaks(4)  # cached at the true tile's size
    monkeypatch.setattr(enlarge, "TILE", 32)
    assert (whole == enlarge.enlarged(noise((30, 20)), (130, 90), bristles=False)).all()


def test_only_new_runs_enlarge_sharply_unless_asked(tiny_run):
    source = noise((120, 120))
    for run, sharp in ((OLD, False), (tiny_run("cdgan-texture"), True)):
        default, same, other = (
            Translator(run)(source, "winter", size=32, sharp=s) for s in (None, sharp, not sharp)
        )
        assert default == same != other
    small = Translator(OLD)(source.resize((32, 32)), "winter")
    assert Translator(OLD)(source, "winter", size=32) == small.resize(source.size)


@pytest.mark.parametrize("below", ["", "inner"])
def test_an_out_that_is_a_file_gets_one_line(synthetic, example, tmp_path, below):
    (tmp_path / "notes").write_text("mine")
    out = tmp_path / "notes" / below
    for call in (
        lambda: imagetrans.translate(OLD, example, out, to="winter"),
        lambda: imagetrans.translate(OLD, example, out, overwrite=True),
        lambda: imagetrans.paint(example, example, out),
        lambda: imagetrans.add(OLD, example, out, name="new"),
        lambda: imagetrans.export(OLD, out),
        lambda: imagetrans.train("cdgan", synthetic / "seasons/test", out),
        lambda: imagetrans.adapt(FIXTURES / "runs-v1/ost", example, out),
        lambda: imagetrans.adapt_each(FIXTURES / "runs-v1/ost", example, out),
        lambda: imagetrans.demo(out),
    ):
        with pytest.raises(ImagetransError, match="notes is a file, not a folder"):
            call()
    assert (tmp_path / "notes").read_text() == "mine"
