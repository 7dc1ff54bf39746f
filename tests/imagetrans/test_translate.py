import numpy as np
import pytest
import torch
from PIL import Image

import imagetrans
from imagetrans import ImagetransError, Translator
from imagetrans.data.tensors import from_unit, to_bytes, to_image, to_unit
from imagetrans.inference import tiling
from imagetrans.runs import load_method


def noise(size):
    pixels = np.random.default_rng(0).integers(256, size=(*size[::-1], 3), dtype=np.uint8)
    return Image.fromarray(pixels)


@pytest.fixture
def folder(tmp_path):
    def write(*names):
        for index, name in enumerate(names):
            (tmp_path / "in" / name).parent.mkdir(exist_ok=True, parents=True)
            noise((20 + index, 30)).save(tmp_path / "in" / name)
        return tmp_path / "in"

    return write


@pytest.mark.parametrize("size", [(37, 53), (1, 1), (300, 1)])
def test_the_output_has_the_inputs_size(tiny_run, kind, size):
    translator = Translator(tiny_run(kind))
    assert translator(noise(size), translator.domains[0]).size == size


def test_stems_formats_and_subfolders_are_kept(tiny_run, folder, tmp_path):
    names = {"a b.JPG": "JPEG", "c.tiff": "TIFF", "d.bmp": "BMP", "é/f.webp": "WEBP"}
    imagetrans.translate(tiny_run("ost"), folder(*names), tmp_path / "out")
    assert {name: Image.open(tmp_path / "out" / name).format for name in names} == names


def test_inputs_with_one_stem_get_different_names(tiny_run, folder, tmp_path):
    inputs = folder("A.bmp", "a-2.png", "a.jpg", "a.png")
    written = imagetrans.translate(tiny_run("ost"), inputs, tmp_path / "out", format="png").written
    assert [path.name for path in written] == ["A.png", "a-2.png", "a-3.png", "a-4.png"]
    assert [Image.open(path).width for path in written] == [20, 21, 22, 23]


@pytest.mark.parametrize("command", ["translate", "adapt_each"])
def test_inputs_are_never_overwritten(tiny_run, folder, tmp_path, command):
    inputs = folder("a.png")
    before = (inputs / "a.png").read_bytes()
    (tmp_path / "link").symlink_to(inputs)
    for out in (inputs, tmp_path / "link"):
        with pytest.raises(ImagetransError, match="a.png is an input"):
            getattr(imagetrans, command)(tiny_run("ost"), inputs, out)
    assert (inputs / "a.png").read_bytes() == before


def test_one_domains_output_does_not_overwrite_an_input(tiny_run, folder):
    inputs = folder("a.png", "winter/a.png")
    with pytest.raises(ImagetransError, match="winter/a.png is not what"):
        imagetrans.translate(tiny_run("cdgan"), inputs, inputs)
    assert not (inputs / "autumn").exists()


def test_alone_among_others_and_twice_are_the_same(tiny_run, kind, folder, tmp_path):
    run, inputs = tiny_run(kind), folder("a.png", "b.png", "c.png")
    to = Translator(run).domains[0]
    for out, given in (("all", inputs), ("one", inputs / "b.png"), ("again", inputs / "b.png")):
        imagetrans.translate(run, given, tmp_path / out, to=to)
    assert len({(tmp_path / out / "b.png").read_bytes() for out in ("all", "one", "again")}) == 1


def test_targets_blends_and_strength(tiny_run, example):
    translator = Translator(tiny_run("cdgan-paper"))

    def pixels(*args):
        return np.array(translator(example, *args), int)

    winter, original = pixels("winter"), np.array(Image.open(example))
    assert (pixels("winter=3,summer=0") == winter).all()
    assert (pixels("winter=2, summer=2") == pixels({"summer": 0.5, "winter": 0.5})).all()
    assert (pixels("winter,summer") != winter).any()
    assert (pixels("winter", 0) == original).all()
    assert np.abs(pixels("winter", 0.5) - (winter + original) / 2).max() <= 1
    for to, message in (
        ("spring", "no domain 'spring'; this run has autumn, summer, winter"),
        (None, "choose a target domain from autumn"),
        ("winter=-1,summer=2", "0 or more"),
        ("winter=lots", "write a blend as"),
    ):
        with pytest.raises(ImagetransError, match=message):
            pixels(to)


@pytest.mark.parametrize(
    "name",
    ["cdgan-texture", "ost-texture", "cdgan", "cdgan-paper", "cyclegan", "ost", "ost-paper-digits"],
)
@torch.no_grad()
def test_tiles_show_no_seams_or_colour_steps(tiny_run, name):
    method = load_method(tiny_run(name))[1]
    weights = torch.eye(len(method.domains))[:1]
    # Dark on the left and light on the right: statistics for each tile would differ widely.
    ramp = torch.linspace(0.1, 1, 424)
    pixels = (to_bytes(noise((424, 264))) * ramp).byte()
    tiled = to_bytes(tiling.translate_picture(method, to_image(pixels), weights, tile=96)).int()

    def run(batch):
        return from_unit(method.translate(to_unit(batch), weights.expand(len(batch), -1)))

    with tiling.fixed_statistics(method, run, tiling.patches(to_image(pixels), 32)):
        assert (tiled - run(pixels[None])[0]).abs().max() <= 1
    whole = run(pixels[None])[0].float()
    separate = torch.cat([run(strip[None])[0] for strip in pixels.split(96, 2)], 2)
    assert (tiled - whole).abs().mean() <= 0.5 * (separate - whole).abs().mean()


@torch.no_grad()
def test_the_network_never_gets_more_than_a_tile(tiny_run, monkeypatch):
    method, seen = load_method(tiny_run("ost"))[1], []
    monkeypatch.setattr(method, "translate", lambda x, _: seen.append(x[:, 0].numel()) or x)
    image = noise((3500, 2000))
    assert tiling.translate_picture(method, image, torch.ones(1, 1)).tobytes() == image.tobytes()
    assert max(seen) <= 4 * tiling.TILE**2
