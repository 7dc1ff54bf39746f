"""A table that is added to a language file is a control everywhere, with no change of source."""

import json
import re
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

import lasyn
from commands import run, start
from lasyn.languages.shipped import FOLDER

MODEL, SOURCE, NEGATED = "multi30k-de-en", "Ein Mann schläft.", "a man is not sleeping."
NEGATION = """
[negation.classes]
NOT = { words = "not" }
BE = { words = "is|are|was|were" }

[negation.negative]
meaning = "not after a form of be"
pattern = "_* NOT _*"
rewrite = [{ from = "(verb: BE)", to = "verb {not}" }]
"""


@pytest.fixture(scope="module")
def language(tmp_path_factory):
    path = tmp_path_factory.mktemp("language") / "own.toml"
    path.write_text((FOLDER / "en.toml").read_text("utf-8") + NEGATION, "utf-8")
    return path


def test_in_the_command(language):
    own = MODEL, "--language-file", language
    assert "--control negation=negative" in run("lasyn", "controls", *own).out
    done = run("lasyn", "translate", *own, "--control", "negation=negative", stdin=SOURCE)
    assert done.out == NEGATED + "\n"
    row = json.dumps({"text": SOURCE, "negation": "negative", "control": "a button"})
    answer = json.loads(run("lasyn", "translate", *own, "--jsonl", stdin=row).out)
    assert (answer["hypotheses"][0]["text"], answer["control"]) == (NEGATED, "a button")


def test_in_python(language):
    model = lasyn.load(MODEL, language_file=language)
    assert model.translate(SOURCE, negation="negative")[0].text == NEGATED
    requests = [{"tense": "past"}, {"negation": None}]
    found = model.translate([SOURCE] * 2, control={"negation": "negative"}, requests=requests)
    assert [each.text for each in found] == ["a man was not sleeping.", "a man is sleeping."]
    with pytest.raises(lasyn.InputError, match="--control negation must be negative, not never"):
        model.translate(SOURCE, negation="never")
    with pytest.raises(lasyn.InputError, match="--tense is given as both past and future"):
        model.translate(SOURCE, tense="future", control="tense=past")


def test_in_the_api_and_on_the_page(language, tmp_path):
    server = start(tmp_path, "lasyn", "serve", MODEL, "--language-file", language, "--port", 0)
    try:
        while not (url := re.search(r"http://127.0.0.1:\d+(?= )", (tmp_path / "out").read_text())):
            server.join(0.05)
            assert server.is_alive(), (tmp_path / "err").read_text()
        body = {"q": SOURCE, "negation": "negative"}
        answer = httpx.post(f"{url[0]}/translate", json=body, timeout=120, trust_env=False)
        assert answer.json()["translatedText"] == NEGATED
        if not (chromium := shutil.which("chromium")):
            pytest.skip("apt-get install chromium")
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=chromium).new_page()
            page.goto(url[0])
            page.get_by_role("radiogroup", name="Negation").get_by_text("negative").click()
            page.get_by_label("German").fill(SOURCE)
            expect(page.locator("#lines mark")).to_have_text("not", timeout=60_000)
            expect(page.locator("#command")).to_contain_text("--control negation=negative")
    finally:
        server.terminate()
        server.join()
