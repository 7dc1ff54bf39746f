"""Kills, full disks and bad checkpoints."""

import json
import os
import random
import shutil
import time

import pytest
import torch

import lasyn
from commands import decode_args, refusal, run, start, train_args
from lasyn.files import JOURNAL, LOCK
from lasyn.models.checkpoints import allow_fairseq_types

# Past this size a write fails, as it does on a full disk.
FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (%d,) * 2)
"""
# Dies before the nth call that changes a file, so that the moments fall where harm can be done.
KILL = """
import os, signal, sys
left = [%d]
def count(event, args):
    writes = event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event in ("os.rename", "os.remove")) and %r in str(args[0]):
        left[0] -= 1
        if not left[0]:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
"""


def load(path):
    allow_fairseq_types()
    return torch.load(path, weights_only=True)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def prepare_args(corpus, out, size):
    flags = f"--source-lang xx --target-lang en --tags-from tags --vocab-size {size}".split()
    return ["lasyn", "prepare", "--train", corpus / "valid", "--out", out, *flags]


def test_prepare_killed_at_any_moment_never_leaves_a_mixed_folder(corpus, tmp_path):
    whole = []
    for size in (60, 90):
        run(*prepare_args(corpus, tmp_path / f"{size}", size))
        whole.append(contents(tmp_path / f"{size}"))
    out = tmp_path / "data"
    for moment in range(1, 100):
        shutil.copytree(tmp_path / "60", out, dirs_exist_ok=True)
        done = run(*prepare_args(corpus, out, 90), setup=KILL % (moment, str(out)), check=False)
        if done.code != -9:
            break
        left = {name: data for name, data in contents(out).items() if name not in (LOCK, JOURNAL)}
        assert left in whole or not (out / "lasyn.json").exists()
    assert done.code == 0 and moment > 20
    assert contents(out) == whole[1]


def test_training_killed_at_20_moments_ends_with_the_same_weights(data, tmp_path):
    flags = "--max-update 300 --batch-size 8 --dropout 0.1 --save-interval-updates 3"
    flags += " --keep-interval-updates 1 --disable-validation"
    run(*train_args(data, tmp_path / "whole", flags + " --save-interval-updates 0"))
    last, moments = tmp_path / "parts/checkpoint_last.pt", random.Random(0)

    def stamp():
        return last.exists() and last.stat().st_mtime_ns

    for _ in range(20):
        before, process = stamp(), start(tmp_path, *train_args(data, last.parent, flags))
        while process.is_alive() and stamp() == before:
            time.sleep(0.002)
        time.sleep(moments.uniform(0, 0.05))
        process.kill()
        process.join()
        assert load(last)["model"]
    run(*train_args(data, last.parent, flags + " --save-interval-updates 0"))
    whole = load(tmp_path / "whole/checkpoint_last.pt")["model"]
    torch.testing.assert_close(load(last)["model"], whole, rtol=0, atol=0)


def test_a_full_disk_loses_nothing_finished(corpus, data, checkpoint, tmp_path):
    commands = {
        "data": [prepare_args(corpus, tmp_path / "data", size) for size in (60, 90)],
        "run": [train_args(data, tmp_path / "run", f"--max-update {n}") for n in (1, 2)],
        "model": [["lasyn", "export", checkpoint, "--out", tmp_path / "model"]] * 2,
    }
    for name, (first, second) in commands.items():
        run(*first)
        before = contents(tmp_path / name)
        room = max(map(len, before.values())) // 2
        assert "File too large" in refusal(*second, setup=FULL_DISK % room)
        assert contents(tmp_path / name) == before
        run(*second)


def test_copying_checkpoint_last_is_all_or_nothing(data, tmp_path):
    run(*train_args(data, tmp_path, "--max-update 1"))
    before = (tmp_path / "checkpoint_last.pt").read_bytes()
    cut_short = """
import os, shutil
def copy(source, target):
    open(target, "wb").write(b"PK")
    os._exit(9)
shutil.copyfile = copy
"""
    flags = "--max-update 2 --save-interval-updates 1"
    assert run(*train_args(data, tmp_path, flags), setup=cut_short, check=False).code == 9
    assert (tmp_path / "checkpoint_last.pt").read_bytes() == before


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("cut", "cut short"),
        ("code", "not a fairseq checkpoint"),
        ("foreign", "not a fairseq checkpoint"),
        ("newer", "format version 2, newer"),
    ],
)
def test_bad_checkpoints_get_one_line_in_every_command(data, checkpoint, tmp_path, kind, message):
    path, state = tmp_path / "checkpoint_last.pt", load(checkpoint)
    options = state["cfg"]["model"]
    options.lasyn = json.dumps(json.loads(options.lasyn) | {"version": 2})
    saved = {"code": MakesAFolder(tmp_path / "ran"), "foreign": {"weight": torch.ones(2)}}
    torch.save(saved.get(kind, state), path)
    if kind == "cut":
        path.write_bytes(checkpoint.read_bytes()[:50_000])
    assert message in refusal(*decode_args("generate", data, path))
    assert message in refusal(*train_args(data, tmp_path, "--max-update 1"))
    assert message in refusal("lasyn", "export", path, "--out", tmp_path / "model")
    assert not (tmp_path / "ran").exists()


def test_a_checkpoint_saved_on_a_gpu_loads(data, checkpoint, translator, tmp_path, monkeypatch):
    state = load(checkpoint)
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda _: "cuda:0")
        torch.save(state, tmp_path / "gpu.pt")
    assert b"cuda:0" in (tmp_path / "gpu.pt").read_bytes()
    assert len(run(*decode_args("generate", data, tmp_path / "gpu.pt")).lines("H")) == 12
    lasyn.export([tmp_path / "gpu.pt"], tmp_path / "model")
    assert lasyn.load(tmp_path / "model").translate("kato") == translator.translate("kato")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", b'{"version": 2}', "format version 2, newer"),
        ("config.json", b'{"version": 1', "damaged"),
        ("config.json", b'{"model_type": "bert"}', "no format version"),
        ("model.safetensors", b"", "damaged or incomplete"),
        ("sentencepiece.model", b"words", "not a sentencepiece model"),
    ],
)
def test_bad_model_folders_are_named(model, tmp_path, name, content, message):
    shutil.copytree(model, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(lasyn.InputError, match=message):
        lasyn.load(tmp_path)
