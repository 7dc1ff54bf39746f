"""The texture presets: their frozen network, defaults, strokes, and the shipped model."""

import numpy as np
import pytest
import torch
from PIL import Image

import imagetrans
from imagetrans import ImagetransError, Translator, runs
from imagetrans.cli import main
from imagetrans.data.augment import greatest
from imagetrans.data.tensors import to_unit
from imagetrans.inference.translator import Options, working_size
from imagetrans.networks import frozen
from imagetrans.networks.calm import Calm, block_deviations
from imagetrans.networks.palette import DomainPalettes
from imagetrans.training import configure


@pytest.fixture
def large(synthetic, tmp_path):
    for path in (synthetic / "seasons/test").glob("*/00[01].png"):
        (folder := tmp_path / "large" / path.parent.name).mkdir(parents=True, exist_ok=True)
        Image.open(path).resize((120, 104)).save(folder / path.name)
    return tmp_path / "large"


def default_run(method, data, out):
    tiny = {"steps": 1, "width": 4, "critic_width": 4, "quiet": True}
    return runs.read_run(imagetrans.train(method, data, out, **tiny)).config


@torch.no_grad()
def test_the_frozen_stages_equal_timms():
    resnet, pictures = frozen.fetch_resnet().eval(), torch.rand(2, 3, 44, 28) * 2 - 1
    mean, std = (torch.tensor(resnet.pretrained_cfg[k])[:, None, None] for k in ("mean", "std"))
    plain = resnet.forward_intermediates(((pictures + 1) / 2 - mean) / std, intermediates_only=True)
    torch.testing.assert_close(frozen.load_resnet()(pictures), plain[:4], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["cdgan-texture", "ost-texture"])
def test_a_run_neither_stores_the_frozen_network_nor_needs_it(tiny_run, example, name, monkeypatch):
    stored = runs.load_tensors(tiny_run(name) / runs.STATE)
    frozen_size = sum(weight.numel() for weight in frozen.load_resnet().parameters())
    assert sum(tensor.numel() for tensor in stored.values()) < frozen_size / 10
    monkeypatch.delattr(frozen, "load_resnet")
    assert Translator(tiny_run(name))(example, "winter").size == (32, 32)


@pytest.mark.parametrize(("method", "folder"), [("cdgan", ""), ("ost", "winter")])
def test_the_default_is_texture_at_the_pictures_own_resolution(large, tmp_path, method, folder):
    config = default_run(method, large / folder, tmp_path / "run")
    assert (config.network, config.size, config.resolution) == ("texture", 96, 104)


def test_small_pictures_get_the_cpu_preset(synthetic, tmp_path):
    assert not default_run("cdgan", synthetic / "seasons/test", tmp_path).textured


def test_offline_the_default_warns_and_uses_cpu_and_resumes_so(
    large, tmp_path, monkeypatch, caplog
):
    def offline():
        raise ImagetransError("cannot fetch resnet18")

    with monkeypatch.context() as patch:
        patch.setattr(configure, "load_resnet", offline)
        assert not default_run("cdgan", large, tmp_path / "run").textured
    assert "cannot fetch resnet18; using --preset cpu" in caplog.text
    assert not default_run("cdgan", large, tmp_path / "run").textured


@pytest.mark.parametrize(
    ("name", "setting"),
    [("ost", "warp"), ("ost-digits", "kl"), ("cdgan-texture", "cycle"), ("cdgan", "content")],
)
def test_a_setting_without_effect_gets_a_warning(train_tiny, tmp_path, caplog, name, setting):
    train_tiny(name, tmp_path, steps=1, **{setting: 0.5})
    assert any(m.startswith("ignored") and f"--{setting}" in m for m in caplog.messages)


def test_foreign_colours_move_further_than_the_share():
    target = (torch.randn(50, 3, 1, 1) * 10 + torch.randn(50, 3, 8, 8) * 20 + 128).byte()
    palettes = DomainPalettes(0.5, 1)
    palettes.fit([target])
    near, far = (
        palettes(to_unit(target[:1]) * 0 + level, torch.ones(1, 1)) for level in (0.05, 0.9)
    )
    assert float(near.mean()) == pytest.approx(float(0.05 + to_unit(target).mean()) / 2, abs=1e-3)
    assert far.mean() < 0.2  # halfway would be 0.45


@pytest.mark.parametrize("shapes", [0.0, 3.0])
def test_strokes_are_bounded_where_the_source_is_plain_and_free_where_it_is_busy(shapes):
    calm, source = Calm(1.0, 1, shapes, bool(shapes)), torch.zeros(1, 3, 64, 128)
    calm.fit([(128 + 6 * torch.randn(5, 1, 64, 64)).byte().expand(-1, 3, -1, -1)])
    source[..., 96:] = 0.5 * torch.randn(64, 32)
    painted = source + 0.2 * torch.randn(64, 128) + 0.1
    made = calm(painted, source, torch.ones(1, 1))[0]
    plain = 127.5 * block_deviations(made[..., :96])
    assert 4.5 < plain.min() <= plain.max() < 7.5  # unbounded, it is 25
    assert float(made[..., :96].mean()) == pytest.approx(0.1, abs=0.01)
    torch.testing.assert_close(made[..., 108:], painted[..., 108:])


def test_soft_shapes_widen_the_bound_and_an_even_wash_leaves_no_halo():
    def change(source, added, *settings):
        return Calm(1.0, 1, *settings)(source + added, source, torch.ones(1, 1))[0] - source

    clouds = 0.2 * (torch.arange(96) / 12).sin().expand(1, 3, 96, 96)
    tight, wide = (change(clouds, 0.1 * torch.randn(96, 96), s, True).std() for s in (0.0, 3.0))
    assert tight < 0.02 < 0.04 < wide
    scene, darker = torch.zeros(2, 1, 3, 64, 128)
    scene[..., 96:], darker[..., 96:] = 0.3 * torch.randn(64, 32), -0.5
    halo, even = (change(scene, darker, 0.0, e)[..., :84].abs().max() for e in (False, True))
    assert even < 0.02 < 0.05 < halo


def test_ost_trains_on_one_picture(train_tiny, example, tmp_path):
    assert Translator(train_tiny("ost-texture", tmp_path, example, steps=1)).domains == ["003"]


def test_training_works_where_the_system_has_no_sysconf(train_tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("imagetrans.devices.os", object())
    assert (train_tiny("ost", tmp_path, steps=1) / runs.MODEL).exists()


def test_strokes_grow_with_a_large_picture_unless_scaled():
    method, photo = runs.load_method("painters")[1], Image.new("RGB", (4000, 3000))
    assert working_size(method, Image.new("RGB", (400, 300)), Options()) == (400, 300)
    assert working_size(method, photo, Options()) == (683, 512)
    assert working_size(method, photo, Options(stroke_scale=4)) == (1000, 750)
    assert working_size(method, photo, Options(stroke_scale=1)) == (4000, 3000)


def test_the_shipped_model_is_small_and_paints_more_than_a_tint(example, tmp_path, monkeypatch):
    folder = runs.locate("painters")
    assert sum(path.stat().st_size for path in folder.iterdir()) < 5e6
    assert "non-commercial" in (folder / "README.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (128, 128), (110, 140, 170)).save("photo.png")
    assert main(["translate", "painters", "photo.png", "--out", "out"]) == 0
    strokes = {
        path.parent.name: np.array(Image.open(path).convert("L")).std()
        for path in tmp_path.glob("out/*/photo.png")
    }
    assert set(strokes) == {"monet", "vangogh", "cezanne", "ukiyoe", "photo"}
    # Any tint leaves a plain picture plain.
    assert strokes["vangogh"] > max(4, 2 * strokes["photo"])


def test_the_local_maximum_is_that_of_pooling():
    x = torch.randn(2, 3, 9, 4)
    assert greatest(x, 5).equal(torch.nn.functional.max_pool2d(x, 5, 1, 2))
