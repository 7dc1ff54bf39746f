"""The overwrite rule, in every command that writes."""

import shutil
from dataclasses import fields
from pathlib import Path
from typing import get_args

import pytest
import tyro

import tiny_bases
from lasyn import InputError
from lasyn.cli import Command
from lasyn.commands import demo
from lasyn.grafting import fitting

V1 = Path(__file__).parents[1] / "fixtures/v1"
MINE = b'{"version": 1, "note": "the user\'s own"}'
LANGUAGES = "--source-lang de --target-lang en --train {inputs}/train"
WRITERS = {
    "prepare": f"prepare {LANGUAGES} --no-tags --vocab-size 60 --workers 1 --out {{out}}",
    "graft": f"graft {{inputs}}/base {LANGUAGES} --tagger {{inputs}}/tagger --out {{out}}",
    "export": "export {v1}/checkpoint_last.pt --out {out}",
    "export a checkpoint": "export {v1}/checkpoint_last.pt --out {out}/mean.pt",
    "translate": "translate {v1}/model --input {v1}/test.xx --beam 1 --html {out}/page.html",
    "revise": "revise {v1}/model --input {inputs}/train.en --ban cow --html {out}/page.html",
    "demo": "demo --out {out}",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    tiny_bases.write_text(folder)
    tiny_bases.build("t5", folder, folder / "base", steps=0)
    return folder


@pytest.fixture
def write(inputs, monkeypatch):
    """Runs a command in this process, without the training that would make it slow."""
    monkeypatch.setattr(fitting, "FEWEST_STEPS", 1)
    monkeypatch.setattr(demo, "_run", lambda folder, command: "")

    def run(name, out, *flags):
        out.mkdir(exist_ok=True)
        argv = [each.format(inputs=inputs, v1=V1, out=out) for each in WRITERS[name].split()]
        tyro.cli(Command, args=[*argv, *flags]).run()
        return contents(out)

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_every_command_that_writes_is_tried():
    options = {each.__name__.lower(): {f.name for f in fields(each)} for each in get_args(Command)}
    writers = {name for name, own in options.items() if own & {"out", "html", "overwrite"}}
    # `document` has a rule of its own, which tests/lasyn/documents tries.
    assert writers == {"document", *(name.split()[0] for name in WRITERS)}


@pytest.mark.parametrize("name", WRITERS)
def test_a_command_replaces_its_own_files_and_no_others(write, tmp_path, name):
    written = [each for each in write(name, tmp_path / "own") if each != demo.MARK]
    (tmp_path / "own/notes.txt").write_bytes(MINE)
    assert write(name, tmp_path / "own")["notes.txt"] == MINE
    assert written
    for number, file in enumerate(written):
        out = tmp_path / str(number)
        out.mkdir()
        (out / file).write_bytes(MINE)
        with pytest.raises(InputError, match="--overwrite"):
            write(name, out)
        assert contents(out) == {file: MINE}
    (out / "notes.txt").write_bytes(MINE)
    after = write(name, out, "--overwrite")
    assert after["notes.txt"] == MINE != after[file]


def test_the_releases_folders_belong_to_the_commands_that_wrote_them(write, tmp_path):
    for folder, owner, other in (("data", "prepare", "export"), ("model", "export", "prepare")):
        out = shutil.copytree(V1 / folder, tmp_path / folder)
        with pytest.raises(InputError, match="sentencepiece.model: exists"):
            write(other, out)
        assert contents(out) == contents(V1 / folder)
        assert write(owner, out) != contents(V1 / folder)


def test_export_leaves_an_image_run(write, tmp_path):
    run = next((V1.parents[2] / "imagetrans/runs-v1").glob("*/config.json")).parent
    shutil.copy(run / "config.json", tmp_path)
    with pytest.raises(InputError, match="config.json: exists"):
        write("export", tmp_path)
    assert contents(tmp_path) == {"config.json": (run / "config.json").read_bytes()}
