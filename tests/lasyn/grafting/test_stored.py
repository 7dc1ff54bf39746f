"""A grafted folder must open in every later release. Never remake a fixture: add a folder."""

import json
from pathlib import Path

import pytest

import lasyn


@pytest.mark.parametrize("stored", sorted(Path(__file__).parent.glob("grafted-v*")))
def test_a_stored_head_translates_as_it_did(stored):
    model = lasyn.load(stored)
    for row in map(json.loads, (stored / "expected.jsonl").read_text().splitlines()):
        found = model.translate(row["source"], **row["options"])[0].hypotheses[0]
        assert (found.text, found.tags) == (row["text"], row["tags"])
        assert found.score == pytest.approx(row["score"], abs=1e-3)
