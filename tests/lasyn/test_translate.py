import json
import math
import subprocess
import sys
from html.parser import HTMLParser

import pytest
import torch
from safetensors.torch import load_file

import lasyn
from commands import refusal, run
from lasyn.models.checkpoints import allow_fairseq_types

SENTENCE = "kato nigra birdon sekvas ."
PASSIVE = "a bird is followed by a black cat ."
PASSIVE_TAGS = "DT NN VBZ VBN IN DT JJ NN ."


def test_output_line_n_is_input_line_n(model, translator):
    lines = [SENTENCE, "", "kato " * 64, "kato " * 63, " \t", "urso katon vokas ."]
    done = run("lasyn", "translate", model, stdin="\ufeff" + "\r\n".join(lines), check=False)
    assert done.out.split("\n")[:-1] == [translator.translate(line)[0].text for line in lines]
    assert [bool(line) for line in done.out.splitlines()] == [True, False, False, True, False, True]
    assert "input:3: a sentence of 319 characters is too long for the model" in done.refusal()


@pytest.mark.parametrize(("in_text", "in_tags"), [(0, 2), (2, 0)])
def test_blank_lines_at_the_end_of_one_file_do_no_harm(model, tmp_path, in_text, in_tags):
    (tmp_path / "tags").write_text(f"{PASSIVE_TAGS}\n" + " \n" * in_tags)
    text = f"{SENTENCE}\n" + "\n" * in_text
    done = run("lasyn", "translate", model, "--tag-templates", tmp_path / "tags", stdin=text)
    assert done.out == f"{PASSIVE}\n" + "\n" * in_text


def test_json_lines_and_templates(model, tmp_path):
    (tmp_path / "tags").write_bytes(f"\ufeff{PASSIVE_TAGS}\r\n\r\n".replace(" ", "\t").encode())
    done = run(
        "lasyn",
        "translate",
        model,
        "--json",
        "--tag-templates",
        tmp_path / "tags",
        stdin=f"{SENTENCE}\n\n",
    )
    first, blank = map(json.loads, done.out.splitlines())
    assert first["hypotheses"][0].pop("score") < 0
    expected = {"text": PASSIVE, "words": PASSIVE.split(), "tags": PASSIVE_TAGS.split()}
    assert first == {"source": SENTENCE, "hypotheses": [expected]}
    assert blank == {"source": "", "hypotheses": []}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--tag-pattern", "_* VBM _*"], "unknown tag VBM; the model's nearest are VB"),
        (["--tag-pattern", "EX _*", "--forbid-tags", "EX"], "no sentence can match"),
        (["--tag-pattern", "(DT"], "column 4"),
        (["--variants", "51"], "between 1 and 50"),
        (["--variants", "2", "--nbest", "2"], "exclude each other"),
        (["--beam", "0"], "--beam"),
        (["--device", "cuda:99"], "not available"),
        (["--input", "no such file"], "no such file: No such file"),
        (["--tag-pattern", "_{40}", "--max-len-b", "3"], "standard input:1: nothing fits"),
    ],
)
def test_bad_requests_get_one_line(model, flags, message):
    assert message in refusal("lasyn", "translate", model, *flags, stdin=SENTENCE)


def test_bad_templates_are_refused_before_any_output(model, tmp_path):
    for text, message in (("DT\nNN\n", "has 1 lines but"), ("DT nn\n", "tags:1: unknown tag nn")):
        (tmp_path / "tags").write_text(text)
        done = run(
            "lasyn",
            "translate",
            model,
            "--tag-templates",
            tmp_path / "tags",
            stdin=SENTENCE,
            check=False,
        )
        assert message in done.refusal()
        assert not done.out


def test_controls_from_python(translator):
    (result,) = translator.translate(SENTENCE, tag_pattern="_* VBZ VBN _*", forbid_tags="VBG")
    assert result.text == PASSIVE
    (result,) = translator.translate(SENTENCE, variants=4)
    assert len({tuple(each.tags) for each in result.hypotheses}) == 4
    assert [h.score for h in result.hypotheses] == sorted(
        (h.score for h in result.hypotheses), reverse=True
    )


def test_scoring_gives_the_search_score_and_posteriors(translator):
    (best,) = translator.translate(SENTENCE)[0].hypotheses
    assert translator.score(SENTENCE, best.text).score == pytest.approx(best.score, abs=1e-5)
    scored = translator.score(SENTENCE.upper(), PASSIVE)
    assert [max(each, key=each.get) for each in scored.posteriors] == PASSIVE_TAGS.split()
    assert all(math.isclose(sum(each.values()), 1, abs_tol=1e-5) for each in scored.posteriors)
    assert 0 < min(scored.probabilities) < 0.6


def test_tags_lists_the_commonest_words(model):
    rows = {line.split()[0]: line for line in run("lasyn", "tags", model).out.splitlines()}
    assert "existential there" in rows["EX"]
    assert {"cat", "dog", "bird"} < set(rows["NN"].split())


def test_export_averages(checkpoint, model, tmp_path):
    allow_fairseq_types()
    state = torch.load(checkpoint, weights_only=True)
    name = "decoder.latent.prior.bias"
    state["model"][name] += 2
    torch.save(state, tmp_path / "other.pt")
    lasyn.export([checkpoint, tmp_path / "other.pt"], tmp_path / "mean", half=True)
    mean, single = (load_file(f / "model.safetensors")[name] for f in (tmp_path / "mean", model))
    torch.testing.assert_close(mean, (single + 1).half())


def test_translating_imports_neither_fairseq_nor_spacy(model):
    code = "import sys, lasyn; lasyn.load(sys.argv[1]).translate('kato'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, model], text=True).split()
    assert "torch" in modules
    assert not {"fairseq", "spacy"} & set(modules)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def test_the_page_marks_differences_and_needs_no_other_file(model, tmp_path):
    run(
        "lasyn",
        "translate",
        model,
        "--variants",
        "3",
        "--html",
        tmp_path / "page.html",
        stdin=SENTENCE,
    )
    elements = Page(tmp_path / "page.html").elements
    words = [attrs for _, attrs in elements if "data-hover" in attrs]
    assert all("P(word)" in word["data-hover"] for word in words)
    assert 0 < sum("new" in word["class"] for word in words) < len(words)
    assert not [attrs for _, attrs in elements if {"src", "href"} & set(attrs)]


def test_markup_stays_text(tmp_path):
    markup = '"><b onclick="x">{{ 7 * 7 }}&amp;'
    hypothesis = lasyn.Hypothesis(markup, -1.0, [markup], [markup], [0.5], [{markup: 1.0}])
    lasyn.write_page([lasyn.Translation(markup, [hypothesis], markup)], tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    assert page.text.count(markup) == 4
    assert not [tag for tag, attrs in page.elements if tag == "b" or "onclick" in attrs]
