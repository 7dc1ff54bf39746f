"""`lasyn revise` around a stand-in for the model, and once with a real one."""

import json

import pytest

from commands import run
from lasyn.cli import main
from lasyn.results import Control, Hypothesis, Outcome, Translation


class Informal:
    """Makes Sie du, cannot mend Ihr, and refuses a line with a bang."""

    def controls(self):
        return [Control("formality", "informal", "du")]

    def revise(self, drafts, sources, **settings):
        return list(map(self._one, drafts, sources or [""] * len(drafts)))

    def _one(self, draft, source):
        if "!" in draft:
            return Translation(source, [], "too loud", "failed")
        text = draft.replace("Sie", "du")
        status = "failed" if "Ihr" in draft else "already" if text == draft else "met"
        outcome = Outcome(0, "formality=informal", status, "no form" * (status == "failed"), text)
        return Translation(source, [Hypothesis(text, 0, [], [])], None, status, outcomes=[outcome])


@pytest.fixture
def revise(tmp_path, monkeypatch, capfdbinary):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("lasyn.commands.loading.open_model", lambda *_, **__: Informal())
    monkeypatch.setattr("lasyn.cli._print_warnings", lambda: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def call(text, *flags, control=("--formality", "informal")):
        (tmp_path / "de.txt").write_bytes(text.encode())
        code = None
        try:
            main(["revise", "model", "--input", "de.txt", *control, *flags])
        except SystemExit as error:
            code = error.code
        return code, *(each.decode() for each in capfdbinary.readouterr())

    return call


def test_all_else_comes_back_byte_for_byte(revise):
    text = "\ufeff  für Sie\t \r\n\r\n \nnichts\u00a0\nund Sie"
    assert revise(text) == (None, text.replace("Sie", "du"), "")


def test_a_line_with_an_error_is_named_and_not_lost(revise):
    assert revise("Sie\nSie!\n") == (1, "du\nSie!\n", "lasyn: de.txt:2: too loud\n")


def test_check_lists_what_breaks_the_request(revise):
    assert revise("nichts\ndu\n", "--check") == (None, "", "")
    code, out, _ = revise("nichts\nfür Sie\r\nIhr Hut\n", "--check")
    assert code == 1
    assert out.splitlines() == [
        'de.txt:2: formality=informal: "für Sie" -> "für du"',
        'de.txt:3: formality=informal: no form: "Ihr Hut"',
    ]
    code, out, _ = revise("nichts\nfür Sie\n", "--check", "--json")
    assert (code, json.loads(out)["line"]) == (1, 2)


def test_sources_come_from_a_file_or_a_field(revise, tmp_path):
    (tmp_path / "en.txt").write_text("one\ntwo\n")
    _, out, _ = revise("eins\nzwei", "--source", "en.txt", "--json")
    assert [json.loads(line)["source"] for line in out.splitlines()] == ["one", "two"]
    code, out, _ = revise("eins\nzwei\ndrei\n", "--source", "en.txt")
    assert (code, out) == ("lasyn: error: de.txt has 3 lines but en.txt has 2", "")
    _, out, _ = revise('{"id": 7, "text": "Sie", "source": "you"}', "--jsonl", control=())
    row = json.loads(out)
    assert (row["id"], row["source"], row["hypotheses"][0]["text"]) == (7, "you", "du")
    assert "input_source" not in row


def test_it_needs_a_control(revise):
    assert "give a control" in revise("Sie", control=())[0]


def test_with_a_real_model():
    text = "\ufeffKönnen Sie mir  helfen? 🙂\r\n\r\nÖl ist teuer.\t"
    done = run("lasyn", "revise", "t5-small-en-de", "--formality", "informal", stdin=text)
    assert done.out == text.replace("Können Sie", "Kannst du").replace("\r", "")  # `run` drops CR
