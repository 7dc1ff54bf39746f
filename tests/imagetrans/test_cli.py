"""The commands, and the public interface that later releases must keep."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import imagetrans
from imagetrans.cli import main
from imagetrans.methods import METHODS, spec_of

RUNTIME = "stop-after save-every snapshot-every overwrite device devices nodes precision quiet"
TRAIN = f"""data out preset domains attributes {RUNTIME} size steps seed batch lr critic-lr muon
beta1 beta2 decay average width critic-width critic-layers critic-norm diff-augment margin flip
rotate shift native init-from resolution critic-muon critic-momentum"""
TEXTURE = "network content tone grey simplify sharp"
RENDERING = "out format strength size quiet stroke-scale overwrite keep-colours mask"
FLAGS = {
    "train cdgan": f"""{TRAIN} {TEXTURE} reconstruction latent classification cycle structure
        colour palette classifier-batch share blocks kernel modulate resize-conv skip projection
        one-critic label-shift focus calm edges distinct soft-shapes even-wash""",
    "train ost": f"""{TRAIN} {TEXTURE} reconstruction adversarial kl code-noise blocks unshared
        pool skip retouch palette code warp clutter conv-norm squared adapt-cycle
        exemplars adapt-steps adapt-batch adapt-lr""",
    "train cyclegan": f"{TRAIN} cycle identity network blocks pool source-pictures conv-norm",
    "train unit": f"{TRAIN} reconstruction cycle kl blocks",
    "add": "name out photos steps seed device quiet overwrite",
    "paint": f"{RENDERING} like",
    "adapt": f"""out each {RUNTIME} steps seed batch lr augment cycle shared start cycle-weight
        reconstruction-weight""",
    "translate": f"{RENDERING} to device sharp",
    "export": "out overwrite",
    "evaluate": "data source features paired judge-steps out grey-judge overwrite",
    "demo": "out steps quiet overwrite",
}
FUNCTIONS = {
    "train": "method data out preset domains attributes init_from settings",
    "adapt": "run images out settings",
    "adapt_each": "run images out settings",
    "translate": "run inputs out to format strength size device quiet stroke_scale overwrite "
    "keep_colours mask sharp",
    "paint": "inputs like out format strength size stroke_scale keep_colours mask quiet overwrite",
    "Painter": "like",
    "add": "run pictures out name photos steps seed device quiet overwrite",
    "export": "run out overwrite",
    "Translator": "run device",
    "evaluate": "run data source features paired judge_steps out grey_judge overwrite",
    "demo": "out steps quiet overwrite",
}
REFERENCE = Path(__file__).parents[2] / "docs/image-reference.md"


def run(*args):
    return main([str(arg) for arg in args])


@pytest.mark.parametrize("command", FLAGS)
def test_flags_are_pinned_and_documented(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        run(*command.split(), "--help")
    shown = set(re.findall(r"^\W{0,3}--([a-z][\w-]*)", capsys.readouterr().out, re.MULTILINE))
    assert shown == set(FLAGS[command].split())
    assert shown <= set(re.findall(r"`--(?:no-)?([\w-]+)", REFERENCE.read_text()))


def test_functions_and_presets_are_pinned():
    assert set(imagetrans.__all__) == {*FUNCTIONS, "ImagetransError"}
    for name, parameters in FUNCTIONS.items():
        assert list(inspect.signature(getattr(imagetrans, name)).parameters) == parameters.split()
    assert {method: " ".join(spec_of(method).presets) for method in METHODS} == {
        "cdgan": "texture cpu gpu-256 paper-cpu paper-32 paper-256",
        "ost": "texture cpu digits-cpu gpu-256 paper-digits-cpu paper-cpu paper-32 paper-256 "
        "paper-facades",
        "cyclegan": "cpu digits-cpu paper-32 paper-256",
        "unit": "cpu paper-256",
    }


def test_help_loads_no_torch():
    code = """import atexit, sys
atexit.register(lambda: print("torch" in sys.modules))
from imagetrans.cli import main
main(["translate", "--help"])"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stdout.splitlines()[-1] == "False"


def test_train_adapt_translate_evaluate(synthetic, example, tmp_path, capsys):
    data, first, second = synthetic / "digits", tmp_path / "it's one", tmp_path / "two"
    options = ["--size", 16, "--steps", 2, "--preset", "digits-cpu", "--stop-after", 1]
    assert run("train", "ost", "--data", data / "train/gold", *options, "--out", first) == 0
    assert run("adapt", first, example, "--steps", 2, "--out", second) == 0
    assert run("translate", second, example, "--format", "jpg", "--out", tmp_path / "out") == 0
    assert Image.open(tmp_path / "out/003.jpg").size == (32, 32)
    assert run("evaluate", second, "--data", data, "--features", "None", "--judge-steps", 10) == 0
    assert "unchanged input" in capsys.readouterr().out


@pytest.mark.parametrize("command", [["translate"], ["adapt", "--each", "--steps", 1]])
def test_a_bad_picture_is_named_and_the_rest_done(tiny_run, example, tmp_path, caplog, command):
    (tmp_path / "empty.jpg").touch()
    inputs = [tmp_path / "empty.jpg", example]
    assert run(command[0], tiny_run("ost"), *inputs, *command[1:], "--out", tmp_path / "out") == 1
    assert "empty.jpg: empty" in caplog.text
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["003.png"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "nowhere: no such folder"),
        (["--size", 50], "--size must be a multiple of 8"),
        (["--steps", 0], "--steps must be above 0"),
        (["--lr", "nan"], "--lr must be finite"),
        (["--seed", 10**30], "--seed must be finite and below 2**63"),
        (["--blocks", 65], "--blocks must be at most 64"),
        (["--preset", "fast"], "no preset 'fast'; choose from texture, cpu,"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, capsys, options, message):
    assert run("train", "cdgan", "--data", "nowhere", "--out", tmp_path, *options) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("name", "value", "rule"),
    [
        ("batch", 2.0, "a whole"),
        ("steps", None, "a whole"),
        ("lr", "1", "a n"),
        ("flip", "no", "T"),
    ],
)
def test_a_setting_of_the_wrong_type_is_refused(tmp_path, name, value, rule):
    with pytest.raises(imagetrans.ImagetransError, match=f"--{name} must be {rule}"):
        imagetrans.train("cdgan", "nowhere", tmp_path, **{name: value})


def test_demo_writes_a_gallery(tmp_path):
    assert run("demo", "--out", tmp_path, "--steps", 2) == 0
    sources = re.findall(r'src="(.*?)"', (tmp_path / "index.html").read_text())
    assert [Image.open(tmp_path / source).height for source in sources] == [4 * 34, 2 * 34]
