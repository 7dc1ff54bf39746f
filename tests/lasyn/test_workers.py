import pickle
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lasyn
from lasyn.pipeline.shares import shares

STORED = Path(__file__).parent / "grafting/grafted-v1"
LINES = ["kato katon sekvas .", "", "birdo vidas vulpon . kato dormas .", "kato " * 70, "hundo"] * 2


@given(st.lists(st.integers(0, 300), max_size=40), st.integers(1, 1000))
def test_shares_hold_each_line_once_and_are_bounded(lengths, size):
    found = shares(lengths, size)
    assert sorted(at for each in found for at in each) == list(range(len(lengths)))
    assert all(sum(lengths[at] for at in each[:-1]) <= size for each in found)


def test_a_translator_pickles_by_its_arguments_and_loads_once(tmp_path, monkeypatch):
    shutil.copytree(STORED, tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    model = lasyn.load("model", precision="int8")
    monkeypatch.chdir(tmp_path / "model")
    data = pickle.dumps(model)
    copy = pickle.loads(data)
    assert len(data) < 1000 and copy is pickle.loads(data) is pickle.loads(pickle.dumps(copy))
    assert copy.translate(LINES) == model.translate(LINES) != lasyn.load(".").translate(LINES)


def test_two_workers_give_one_workers_results(monkeypatch, tmp_path):
    monkeypatch.setattr("lasyn.translator.SHARE", 200)
    monkeypatch.chdir(tmp_path)
    Path("terms.csv").write_text("hundo,fox\n")
    requests = [{"ban": ["cat"]} if at % 3 else {} for at in range(len(LINES))]

    def run(model):
        found = model.translate(LINES, requests=requests, glossary="terms.csv")
        return found + model.revise([x.text for x in found], LINES, voice="passive", tags=True)

    expected, shared = run(lasyn.load(STORED)), lasyn.load(STORED, workers=2)
    shared._pipeline.run = shared._pipeline.run_given = None  # so that this process cannot do it
    assert run(shared) == expected


@pytest.mark.parametrize("settings", [{"workers": 0}, {"workers": "2"}, {"workers": 1000}])
def test_a_wrong_number_of_workers_is_refused(settings):
    with pytest.raises(lasyn.InputError, match="--workers must be"):
        lasyn.load(STORED, **settings)
