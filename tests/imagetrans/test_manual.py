"""The examples of docs/images.md run as written, on synthetic pictures and for two steps."""

import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from imagetrans.cli import main
from imagetrans.methods import METHODS, spec_of
from imagetrans.methods.cdgan import ADDED

PAGE = (Path(__file__).parents[2] / "docs/images.md").read_text("utf-8")


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


@pytest.fixture
def home(synthetic, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("imagetrans.inference.export.to_onnx", lambda method: b"a slow step")
    for split in ("train", "test"):
        for season, painter in (("winter", "monet"), ("summer", "ukiyoe")):
            shutil.copytree(synthetic / "seasons" / split / season, f"paintings/{split}/{painter}")
    shutil.copytree(synthetic / "digits/train/gold", "data/digits/train/mnist")
    for folder in ("holiday", "more", "house-numbers", "faces"):
        Path(folder).mkdir()
        shutil.copy(example, f"{folder}/{folder}.png")
    shutil.copy(example, "faces/other.png")
    Image.open(example).save("garden.jpg")
    Image.open(example).rotate(90).save("harbour.jpg")
    Image.open(example).save("sky.png")
    Image.open(example).save("walk.gif", append_images=[Image.open("harbour.jpg")])
    monkeypatch.setattr("imagetrans.training.add.ADDED", replace(ADDED, size=16, steps=2))
    monkeypatch.setattr("imagetrans.training.add.SYNTHETIC_SOURCES", 2)
    Path("list_attr_celeba.txt").write_text(
        "2\nBlack_Hair Blond_Hair Male\nfaces.png 1 -1 1\nother.png -1 1 -1\n"
    )
    for method in METHODS:
        presets = spec_of(method).presets
        for name, config in presets.items():
            short = {"adapt_steps": 2} if method == "ost" else {}
            monkeypatch.setitem(presets, name, replace(config, size=16, steps=2, **short))


def test_the_commands(home, capsys):
    lines = blocks("sh").replace("\\\n", "").splitlines()
    # Several processes have a test of their own.
    commands = [line for line in lines if line.startswith("imagetrans") and "--devices" not in line]
    for command in commands:
        offline = " --features None --judge-steps 10" if " evaluate " in command else ""
        command = command.replace("--steps 6000", "--steps 3")
        assert main(shlex.split(command + offline)[1:]) == 0, command
    made = {str(path.relative_to("out")) for path in Path("out").rglob("[!.]*.*")}
    assert made == {
        *("monet/holiday.png", "blend/holiday.png", "vangogh/garden.jpg", "broad/garden.jpg"),
        *("garden.jpg", "more.png", "house-numbers.png"),
        *("harbour/garden.jpg", "sketch/garden.jpg", "mine/garden.jpg", "sky/garden.jpg"),
        "clips/walk.mp4",
    }
    assert "unchanged input" in capsys.readouterr().out


def test_the_python(home):
    exec(re.sub(r"steps=\d+", "steps=2", blocks("python")), {})
    assert Image.open("garden-monet.png").size == Image.open("garden.jpg").size
