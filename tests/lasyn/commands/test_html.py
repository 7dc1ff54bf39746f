import re

import pytest

import lasyn
from commands import refusal, run

MODEL = "multi30k-de-en"


@pytest.mark.parametrize("flag", ["--input", "--tag-templates", "--glossary", "--language-file"])
def test_the_page_never_replaces_a_file_that_is_read(tmp_path, flag):
    (tmp_path / "mine").write_text("DT NN\n")
    (tmp_path / "link").symlink_to("mine")
    flags = flag, tmp_path / "mine", "--html", tmp_path / "link", "--overwrite"
    assert "link: is the " in refusal("lasyn", "translate", MODEL, *flags)
    assert (tmp_path / "mine").read_text() == "DT NN\n"


def test_the_page_never_replaces_redirected_input(tmp_path):
    (tmp_path / "in.de").write_text("Ein Hund.\n")
    setup = f"import os; os.dup2(os.open({str(tmp_path / 'in.de')!r}, os.O_RDONLY), 0)"
    flags = "--html", tmp_path / "in.de", "--overwrite"
    assert "is the input" in refusal("lasyn", "translate", MODEL, *flags, setup=setup)
    assert (tmp_path / "in.de").read_text() == "Ein Hund.\n"


def test_the_page_replaces_only_a_page_unless_told(tmp_path):
    page = tmp_path / "index.html"
    page.write_text("<!doctype html><title>Mine</title>")
    assert "--overwrite" in refusal("lasyn", "translate", "not even a model", "--html", page)
    assert "Mine" in page.read_text()
    run("lasyn", "translate", MODEL, "--html", page, "--overwrite", stdin="Ein Hund.")
    run("lasyn", "translate", MODEL, "--html", page, stdin="Ein Mann.")
    assert "Ein Mann." in page.read_text("utf-8")


def test_the_page_shows_what_a_control_changed(tmp_path):
    free, past = (
        lasyn.Hypothesis(text, -1.0, text.split(), ["DT", "NN", tag])
        for text, tag in (("a dog runs", "VBZ"), ("a dog ran", "VBD"))
    )
    results = [
        lasyn.Translation("one", [past], status="met", free=free),
        lasyn.Translation("two", [free], status="failed", warnings=["no <i>verb"]),
    ]
    lasyn.write_page(results, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    marked = re.findall(r'class="word (\w+)".*?<span>(\w+)', page)
    assert marked == [("lost", "runs"), ("new", "ran")]
    assert re.findall(r'class="status \w+">(\w+)', page) == ["met", "failed"]
    assert "no &lt;i&gt;verb" in page
