"""The stored format. Each version wrote its own fixtures: never regenerate them."""

import json
import pickle
import shutil
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image

import imagetrans
from imagetrans import ImagetransError, Translator
from imagetrans.methods import spec_of
from imagetrans.methods.cdgan import CALM
from imagetrans.runs import read_run

FIXTURES = Path(__file__).parent / "runs-v1"
NAMES = ["cdgan", "cdgan-paper", "cyclegan", "ost", "ost-adapted", "redraw-adapted"]


@pytest.mark.parametrize("name", NAMES)
def test_stored_runs_give_their_stored_output(name):
    translator = Translator(FIXTURES / name, device="cpu")
    output = translator(FIXTURES / "input.png", translator.domains[-1])
    expected = Image.open(FIXTURES / name / "expected.png")
    assert np.abs(np.array(output, int) - np.array(expected)).mean() < 0.5


@pytest.mark.parametrize("name", ["cdgan-texture-export", "ost-texture-adapted"])
def test_version_2_gives_its_stored_output(name):
    folder = FIXTURES.with_name("runs-v2") / name
    output = Translator(folder, device="cpu")(FIXTURES / "input.png", "winter")
    assert (
        np.abs(np.array(output, int) - np.array(Image.open(folder / "expected.png"))).mean() < 0.5
    )


@pytest.mark.parametrize("version", [3, 4])
@pytest.mark.parametrize("domain", ["winter", "added"])
def test_versions_3_and_4_give_their_stored_output(version, domain):
    folder = FIXTURES.with_name(f"runs-v{version}") / "cdgan-added"
    picture = Image.open(FIXTURES / "input.png").resize((42, 36))
    output = Translator(folder, device="cpu")(picture, domain, size=16)
    assert np.abs(np.array(output, int) - Image.open(folder / f"{domain}.png")).mean() < 0.5


@pytest.mark.parametrize("version", [2, 3])
def test_a_texture_run_resumes_under_the_command_that_began_it(train_tiny, tmp_path, version):
    former = asdict(spec_of("cdgan").former_presets[version - 2]["texture"])
    changed = {k: v for k, v in former.items() if v != getattr(CALM, k)}
    train_tiny("cdgan-texture", tmp_path, **changed | {"simplify": 1.0, "focus": 0.5}, stop_after=2)
    config = read_run(train_tiny("cdgan-texture", tmp_path)).config
    assert config.calm == former["calm"] and not config.soft_shapes


def test_a_version_1_run_resumes_under_the_command_that_began_it(train_tiny, tmp_path):
    """The release's paper preset had no --label-shift."""
    train_tiny("cdgan-paper", tmp_path, label_shift=False, stop_after=2)
    stored = json.loads((tmp_path / "config.json").read_text())
    old = json.loads((FIXTURES / "cdgan-paper/config.json").read_text())
    stored["config"] = {name: stored["config"][name] for name in old["config"]}
    (tmp_path / "config.json").write_text(json.dumps({k: stored[k] for k in old} | {"version": 1}))
    assert not read_run(train_tiny("cdgan-paper", tmp_path)).config.label_shift


def test_a_stored_run_resumes_and_adapts(tmp_path):
    run = shutil.copytree(FIXTURES / "ost", tmp_path / "run")
    settings = json.loads((run / "config.json").read_text())["config"]
    imagetrans.adapt(run, FIXTURES / "input.png", tmp_path / "adapted", steps=1)
    imagetrans.train("ost", FIXTURES / "target", run, **settings)
    steps = [json.loads(line)["step"] for line in (run / "stats.jsonl").read_text().splitlines()]
    assert steps == [2, 4]


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_bad_checkpoints_get_one_line_and_run_no_code(tiny_run, tmp_path):
    run = shutil.copytree(tiny_run("ost"), tmp_path / "run")
    model, config = (run / "model.safetensors").read_bytes(), (run / "config.json").read_bytes()
    tensors = {"x": torch.zeros(1)}
    newer = {"format": "imagetrans-run", "version": "5"}
    for name, content, message in (
        ("model.safetensors", model[:-9], "cut short"),
        ("model.safetensors", model[:50], "cut short"),
        ("model.safetensors", b"", "cut short"),
        ("model.safetensors", pickle.dumps(Payload(tmp_path / "ran")), "not written by imagetrans"),
        ("model.safetensors", safetensors.torch.save(tensors), "not written by imagetrans"),
        ("model.safetensors", safetensors.torch.save(tensors, newer), "version 5 is newer"),
        ("model.safetensors", (tiny_run("cdgan") / "model.safetensors").read_bytes(), "not fit"),
        ("config.json", config[:40], "cut short"),
        ("config.json", b'{"model_type": "bert"}', "not written by imagetrans"),
        ("config.json", json.dumps(newer).encode(), "version 5 is newer"),
        ("config.json", config.replace(b'"ost"', b'"other"'), "damaged"),
    ):
        (run / name).write_bytes(content)
        with pytest.raises(ImagetransError, match=f"{name}: .*{message}") as error:
            Translator(run)
        assert "\n" not in str(error.value)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(ImagetransError, match="not a run folder"):
        Translator(tmp_path)
