"""`lasyn document` with a shipped model."""

import polib

from commands import refusal, run

MODEL = "t5-small-en-de"
PAGE = '<p>We have <b>not</b> received your payment.</p>\n<img alt="Open the window." src="a.png">'
SUBTITLE = "1\n00:00:01,000 --> 00:00:03,000\nWe have not received\nyour payment.\n"
ENGLISH = 'msgid "_Close"\nmsgstr ""\n\n#, python-format\nmsgid "Delete %(name)s"\nmsgstr ""\n'
FORMAL = """# Ihre Übersetzung
msgid "Enter your <b>name</b>, %s."
msgstr "Geben Sie  Ihren <b>Namen</b> ein, %s."

msgid "Settings"
msgstr "Einstellungen"
"""


def test_a_folder_is_translated_and_a_broken_file_is_named(tmp_path):
    (folder := tmp_path / "en").mkdir()
    files = {"a.html": PAGE, "a.srt": SUBTITLE, "a.pot": ENGLISH, "broken.json": "{"}
    for name, text in files.items():
        (folder / name).write_text(text)
    out = tmp_path / "de"
    done = run(
        "lasyn", "document", MODEL, folder, "--out", out, "--formality=informal", check=False
    )
    assert done.code == 1
    assert f"lasyn: error: {folder}/broken.json:1: is not valid JSON" in done.err
    assert done.err.splitlines()[-1] == "lasyn: 5 segments in 3 files, 1 file refused"
    page = (out / "a.html").read_text("utf-8")
    assert page.startswith("<p>Wir haben deine Zahlung <b>nicht</b> erhalten.</p>")
    assert page.endswith('<img alt="Öffne das Fenster." src="a.png">')
    assert (out / "a.srt").read_text().endswith("\nWir haben deine\nZahlung nicht erhalten.\n")
    label, message = (each.msgstr for each in polib.pofile(out / "a.po"))
    assert label.count("_") == 1 and "Close" not in label
    assert "%(name)s" in message and "Delete" not in message


def test_a_catalogue_is_checked_and_revised(tmp_path):
    (path := tmp_path / "de.po").write_text(FORMAL, "utf-8")
    command = ("lasyn", "document", MODEL, path, "--formality=informal")
    checked = run(*command, "--check", check=False)
    change = '"Geben Sie Ihren Namen ein, %s." -> "Gib deinen Namen ein, %s."'
    assert (checked.code, checked.out) == (1, f"{path}:3: {change}\n")
    assert list(tmp_path.iterdir()) == [path]
    done = run(*command, "--revise", "--out", tmp_path / "du.po")
    assert done.err == "lasyn: 2 segments in 1 file, 1 changed\n"
    informal = FORMAL.replace("Geben Sie  Ihren", "Gib deinen")
    assert (tmp_path / "du.po").read_text("utf-8").replace("  ", " ") == informal


def test_a_bad_request_is_refused_before_the_model_is_loaded(tmp_path):
    (path := tmp_path / "a.txt").write_text("Hello")
    assert "--out must say" in refusal("lasyn", "document", "none", path)
    assert "need a control" in refusal("lasyn", "document", "none", path, "--check")
    assert "are read" in refusal("lasyn", "document", "none", path, "--out", path, "--overwrite")
