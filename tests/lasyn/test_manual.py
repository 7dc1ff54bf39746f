"""The manual's quick examples run, and print what it shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NAMES = ("README.md", "docs/steering.md", "docs/controls.md")
PAGES = "".join((ROOT / page).read_text("utf-8") for page in NAMES)
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}


def shell(command, folder):
    done = subprocess.run(
        ["bash", "-ec", command], cwd=folder, env=ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("block", re.findall(r"```console\n(.*?)```", PAGES, re.DOTALL))
def test_shell_examples(block, tmp_path):
    lines = block.splitlines()
    commands = "\n".join(line[2:] for line in lines if line.startswith("$ "))
    shown = [line for line in lines if not line.startswith("$ ")]
    assert shell(commands, tmp_path).splitlines() == shown


def test_python_examples(tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", PAGES, re.DOTALL)
    (tmp_path / "example.py").write_text(code, "utf-8")
    assert shell("python example.py", tmp_path).splitlines() == re.findall(r"\)  # (.*)", code)


def test_the_demo_learns_and_steers(tmp_path):
    printed = shell("lasyn demo", tmp_path)
    assert float(re.search(r"^BLEU +([\d.]+)", printed, re.MULTILINE)[1]) > 90
    assert "update 25: loss" in printed
    assert "a bird is followed by a black cat ." in printed
    assert "there is a black cat following a bird ." in printed
    assert (tmp_path / "lasyn-demo/page.html").exists()
