"""A fault in a language file or a manifest is named by its file and key."""

import json
import shutil
from pathlib import Path

import pytest

import lasyn
from lasyn.controls.named import check_controls
from lasyn.errors import InputError
from lasyn.languages.features import check_features
from lasyn.languages.schema import Language
from lasyn.languages.shipped import FOLDER, GENERAL
from lasyn.storage.prepared import Prepared

HERE = Path(__file__).parent
GRAFTED = HERE.parent / "grafting/grafted-v1"
LANGUAGE = r"""
[forms]
endings = "s ed"
stems = ["run ran", "go went"]

[inflections]
PAST = { tags = "_/Past/Ind", spell = [['<1>s?', '<2>'], ['(\w+)s', '\1ed']] }

[tense.classes]
NOW = { tags = "_/Pres" }

[tense.past]
meaning = "the past"
change = [{ at = "@ NOW", word = "(a)re", to = 'were' }]
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"go went"', '"go"', "inflections.PAST.*'go' of forms.stems has no column 2"),
        (r"\1ed", r"\3ed", "inflections.PAST.*invalid group reference 3"),
        ("'were'", r"'w\2'", "tense.past.*invalid group reference 2"),
        ("[forms]", 'name = "German"\n[forms]', "name: must be a table"),
        ("endings", "ending", "forms.ending: unknown key"),
        ("_/Past/Ind", "_/Pst/Ind", "inflections.PAST.tags: no tag has the feature Pst.*Past"),
        ("_/Pres", "_/Prs", "tense.classes.NOW.tags: no tag has the feature Prs"),
        ("{ tags", "{ tag", "inflections.PAST.tag: unknown key"),
        ("NOW = { tags", "NOW = { tag", "tense.classes.NOW.tag: unknown key"),
        ("(a)re", "(are", r"tense.past.change\[1\].word: missing \)"),
        ("[forms]", '[gender]\nfeminine = "die"\n[forms]', "gender"),
        ("[forms]", "version = 99\n[forms]", "format version 99"),
    ],
)
def test_faults_of_a_language_file(tmp_path, old, new, message):
    def check(text):
        (tmp_path / "own.toml").write_text(text)
        check_controls(language := Language.read(tmp_path / "own.toml"))
        check_features(language)

    check(LANGUAGE)
    with pytest.raises(InputError, match=f"own.toml: .*{message}"):
        check(LANGUAGE.replace(old, new))


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.toml")), ids=lambda path: path.stem)
def test_the_shipped_files_have_no_fault(path):
    check_controls(language := Language.read(path))
    check_features(language)
    assert language.controls


def test_no_general_table_is_taken_for_a_control():
    assert {*GENERAL} == {*Language.model_fields, "build"}


def edited(folder, name, tmp_path, edit):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    fields = json.loads((tmp_path / name).read_text())
    edit(fields)
    (tmp_path / name).write_text(json.dumps(fields))
    return tmp_path


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda x: x["tags"]["DT"].pop("share"), "tags.DT.share: is missing"),
        (lambda x: x.update(target_lang=5), "target_lang: must be a valid string"),
        (lambda x: x["base"]["architecture"].update(heads=2), "base.architecture.heads: unknown"),
        (lambda x: x["base"].update(kind="other"), "base.kind: must be"),
        (lambda x: x["base"]["search"].update(beams=2), "base.search.beams: unknown"),
        (lambda x: x["base"]["text"].pop("prefix"), "base.text.*prefix"),
    ],
)
def test_faults_of_a_graft(tmp_path, edit, message):
    with pytest.raises(InputError, match=f"graft.json: .*{message}"):
        lasyn.load(edited(GRAFTED, "graft.json", tmp_path, edit))


def test_faults_of_the_other_manifests(tmp_path):
    stored = HERE.parent / "fixtures/v1"
    model = edited(stored / "model", "config.json", tmp_path / "m", lambda x: x["model"].pop("dim"))
    with pytest.raises(InputError, match="config.json: model.dim: is missing"):
        lasyn.load(model)
    data = edited(stored / "data", "lasyn.json", tmp_path / "d", lambda x: x.update(tags="DT"))
    with pytest.raises(InputError, match="lasyn.json: tags: must be a valid list"):
        Prepared.open(data)


def test_a_language_file_inside_a_model_opens_with_the_keys_that_were_ignored(tmp_path, caplog):
    folder = edited(GRAFTED, "graft.json", tmp_path, lambda x: x.update(own_language=True))
    text = (HERE / "language-v1/language.toml").read_text("utf-8")
    (folder / "language.toml").write_text(text.replace("[forms]", '[forms]\nending = "s"'), "utf-8")
    assert "formality" in {each.name for each in lasyn.load(folder).controls()}
    assert "forms.ending: unknown key, which is ignored" in caplog.text
