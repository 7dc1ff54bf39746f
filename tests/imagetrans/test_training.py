"""Resuming, faults, and several processes."""

import errno
import json
import os
import random
import resource
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import imagetrans
from imagetrans import ImagetransError, runs
from imagetrans.methods.cdgan.paper import CDGAN
from imagetrans.settings import Runtime
from imagetrans.training import loop, processes


def weights(run):
    return runs.load_tensors(run / runs.MODEL)


def assert_same(a, b):
    torch.testing.assert_close(weights(a), weights(b), atol=0, rtol=0)


def test_stopped_and_resumed_equals_unbroken(train_tiny, tiny_run, kind, tmp_path):
    train_tiny(kind, tmp_path, stop_after=2)
    assert weights(tmp_path)["step"] == 2
    train_tiny(kind, tmp_path)
    assert_same(tmp_path, tiny_run(kind))
    lines = (tmp_path / "stats.jsonl").read_text().splitlines()
    assert [json.loads(line)["step"] for line in lines] == [2, 4]


def test_adapt_resumes_exactly(tiny_run, ost_kind, example, tmp_path):
    for out, stop in (("whole", None), ("broken", 2), ("broken", None)):
        imagetrans.adapt(tiny_run(ost_kind), example, tmp_path / out, steps=4, stop_after=stop)
    assert_same(tmp_path / "whole", tmp_path / "broken")


def test_each_gives_what_separate_runs_give(tiny_run, ost_kind, synthetic, tmp_path):
    run, settings = tiny_run(ost_kind), {"steps": 5, "lr": 2e-3, "seed": 3}
    if ost_kind == "ost-digits":
        settings["lr"] = 0.2
    pictures = sorted((synthetic / "digits/test/street").glob("[1-3]/*.png"))
    outcome = imagetrans.adapt_each(run, pictures, tmp_path / "each", **settings)
    assert [path.name for path in outcome.written] == [path.name for path in pictures]
    for picture, written in zip(pictures, outcome.written, strict=True):
        alone = imagetrans.adapt(run, picture, tmp_path / picture.stem, **settings)
        ours = np.array(Image.open(written), int)
        separate, before = (np.array(imagetrans.Translator(r)(picture)) for r in (alone, run))
        assert np.abs(ours - separate).mean() < 0.05 * np.abs(ours - before).mean()


def test_adapt_needs_neither_the_data_nor_the_resume_state(
    train_tiny, synthetic, example, tmp_path
):
    data = shutil.copytree(synthetic / "seasons/train/winter", tmp_path / "data")
    run = train_tiny("ost", tmp_path / "run", data)
    shutil.rmtree(data)
    (run / runs.STATE).unlink()
    assert weights(imagetrans.adapt(run, example, tmp_path / "adapted", steps=1))["step"] == 1


def test_adapt_refuses_other_runs_and_its_own_folder(tiny_run, example, tmp_path):
    with pytest.raises(ImagetransError, match="a cdgan run"):
        imagetrans.adapt(tiny_run("cdgan"), example, tmp_path)
    with pytest.raises(ImagetransError, match="method was ost, now ost phase II"):
        imagetrans.adapt(tiny_run("ost"), example, tiny_run("ost"))


def test_an_ablation_that_would_change_nothing_is_refused(tiny_run, example, tmp_path):
    with pytest.raises(ImagetransError, match="--cycle needs a run of the paper's networks"):
        imagetrans.adapt(tiny_run("ost-digits"), example, tmp_path, cycle="none")


def test_changed_settings_and_pictures_are_refused_by_name(train_tiny, synthetic, tmp_path):
    run = train_tiny("cdgan", tmp_path / "run", stop_after=1)
    with pytest.raises(ImagetransError, match="--seed was 0, now 5; --critic-lr was"):
        train_tiny("cdgan", run, seed=5, critic_lr=0.5)
    moved = shutil.copytree(synthetic / "seasons/train", tmp_path / "moved")
    train_tiny("cdgan", run, moved, stop_after=2)
    (moved / "winter/000.png").unlink()
    with pytest.raises(ImagetransError, match="pictures was"):
        train_tiny("cdgan", run, moved)
    assert weights(run)["step"] == 2


def test_a_folder_of_other_files_is_left_alone(train_tiny, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(ImagetransError, match="is not a run"):
        train_tiny("cdgan", tmp_path)
    assert (tmp_path / "index.html").read_text() == "mine"


def test_a_loss_that_is_not_finite_stops_and_keeps_the_checkpoint(
    train_tiny, tiny_run, tmp_path, monkeypatch
):
    forward = CDGAN.forward

    def poisoned(self, step, *batch):
        losses = forward(self, step, *batch)
        if step == 2:
            losses["generator"]["structure"] *= torch.nan
        return losses

    with monkeypatch.context() as patch:
        patch.setattr(CDGAN, "forward", poisoned)
        with pytest.raises(ImagetransError, match="step 3: generator/structure is not finite"):
            train_tiny("cdgan", tmp_path, save_every=1)
    assert weights(tmp_path)["step"] == 2
    assert_same(train_tiny("cdgan", tmp_path), tiny_run("cdgan"))


@pytest.mark.parametrize("writes", range(8))
def test_a_full_disk_loses_nothing(train_tiny, tiny_run, tmp_path, monkeypatch, writes):
    left = iter(range(writes))

    def fsync(descriptor):
        if next(left, None) is None:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="No space left.*" + tmp_path.name):
            train_tiny("ost", tmp_path, save_every=2)
    assert_same(train_tiny("ost", tmp_path), tiny_run("ost"))


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("room", [0, 5, 2000])
def test_a_write_that_the_system_cuts_short_is_named(
    train_tiny, tiny_run, tmp_path, monkeypatch, room
):
    advance, limits = loop.Trainer.advance, resource.getrlimit(resource.RLIMIT_FSIZE)

    def filling(self):
        if self.step == 2:
            size = (tmp_path / "stats.jsonl").stat().st_size
            resource.setrlimit(resource.RLIMIT_FSIZE, (room and size + room, limits[1]))
        return advance(self)

    with monkeypatch.context() as patch, pytest.raises(OSError, match=tmp_path.name):
        patch.setattr(loop.Trainer, "advance", filling)
        try:
            train_tiny("ost", tmp_path, save_every=2)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert_same(train_tiny("ost", tmp_path), tiny_run("ost"))
    lines = [json.loads(line) for line in (tmp_path / "stats.jsonl").read_text().splitlines()]
    curve = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("critic/real")
    assert [point.step for point in curve] == [line["step"] for line in lines] == [2, 4]
    assert curve[1].value == pytest.approx(lines[1]["critic/real"])


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("name", ["cyclegan", "adapt"])
def test_killed_at_twenty_random_moments(train_tiny, tiny_run, example, tmp_path, name):
    """A forked child dies without cleaning up, before or after a random call into the system."""
    first = tiny_run("ost-paper-digits")

    def work(out):
        if name == "adapt":
            return imagetrans.adapt(first, example, out, steps=12, save_every=1, quiet=True)
        return train_tiny(name, out, steps=12, save_every=1)

    def die_after(calls):
        moments = iter(range(calls))

        def watch(frame, event, function):
            touches = getattr(function, "__name__", "") in ("open", "write", "fsync", "replace")
            ours = frame.f_code.co_filename.endswith(("files.py", "monitor.py"))
            if event.startswith("c_") and touches and ours and next(moments, None) is None:
                os._exit(9)

        sys.setprofile(watch)

    chance, whole, out = random.Random(0), work(tmp_path / "whole"), tmp_path / "run"
    for _ in range(20):
        calls = chance.randrange(40)
        if (child := os.fork()) == 0:
            try:
                torch.set_num_threads(1)
                die_after(calls)
                work(out)
            finally:
                os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
        if (out / runs.MODEL).exists():
            imagetrans.Translator(out)
    assert 0 < weights(out)["step"] < 12
    assert_same(work(out), whole)
    assert (out / "index.html").exists()


def test_two_processes_match_one_and_resume(synthetic, tmp_path):
    # Adam's first steps are the gradient's sign, which magnifies rounding: compare its moments.
    data = synthetic / "seasons/train"
    settings = {"preset": "paper-cpu", "size": 16, "width": 4, "batch": 2, "steps": 3, "lr": 1e-6}
    one = imagetrans.train("cdgan", data, tmp_path / "one", critic_lr=1e-6, **settings)
    command = [sys.executable, "-m", "imagetrans", "train", "cdgan", "--data", data]
    command += [f"--{name}={value}" for name, value in settings.items()]
    command += ["--critic-lr=1e-6", "--devices=2", "--device=cpu", "--out", tmp_path / "two"]
    for more in (["--stop-after=1"], []):
        subprocess.run([*command, *more], check=True, timeout=300)
    states = [runs.load_tensors(run / runs.STATE) for run in (one, tmp_path / "two")]
    torch.testing.assert_close(*states, atol=2e-4, rtol=1e-2)
    assert imagetrans.Translator(tmp_path / "two").domains == ["autumn", "summer", "winter"]


def test_the_exported_weights_are_the_running_average(train_tiny, tmp_path):
    first = weights(train_tiny("cdgan", tmp_path, stop_after=1))
    second = weights(train_tiny("cdgan", tmp_path, stop_after=2))
    name = "encoders.0.0.conv.weight"
    current = runs.load_tensors(tmp_path / runs.STATE)[f"model/{name}"]
    torch.testing.assert_close(second[name], first[name] / 6 + current * 5 / 6)


def test_training_leaves_the_callers_random_numbers(train_tiny, tmp_path):
    before = torch.get_rng_state()
    train_tiny("ost", tmp_path)
    assert torch.equal(before, torch.get_rng_state())


def test_a_batch_that_cannot_be_split_is_refused(train_tiny, tmp_path, monkeypatch):
    monkeypatch.delattr(loop, "launch")
    with pytest.raises(ImagetransError, match="--batch 2 cannot be split among 3"):
        train_tiny("cdgan", tmp_path, devices=3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
def test_trained_on_cuda_loads_on_a_cpu(train_tiny, kind, example, tmp_path):
    train_tiny(kind, tmp_path, device="cuda", precision="bf16", stop_after=2)
    translator = imagetrans.Translator(train_tiny(kind, tmp_path, device="cpu"), device="cpu")
    assert translator(example, translator.domains[0]).size == (32, 32)


def test_inside_a_slurm_job(train_tiny, tiny_run, tmp_path, monkeypatch):
    for name, value in {"NTASKS": 4, "JOB_NAME": "job", "JOB_ID": 1, "PROCID": 0}.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert_same(train_tiny("cdgan", tmp_path / "first"), tiny_run("cdgan"))
    monkeypatch.setenv("SLURM_PROCID", "1")
    with pytest.raises(ImagetransError, match="srun started several copies"):
        train_tiny("cdgan", tmp_path / "second")


def test_under_torchrun_the_counts_of_processes_are_its_own(monkeypatch):
    for name, value in {"RANK": 5, "LOCAL_RANK": 1, "WORLD_SIZE": 8, "LOCAL_WORLD_SIZE": 4}.items():
        monkeypatch.setenv(name, str(value))
    assert processes.with_launcher(Runtime()) == Runtime(devices=4, nodes=2)
    assert not processes.is_first_process()
    with pytest.raises(ImagetransError, match="torchrun started 4 processes on each of 2"):
        processes.with_launcher(Runtime(devices=2))


def test_a_run_too_large_for_the_machine_is_refused(train_tiny, tmp_path):
    with pytest.raises(ImagetransError, match="GB of memory.*lower --size, --width or --batch"):
        train_tiny("cdgan", tmp_path, width=10**5)
