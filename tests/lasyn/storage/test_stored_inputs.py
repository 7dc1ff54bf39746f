"""Language files and prepared data of a release. Never remake a fixture: add a folder."""

import json
from pathlib import Path

import lasyn
from commands import run, train_args
from lasyn.storage.prepared import Prepared

HERE = Path(__file__).parent


def test_a_language_file_of_version_1_steers_as_it_did():
    model = lasyn.load("multi30k-de-en", language_file=HERE / "language-v1/language.toml")
    for line in (HERE / "language-v1/expected.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        (found,) = model.translate(row["source"], **row["options"])
        assert (found.text, found.status) == (row["text"], row["status"])


def test_prepared_data_of_version_2_keeps_its_counts_and_trains(tmp_path):
    data = Prepared.open(HERE / "prepared-v2")
    assert data.sparse_counts and data.users_subwords
    assert data.counts().sum(1).tolist() == [20, 76, 40, 31, 40, 22, 12, 20, 2, 2, 4, 4, 3]
    done = run(*train_args(data.folder, tmp_path, "--max-update 1"))
    assert "num_updates: 1 >= max_update" in done.out + done.err
