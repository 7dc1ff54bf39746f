"""No command replaces a file that it did not write, unless given --overwrite."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

import imagetrans
from imagetrans import ImagetransError
from imagetrans.cli import COMMANDS, main
from imagetrans.methods.cdgan import ADDED
from imagetrans.output.ownership import LEDGER, locked

TINY = "--preset cpu --size 16 --steps 1 --width 4 --critic-width 4"
# name -> a command without its --out, and a file that it writes there
WRITERS = {
    "train": (f"train cdgan --data {{data}}/train {TINY}", "index.html"),
    "train again": (f"train ost --data {{data}}/train/winter {TINY}", "config.json"),
    "adapt": ("adapt {run} {picture} --steps 1", "config.json"),
    "adapt each": ("adapt {run} {picture} --steps 1 --each", "003.png"),
    "translate": ("translate {run} {picture}", "003.png"),
    "paint": ("paint {picture} --like {picture}", "003.png"),
    "add": ("add {run} {picture} --name new --steps 1", "model.safetensors"),
    "evaluate": (
        "evaluate {run} --data {data} --source summer --features None --judge-steps 10",
        "source-0.png",
    ),
    "export": ("export {run}", "model.safetensors"),
    "export onnx": ("export {run}", "model.onnx"),
    "demo": ("demo --steps 1", "index.html"),
}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_every_command_is_tried():
    assert {name.split()[0] for name in WRITERS} == set(COMMANDS)


@pytest.mark.parametrize("name", WRITERS)
def test_only_a_commands_own_files_are_replaced(
    name, tiny_run, synthetic, example, tmp_path, capsys, monkeypatch
):
    monkeypatch.setattr("imagetrans.inference.export.to_onnx", lambda method: b"a slow step")
    monkeypatch.setattr("imagetrans.training.add.ADDED", replace(ADDED, size=16, critic_width=4))
    monkeypatch.setattr("imagetrans.training.add.SYNTHETIC_SOURCES", 2)
    line, written = WRITERS[name]
    places = {"run": tiny_run("ost"), "data": synthetic / "seasons", "picture": example}
    theirs, bystander = tmp_path / written, tmp_path / "notes.txt"
    out = theirs if "onnx" in name else tmp_path
    command = [*(word.format(**places) for word in line.split()), "--out", str(out)]
    Image.new("RGB", (32, 32), "pink").save(theirs, "PNG")
    bystander.write_text("mine")
    before = contents(tmp_path)

    assert main(command) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert str(tmp_path) in message and "--overwrite" in message
    assert contents(tmp_path) == before

    assert main([*command, "--overwrite"]) == 0
    assert theirs.read_bytes() != before[theirs] and bystander.read_text() == "mine"
    assert main(command) == 0

    # The first release kept no ledger, and wrote no exports.
    for ledger in tmp_path.rglob(LEDGER):
        ledger.unlink()
    assert name in ("export onnx", "add") or main(command) == 0


def test_a_translation_is_replaced_by_another_until_it_is_edited(tiny_run, example, tmp_path):
    for to in ("winter", "summer"):
        (output,) = imagetrans.translate(tiny_run("cdgan"), example, tmp_path, to=to).written
    Image.open(output).rotate(90).save(output)
    with pytest.raises(ImagetransError, match="003.png is not what `imagetrans translate` wrote"):
        imagetrans.translate(tiny_run("cdgan"), example, tmp_path, to="summer")


def test_an_export_does_not_replace_a_run_nor_a_run_an_export(train_tiny, tiny_run, tmp_path):
    run = Path(shutil.copytree(tiny_run("ost"), tmp_path / "run"))
    with pytest.raises(ImagetransError, match="is not what `imagetrans export` wrote"):
        imagetrans.export(tiny_run("cdgan"), run)
    with pytest.raises(ImagetransError, match="is the run to export"):
        imagetrans.export(run, run, overwrite=True)
    with pytest.raises(ImagetransError, match="method was ost exported, now ost"):
        train_tiny("ost", imagetrans.export(run, tmp_path / "small"))


def test_two_trainings_cannot_share_a_folder(train_tiny, tmp_path):
    with locked(tmp_path), pytest.raises(ImagetransError, match="being written by another"):
        train_tiny("cdgan", tmp_path)


@pytest.mark.parametrize("command", ["translate", "adapt_each"])
def test_an_output_folder_inside_the_input_is_not_searched(tiny_run, example, tmp_path, command):
    shutil.copy(example, tmp_path)
    for _ in range(2):
        outcome = getattr(imagetrans, command)(
            tiny_run("ost-digits"), tmp_path, tmp_path / "winter"
        )
        assert outcome.written == [tmp_path / "winter/003.png"]
