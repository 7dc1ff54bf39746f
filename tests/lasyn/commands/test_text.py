"""No text is lost or misread in silence, in either kind of shipped model."""

import json
import re
from functools import cache

import pytest

import lasyn
from commands import refusal, run

load = cache(lasyn.load)
CAPTIONS, GRAFTED = "multi30k-de-en", "t5-small-en-de"
PARAGRAPHS = {
    CAPTIONS: [
        "Dr. Weber steht am 3. Mai vor einem Haus.",
        "Ein Mann kauft z. B. Obst für 3,50 Euro.",
        "Eine Frau hält ein Schild mit der Aufschrift „Halt!“",
        "Zwei Kinder spielen am Strand.",
    ],
    GRAFTED: [
        "Dr. Smith came at 8.30 on Monday.",
        "He paid $3.50 for tea, e.g. at the U.S. border.",
        '"Why?" she asked.',
        'He said: "It was cold."',
        "Nobody laughed.",
    ],
}


@pytest.mark.parametrize("name", PARAGRAPHS)
def test_a_paragraph_keeps_all_its_sentences(name):
    sentences = PARAGRAPHS[name]
    whole, *alone = load(name).translate([" ".join(sentences), *sentences])
    assert all(each.text for each in alone)
    assert whole.text == " ".join(each.text for each in alone)
    assert whole.hypotheses[0].tags == [tag for each in alone for tag in each.hypotheses[0].tags]
    unsplit = load(name).translate(sentences, no_split=True)
    assert [each.text for each in unsplit] == [each.text for each in alone]


def test_a_line_stays_whole_when_told_and_under_a_template():
    line, model = "Ein Hund läuft. Eine Frau liest. Zwei Kinder spielen.", load(CAPTIONS)
    assert model.translate(line)[0].text.count(".") == 3
    assert model.translate(line, no_split=True)[0].text.count(".") < 3
    (followed,) = model.translate(line, tag_templates=["DT NN VBZ ."])
    assert followed.hypotheses[0].tags == ["DT", "NN", "VBZ", "."]


@pytest.mark.parametrize("name", PARAGRAPHS)
def test_invisible_characters_change_nothing(name):
    line = PARAGRAPHS[name][-1]
    marked = [line[:3] + mark + line[3:] for mark in "\u00ad\u200b\u2060\u200e"]
    assert len({each.text for each in load(name).translate([line, *marked])}) == 1


@pytest.mark.parametrize("name", PARAGRAPHS)
def test_unknown_characters_come_back_or_with_raw_are_named_with_their_line(name):
    text = "Tom\n你好 Tom\nTom 🙂\n"
    _, greeting, smile = load(name).translate(text.splitlines())
    assert ("你好" in greeting.text, smile.text[-2:]) == (True, " 🙂")
    done = run("lasyn", "translate", name, "--beam", 1, "--raw", stdin=text)
    warnings = [line for line in done.err.splitlines() if "does not know" in line]
    assert warnings == [
        "lasyn: warning: standard input:2: the model does not know 你 好",
        "lasyn: warning: standard input:3: the model does not know 🙂",
    ]
    assert len(done.out.splitlines()) == 3


def test_a_failed_control_gives_the_free_translation_and_strict_exits_1():
    text = "Ein Mann trägt einen Hut.\nEin Hund läuft.\n"
    command = "lasyn", "translate", CAPTIONS
    done = run(*command, "--json", "--prefix", "你", stdin=text)
    rows = list(map(json.loads, done.out.splitlines()))
    assert [(row["status"], row["hypotheses"][0]["text"]) for row in rows] == [
        ("failed", each.text) for each in load(CAPTIONS).translate(text.splitlines())
    ]
    assert re.search("warning: standard input:2: .*the model cannot write '你'", done.err)
    strict = run(*command, "--strict", "--prefix", "你", stdin=text, check=False)
    assert (strict.code, len(strict.out.splitlines())) == (1, 2)
    assert run(*command, "--strict", "--prefix", "a", stdin=text).out == strict.out


@pytest.mark.parametrize("name", PARAGRAPHS)
def test_scoring_a_translation_gives_its_score_and_tags(name, tmp_path):
    source = PARAGRAPHS[name][-1]
    (best,) = load(name).translate(source, raw=True)[0].hypotheses
    (tmp_path / "source").write_text(f"{source}\n\n{'a ' * 2000}\n", "utf-8")
    (tmp_path / "target").write_text(f"{best.text}\n\nb\n", "utf-8")
    flags = "--source", tmp_path / "source", "--target", tmp_path / "target"
    done = run("lasyn", "score", name, "--json", *flags, check=False)
    (scored,), *others = (json.loads(line)["hypotheses"] for line in done.out.splitlines())
    assert (scored["score"], scored["tags"]) == (pytest.approx(best.score, abs=1e-4), best.tags)
    assert others == [[], []]
    assert "source:3: " in done.refusal()
    (tmp_path / "target").write_text("a\n")
    assert "source has 3 lines but" in refusal("lasyn", "score", name, *flags)


def test_a_grafted_model_lists_its_controls_and_tags():
    assert "--formality informal" in run("lasyn", "controls", GRAFTED).out
    rows = {
        line.split()[0]: line.split() for line in run("lasyn", "tags", GRAFTED).out.splitlines()
    }
    assert "du" in rows["PPER/informal"]
