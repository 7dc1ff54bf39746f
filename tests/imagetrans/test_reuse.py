"""Building on a run: more steps, snapshots, --init-from, and exports."""

import json
import shutil

import numpy as np
import onnxruntime
import pytest
import torch
from PIL import Image

import imagetrans
from imagetrans import ImagetransError, Translator, runs


def pixels(run, picture):
    translator = Translator(run)
    return np.array(translator(picture, translator.domains[-1]), int)


def test_a_finished_run_takes_more_steps_and_keeps_its_result(
    train_tiny, tiny_run, example, tmp_path
):
    finished = tiny_run("cdgan-texture")
    run = train_tiny("cdgan-texture", shutil.copytree(finished, tmp_path / "run"), steps=7)
    steps = [json.loads(line)["step"] for line in (run / runs.STATS).read_text().splitlines()]
    assert steps == [4, 7]
    assert (pixels(run / "snapshots/0000004", example) == pixels(finished, example)).all()
    assert (pixels(run, example) != pixels(finished, example)).any()
    with pytest.raises(ImagetransError, match="--steps was 7, now 5"):
        train_tiny("cdgan-texture", run, steps=5)


def test_a_snapshot_is_the_model_at_its_step(train_tiny, example, tmp_path):
    whole = train_tiny("cdgan", tmp_path / "whole", steps=6, snapshot_every=2)
    stopped = train_tiny("cdgan", tmp_path / "stopped", steps=6, stop_after=2)
    assert [path.name for path in sorted(whole.glob("snapshots/*"))] == ["0000002", "0000004"]
    assert (pixels(whole / "snapshots/0000002", example) == pixels(stopped, example)).all()


def test_an_export_is_smaller_and_translates_the_same(tiny_run, kind, example, tmp_path):
    small = imagetrans.export(tiny_run(kind), tmp_path / "small")
    assert {path.name for path in small.glob("[!.]*")} == {runs.CONFIG, runs.MODEL}
    assert not any("critic" in name for name in runs.load_tensors(small / runs.MODEL))
    assert str(tiny_run(kind).parents[1]) not in (small / runs.CONFIG).read_text()
    assert (pixels(small, example) == pixels(tiny_run(kind), example)).all()


def test_onnx_gives_the_same_pixels_at_a_size_off_the_stride(tiny_run, example, tmp_path):
    name = "cdgan-texture"
    session = onnxruntime.InferenceSession(imagetrans.export(tiny_run(name), tmp_path / "m.onnx"))
    domains = json.loads(session.get_modelmeta().custom_metadata_map["domains"])
    picture = Image.open(example).resize((53, 43))
    given = np.array(picture, np.float32).transpose(2, 0, 1)[None] / 255
    (made,) = session.run(
        None, {"pictures": given, "weights": np.eye(len(domains), dtype=np.float32)[-1:]}
    )
    expected = Translator(tiny_run(name))(picture, domains[-1], stroke_scale=1)
    assert np.abs(made[0].transpose(1, 2, 0) * 255 - expected).max() < 1


@pytest.mark.parametrize("name", ["cdgan-texture", "cdgan"])
def test_init_from_keeps_known_domains_and_adds_new_ones(
    tiny_run, synthetic, example, tmp_path, name
):
    data = shutil.copytree(synthetic / "seasons/train", tmp_path / "data")
    (data / "summer").rename(data / "spring")
    shutil.rmtree(data / "autumn")
    idle = {"lr": 1e-9, "muon": 1e-9, "steps": 1, "quiet": True}
    run = imagetrans.train("cdgan", data, tmp_path / "run", init_from=tiny_run(name), **idle)
    assert Translator(run).domains == ["spring", "winter"]
    assert np.abs(pixels(run, example) - pixels(tiny_run(name), example)).max() <= 1


def test_init_from_the_shipped_model(synthetic, tmp_path):
    options = {"init_from": "painters", "size": 16, "steps": 1, "quiet": True}
    run = imagetrans.train("cdgan", synthetic / "seasons/test", tmp_path / "run", **options)
    new, old = (runs.load_method(r)[1].outer.stem.conv.weight for r in (run, "painters"))
    torch.testing.assert_close(new, old, atol=2e-3, rtol=0)
    with pytest.raises(ImagetransError, match="another shape"):
        imagetrans.train("cdgan", synthetic / "seasons/test", tmp_path / "b", width=8, **options)
    with pytest.raises(ImagetransError, match="its method is cdgan, not ost"):
        imagetrans.train("ost", synthetic / "seasons/test/winter", tmp_path / "c", **options)


def test_init_from_keeps_the_focus_and_warns_of_lost_domains(synthetic, tmp_path, caplog):
    data = shutil.copytree(synthetic / "seasons/test", tmp_path / "data")
    options = {"init_from": "painters", "size": 16, "steps": 1, "quiet": True}
    assert not runs.read_run(
        imagetrans.train("cdgan", data, tmp_path / "a", **options)
    ).config.focus
    assert "--focus was on photo" in caplog.text
    (data / "summer").rename(data / "photo")
    run = runs.read_run(imagetrans.train("cdgan", data, tmp_path / "b", **options))
    assert run.domains == ["photo", "autumn", "winter"] and run.config.focus
    assert "not have monet, vangogh, cezanne, ukiyoe" in caplog.messages[-1]
    assert "imagetrans add painters" in caplog.messages[-1]
