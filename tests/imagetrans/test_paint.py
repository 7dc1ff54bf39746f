"""`paint`: its search against plain loops, and what it does to a picture."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import imagetrans
from imagetrans import ImagetransError, Painter
from imagetrans.patches.colours import least_change, toned
from imagetrans.patches.fusion import as_crisp_as, bands, fused
from imagetrans.patches.grid import SIDE, WINDOW, Grid, cut
from imagetrans.patches.recipe import USUAL
from imagetrans.patches.search import Field, Sheet
from imagetrans.patches.transport import nearest, potentials, rebates
from imagetrans.rendering.enlarge import blurred

RANDOM = np.random.default_rng(0)


def hatching(axis, tone=(128, 128, 128)):
    """A painting whose strokes all lie along one axis."""
    lines = np.random.default_rng(axis).normal(0, 30, (64, 1, 1)).repeat(64, 1).swapaxes(0, axis)
    return Image.fromarray((lines + tone).clip(0, 255).astype(np.uint8))


def photo():
    image = Image.new("RGB", (64, 48), (150, 160, 170))
    image.paste((70, 60, 50), (20, 12, 44, 36))
    return image


def painted(tmp_path, painting, **options):
    painting.save(tmp_path / "like.png")
    return np.array(Painter(tmp_path / "like.png")(photo(), **options), float)


def test_the_nearest_keys_are_those_of_a_plain_loop():
    queries, keys = (RANDOM.normal(size=(n, 5)).astype(np.float32) for n in (130, 70))
    extra, own, theirs = (RANDOM.uniform(0, 3, n).astype(np.float32) for n in (70, 130, 70))
    plain = np.array(
        [np.square(keys - q).sum(1) + extra + t * theirs for q, t in zip(queries, own, strict=True)]
    )
    found, cost = nearest(queries, keys, extra, (own, theirs))
    assert found.tolist() == plain.argmin(1).tolist()
    np.testing.assert_allclose(cost, plain.min(1), rtol=1e-5)


def test_rebates_spread_the_queries_over_the_keys():
    queries = np.linspace(-1, 1, 400, dtype=np.float32)[:, None]
    keys = np.linspace(-3, 3, 40, dtype=np.float32)[:, None]
    extra = -rebates(keys, queries, potentials(queries, keys, 0.5))
    plain, fair = (keys[nearest(queries, keys, e)[0], 0] for e in (0 * extra, extra))
    assert plain.std() < 0.6 and fair.std() > 1.2  # the keys' own is 1.8
    assert (np.diff(fair) >= 0).all()


def test_colours_take_the_paintings_covariance_and_tones_keep_their_order():
    own, theirs = (RANDOM.normal(size=(500, 3)) @ RANDOM.normal(0, 300, (3, 3)) for _ in range(2))
    made = own @ least_change(own, theirs)
    np.testing.assert_allclose(np.cov(made.T), np.cov(theirs.T), atol=0.02 * theirs.var())
    ramp = np.linspace(0, 255, 64, dtype=np.float32)[None].repeat(4, 0)
    flat = toned(ramp, np.full(9, 250.0))
    assert np.diff(flat).min() > 2 and 80 < flat.min() < flat.max() < 256


def test_a_lost_edge_returns_and_the_strokes_stay():
    target, strokes = np.zeros((2, 64, 96, 3), np.float32)
    target[:, 70:73, 0] = 80
    strokes[..., 0] = RANDOM.normal(0, 8, (64, 1))
    made = fused(strokes, target, [strokes], USUAL, 1.0)[..., 0]
    assert made[:, 70:73].mean() > 70
    assert np.corrcoef(made[:, 10], strokes[:, 10, 0])[0, 1] > 0.9 and made[:, 10].std() > 7


def test_a_soft_canvas_gets_the_paintings_fine_detail():
    ramp = np.linspace(40, 200, 96)[:, None]  # sets both histograms
    painting, canvas = (ramp + RANDOM.normal(0, 10, (2, 96, 96, 3))).astype(np.float32)
    canvas = (canvas + blurred(canvas, 1.5)) / 2
    pictures = canvas[..., 0], as_crisp_as(canvas, [painting], 1.0), painting[..., 0]
    before, after, wanted = (next(bands(luma, 1.0)).std() for luma in pictures)
    assert before < 0.6 * wanted and after > 0.8 * wanted


def test_a_plain_area_gets_the_paintings_ground_and_not_its_figure(tmp_path):
    painting = hatching(0).point(lambda level: 128 + (level - 128) // 4)
    painting.paste(hatching(1).point(lambda level: 2 * level - 128).crop((0, 0, 64, 16)))
    grey = painted(tmp_path, painting).mean(2)[:, :14]
    assert np.abs(np.diff(grey, axis=0)).mean() > 3 * np.abs(np.diff(grey, axis=1)).mean()


@pytest.mark.parametrize("shift", [0, 2])
def test_blending_is_that_of_a_plain_loop_and_undoes_cutting(shift):
    grid, picture = Grid(13, 18, shift), RANDOM.normal(size=(13, 18, 3)).astype(np.float32)
    patches = RANDOM.normal(size=grid.patches(picture).shape).astype(np.float32)
    plain = np.zeros((13 + 2 * SIDE, 18 + 2 * SIDE, 3))
    for index in np.ndindex(patches.shape[:2]):
        top, left = grid.corners[index] + SIDE
        plain[top : top + SIDE, left : left + SIDE] += WINDOW[..., None] * patches[index]
    np.testing.assert_allclose(grid.blend(patches), plain[SIDE:-SIDE, SIDE:-SIDE], atol=1e-5)
    np.testing.assert_allclose(grid.blend(grid.patches(picture)), picture, atol=1e-5)


def test_a_field_keeps_its_piece_of_the_painting_at_twice_the_size():
    large = RANDOM.normal(size=(96, 96, 3)).astype(np.float32)
    grid = Grid(16, 16)
    field = Field(Sheet([large[::2, ::2]]), grid, grid.corners + [10, 14])
    field = field.carried(Sheet([large]), Grid(32, 32, 2), 2.0)
    made = field.grid.blend(cut(field.sheet.pixels, field.places))
    np.testing.assert_allclose(made, large[20:52, 28:60], atol=1e-5)


@pytest.mark.parametrize("axis", [0, 1])
def test_a_plain_area_gets_the_paintings_strokes_and_the_scene_stays(tmp_path, axis):
    grey = painted(tmp_path, hatching(axis)).mean(2)
    across, along = (np.abs(np.diff(grey[:, :14], axis=a)).mean() for a in (axis, 1 - axis))
    assert across > max(8, 2.5 * along)
    assert grey[16:32, 24:40].mean() < grey[:, :14].mean() - 40


def test_strength_grows_and_is_no_cross_fade(tmp_path):
    light, usual, bold = (
        (painted(tmp_path, hatching(0), strength=s) - np.array(photo())).ravel() for s in (0, 1, 2)
    )
    assert 1 < light.std() < usual.std() < bold.std()
    assert np.corrcoef(usual, bold)[0, 1] < 0.9  # a cross-fade would give 1


def test_a_folder_lends_the_paintings_nearest_in_colour(tmp_path, caplog):
    for number in range(4):
        hatching(0, (250, 20, 20)).save(tmp_path / f"a{number}.png")
        hatching(1).save(tmp_path / f"b{number}.png")
    (tmp_path / "c.png").touch()
    alone = Painter(sorted(tmp_path.glob("b*")))(photo())
    assert Painter(tmp_path)(photo()) == alone
    assert "c.png: empty" in caplog.text


@pytest.mark.parametrize("size", [(1, 1), (40, 3), (33, 47)])
def test_any_size_and_a_plain_painting_work(tmp_path, size):
    Image.new("RGB", (32, 32), "grey").save(tmp_path / "like.png")
    made = Painter(tmp_path / "like.png")(Image.new("RGB", size, "grey"))
    assert made.size == size and made.getcolors() == [(size[0] * size[1], (128, 128, 128))]


def test_bad_requests_get_one_line_and_replace_nothing(tmp_path):
    (tmp_path / "art").mkdir()
    hatching(0).save(like := tmp_path / "art/a.png")
    hatching(0).resize((64, 9)).save(tmp_path / "thin.png")
    photo().save(source := tmp_path / "a.png")
    with pytest.raises(ImagetransError, match="thin.png: too small"):
        imagetrans.paint(source, tmp_path / "thin.png", tmp_path / "out")
    with pytest.raises(ImagetransError, match="art/a.png is an input"):
        imagetrans.paint(source, like, like.parent, overwrite=True)
    (failure,) = imagetrans.paint(source, like, tmp_path / "out", size=4000).failed
    assert "a.png: paint works on up to" in failure
    assert not (tmp_path / "out").exists()


def test_the_command_needs_no_torch(tmp_path):
    hatching(0).save(tmp_path / "like.png")
    photo().save(tmp_path / "a.png")
    code = """import sys
from imagetrans.cli import main
assert main("paint a.png --like like.png --out out".split()) == 0 and "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert (np.array(Image.open(tmp_path / "out/a.png")) == painted(tmp_path, hatching(0))).all()
