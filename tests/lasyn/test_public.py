"""The public interface may grow, but nothing listed in public.txt may go."""

import argparse
import dataclasses
import inspect
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

from fairseq.models import ARCH_MODEL_REGISTRY

import lasyn
from lasyn.cli import Command
from lasyn.fairseq_ext import task
from lasyn.fairseq_ext.generation.flags import SearchFlags
from lasyn.fairseq_ext.models.transformer import LasynModel
from lasyn.fairseq_ext.training import criterion, optimizers
from lasyn.options import public_options

HERE = Path(__file__).parent
PLUGIN = (SearchFlags, task.LasynConfig, criterion.EmConfig, optimizers.MuonConfig)


def surface():
    callables = {name: getattr(lasyn, name) for name in lasyn.__all__}
    for name in ("translate", "translate_document", "revise_document", "score", "tags", "controls"):
        callables[f"Translator.{name}"] = getattr(lasyn.Translator, name)
    for name, item in callables.items():
        yield f"python {name}"
        if item not in (lasyn.InputError, lasyn.Translator):
            for place, each in enumerate(inspect.signature(item).parameters.values()):
                position = "" if each.kind == each.KEYWORD_ONLY else f" at {place}"
                if each.kind != each.VAR_KEYWORD:
                    yield f"python {name} {each.name}{position}"
    yield from (f"python Translator.translate {each.name}" for each in public_options())
    for command in get_args(Command):
        for field in dataclasses.fields(command):
            dashes = "" if "Positional" in str(field.type) else "--"
            yield f"lasyn {command.__name__.lower()} {dashes}{field.name.replace('_', '-')}"
    for config in PLUGIN:
        for name in config.__annotations__:
            if name not in ("update_freq", "sentence_avg"):
                yield f"fairseq --{name.replace('_', '-')}"
    parser = argparse.ArgumentParser()
    LasynModel.add_args(parser)
    for flag in re.findall(r"\[(--(?:latent|finetune)[\w-]+)", parser.format_usage()):
        yield f"fairseq {flag}"
    yield from (f"arch {name}" for name in ARCH_MODEL_REGISTRY if name.startswith("lasyn"))


def test_the_interface_is_the_listed_one():
    assert sorted(surface()) == (HERE / "public.txt").read_text().splitlines()


def test_the_reference_names_every_flag():
    page = (HERE.parents[1] / "docs/reference.md").read_text("utf-8")
    flags = {line.split()[-1] for line in surface() if "--" in line}
    assert {flag for flag in flags if f"`{flag}" not in page} == set()


def test_the_reference_names_every_command_and_python_name():
    page = (HERE.parents[1] / "docs/reference.md").read_text("utf-8")
    names = [f"lasyn {each.__name__.lower()}" for each in get_args(Command)] + lasyn.__all__
    assert [name for name in names if not re.search(rf"`{name}\b", page)] == []


def test_help_imports_nothing_slow():
    code = "import sys, lasyn.cli; print(*{'torch', 'fairseq', 'spacy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
