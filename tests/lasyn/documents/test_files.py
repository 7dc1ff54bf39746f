"""Files and folders: what is written where, and what is never replaced."""

import shutil
from pathlib import Path

import pytest

from engines import Fake, shout
from lasyn import InputError
from lasyn.documents.run import convert_files


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"a.txt": "Hello", "sub/b.md": "# Hello", "c.pot": 'msgid "Bye"\nmsgstr ""\n'}
    for name, text in (files | {"broken.json": "{", "logo.png": "x", ".git/d.txt": "x"}).items():
        (path := Path("in", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def convert(paths, out, engine=None, **settings):
    return convert_files(engine or Fake(), paths, out, settings.pop("options", {}), **settings)


def written(folder):
    return sorted(str(x.relative_to(folder)) for x in Path(folder).rglob("*") if x.is_file())


def test_a_folder_is_mirrored_and_a_broken_file_stops_no_other():
    fake, told = Fake(), []
    reports = convert("in", "out", fake, progress=lambda *state: told.append(state))
    assert written("out") == [".lasyn-documents.json", "a.txt", "c.po", "sub/b.md"]
    assert Path("out/sub/b.md").read_text() == "# HELLO"
    assert [x.error.split(":")[0] for x in reports if x.error] == ["in/broken.json"]
    assert [x.name for x in reports if x.skipped] == ["in/logo.png"]
    assert told[:2] == [("in/a.txt", 0, 1), ("in/a.txt", 1, 1)]


def test_a_segment_is_translated_once_for_all_files():
    shutil.copy("in/a.txt", "in/again.txt")
    convert(["in/a.txt", "in/again.txt"], "out", fake := Fake())
    assert (fake.asked, Path("out/again.txt").read_text()) == (["Hello"], "HELLO")


@pytest.mark.parametrize(
    ("paths", "out", "file"),
    [
        ("in/a.txt", "de.txt", "de.txt"),
        ("in/a.txt", "de", "de/a.txt"),
        ("in/a.txt", "v1.0/", "v1.0/a.txt"),
        (["in/sub", "in/a.txt"], "de", "de/sub/b.md"),
    ],
)
def test_where_a_file_goes(paths, out, file):
    convert(paths, out)
    assert "HELLO" in Path(file).read_text()


def test_an_output_inside_the_folder_is_not_read_the_next_time():
    for _ in range(2):
        convert("in/sub", "in/sub/de")
    assert written("in/sub/de") == [".lasyn-documents.json", "b.md"]


def test_only_its_own_unedited_files_are_replaced():
    convert("in", "out")
    (again,) = convert("in/sub/b.md", "out/sub/b.md", Fake(str.lower))
    assert (again.error, Path("out/sub/b.md").read_text()) == (None, "# hello")
    Path("out/a.txt").write_text("Edited")
    Path("mine.txt").write_text("Mine")
    for out, reason in (("out/a.txt", "was edited"), ("mine.txt", "did not write it")):
        before, fake = Path(out).read_text(), Fake()
        assert reason in convert("in/a.txt", out, fake)[0].error
        assert (Path(out).read_text(), fake.asked) == (before, [])
        convert("in/a.txt", out, overwrite=True)
        assert Path(out).read_text() == "HELLO"


def test_the_list_of_version_1_is_read():
    shutil.copytree(Path(__file__).parent / "written-v1", "out")
    convert("in/a.txt", "out", Fake(str.lower))
    assert Path("out/a.txt").read_text() == "hello"
    Path("out/.lasyn-documents.json").write_text('{"version": 2, "files": {}}')
    assert "from a newer lasyn" in convert("in/a.txt", "out")[0].error


def test_a_file_that_is_saved_during_the_work_is_not_lost():
    def slowly(text):
        Path("de.txt").write_text("Mine")
        return shout(text)

    assert convert("in/a.txt", "de.txt", Fake(slowly))[0].error
    assert Path("de.txt").read_text() == "Mine"


def test_an_interrupted_run_leaves_the_earlier_file():
    def interrupt(_):
        raise KeyboardInterrupt

    convert("in/a.txt", "out")
    with pytest.raises(KeyboardInterrupt):
        convert("in/a.txt", "out", Fake(interrupt))
    assert Path("out/a.txt").read_text() == "HELLO"


@pytest.mark.parametrize(
    ("paths", "out", "options", "message"),
    [
        ("in/a.txt", "in/a.txt", {}, "one of the files that are read"),
        ("in/a.txt", "link.txt", {}, "one of the files that are read"),
        ("in", "in", {}, "one of the files that are read"),
        ("in/a.txt", "a.txt", {"glossary": "a.txt"}, "one of the files that are read"),
        (["in/a.txt", "a.txt"], "out", {}, "would both be written"),
        (["in/a.txt", "in/c.pot"], "out.txt", {}, "must be a folder"),
        ("in/a.txt", "out.docx", {}, "keeps its format"),
        ("empty", "out", {}, "has no documents"),
        ("in", "out", {"variants": 3}, "--variants does not apply"),
    ],
)
def test_refusals_come_before_any_writing(paths, out, options, message):
    Path("link.txt").symlink_to("in/a.txt")
    Path("a.txt").write_text("Terms")
    Path("empty").mkdir()
    before = written(".")
    with pytest.raises(InputError, match=message):
        convert(paths, out, options=options, overwrite=True)
    assert (written("."), Path("in/a.txt").read_text()) == (before, "Hello")


def test_a_named_file_that_is_missing_or_unknown_is_an_error():
    errors = [each.error for each in convert(["no.txt", "in/logo.png", "in/a.txt"], "out")]
    assert errors[0] == "no.txt: No such file or directory"
    assert errors[1].startswith("in/logo.png: unknown format")
    assert errors[2] is None


def test_checking_writes_nothing():
    before = written(".")
    (report,) = convert("in/a.txt", None, revising=True)
    assert [(x.kind, x.text, x.message) for x in report.findings] == [("change", "Hello", "HELLO")]
    assert written(".") == before
