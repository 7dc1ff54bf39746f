"""What a release stored must open in every later one. Never remake a fixture: add a folder."""

import json
import shutil
from pathlib import Path

import pytest

import lasyn
from commands import decode_args, run

pytestmark = pytest.mark.parametrize(
    "stored", sorted((Path(__file__).parents[1] / "fixtures").iterdir()), ids=lambda path: path.name
)


def expected(stored):
    return [json.loads(line) for line in (stored / "expected.jsonl").read_text().splitlines()]


def test_an_exported_model_and_a_checkpoint_translate_as_they_did(stored, tmp_path):
    lasyn.export([stored / "checkpoint_last.pt"], tmp_path, half=True)
    for model in (stored / "model", tmp_path):
        results = lasyn.load(model).translate((stored / "test.xx").read_text().splitlines())
        for result, record in zip(results, expected(stored), strict=True):
            found, (wanted,) = result.hypotheses[0], record["hypotheses"]
            assert (found.text, found.tags) == (wanted["text"], wanted["tags"])
            assert found.score == pytest.approx(wanted["score"], abs=1e-4)


def test_prepared_data_decodes_and_training_resumes(stored, tmp_path):
    data, checkpoint = stored / "data", stored / "checkpoint_last.pt"
    lines = run(*decode_args("generate", data, checkpoint)).lines("D").values()
    assert [line[0][1] for line in lines] == [r["hypotheses"][0]["text"] for r in expected(stored)]
    shutil.copy(checkpoint, tmp_path)
    flags = (stored / "flags.txt").read_text().split()
    done = run("fairseq-train", data, *flags, "--save-dir", tmp_path, "--max-update", "102")
    assert "@ 100 updates)" in done.out + done.err
    assert "num_updates: 102 >= max_update" in done.out + done.err
