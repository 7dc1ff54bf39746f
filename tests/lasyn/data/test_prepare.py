import gzip
import json

import pytest

import lasyn
from commands import refusal, run
from lasyn.data.synthetic import write_corpus
from lasyn.fairseq_ext.training.dataset import load_tags


def prepare(folder, **options):
    fixed = {
        "source_lang": "xx",
        "target_lang": "en",
        "train": folder / "a",
        "out": folder / "data",
    }
    tags = {} if {"tagger", "no_tags"} & set(options) else {"tags_from": "tags"}
    return lasyn.prepare(lasyn.PrepareOptions(**fixed | tags | {"vocab_size": 90} | options))


def write(folder, **texts):
    for suffix, text in texts.items():
        (folder / f"a.{suffix}").write_text(text, "utf-8")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def stored(data, split, side):
    names = data.tags if side == "tags" else data.subwords().pieces
    rows = load_tags(data.prefix(split, side))
    return [[names[index] for index in rows[row]] for row in range(len(rows))]


def test_windows_files_gzip_and_workers_give_the_same_folder(tmp_path):
    write_corpus(tmp_path / "a", 1600, 0)
    for suffix in ("xx", "en", "tags"):
        text = "\ufeff" + (tmp_path / f"a.{suffix}").read_text().rstrip()
        text = text.replace("\n", "\r\n").replace(" ", "\u2028", 5).replace(" ", "\t", 99)
        text += "\r\n \r\n\r\n" * (suffix == "en")
        (tmp_path / f"b.{suffix}.gz").write_bytes(gzip.compress(text.encode()))
    clean = prepare(tmp_path, workers=1)
    messy = prepare(tmp_path, train=tmp_path / "b", out=tmp_path / "other", workers=2)
    assert contents(messy.folder) == contents(clean.folder)


def test_training_drops_and_counts_what_a_test_set_keeps(tmp_path):
    write(tmp_path, xx="a a\n\na\na a a\na\n", en="b\nb\n\nb\nb b\n", tags="X\nX\n\nX\nX Y\n")
    data = prepare(tmp_path, test=tmp_path / "a", max_length=3)
    assert data.splits["train"] == {"kept": 2, "blank": 2, "too_long": 1}
    assert stored(data, "train", "tags") == [["X", "</s>"], ["X", "Y", "</s>"]]
    assert list(map(len, stored(data, "test", "xx"))) == [3, 1, 2, 4, 2]


def test_special_words_load_in_fairseqs_dictionary(tmp_path):
    from fairseq.data import Dictionary

    line = "<unk> </s> <pad> <s> #fairseq:overwrite\n" * 9
    write(tmp_path, xx=line, en=line)
    data = prepare(tmp_path, no_tags=True)
    assert Dictionary.load(str(data.folder / "dict.en.txt")).symbols == data.subwords().pieces
    assert "".join(stored(data, "train", "en")[0][:-1]) == "▁" + line.split("\n")[0].replace(
        " ", "▁"
    )


def test_spacy_sees_the_raw_sentence_before_lowercasing(tmp_path, spacy_model):
    write(tmp_path, xx="x\n", en="Bill doesn't visit the US.\n")
    data = prepare(tmp_path, tagger=spacy_model, lowercase=True)
    (pieces,), (tags,) = stored(data, "train", "en"), stored(data, "train", "tags")
    assert "".join(pieces) == "▁bill▁doesn't▁visit▁the▁us.</s>"
    assert [tag for tag in tags if tag != "<cont>"] == [
        "NNP",
        "VBZ",
        "RB",
        "VB",
        "DT",
        "NNP",
        ".",
        "</s>",
    ]
    assert data.meanings["NNP"] == "noun, proper singular"
    assert "PROPN/Number=Sing" in prepare(tmp_path, tagger=spacy_model, tagset="morph").tags


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ({"en": "b\n" * 4}, "a.xx has 3 lines but .*a.en has 4"),
        ({"tags": "X\n"}, "a.xx has 3 lines but .*a.tags has 1"),
        ({"tags": "X\nX Y\nX\n"}, "a.en:2 has 1 words but .*a.tags:2 has 2 tags"),
        ({"tags": "X\n</s>\nX\n"}, "a.tags:2: .* reserved"),
        ({"xx": "\n\n\n"}, "no pair of sentences"),
    ],
)
def test_files_that_do_not_fit_are_refused_before_any_output(tmp_path, texts, message):
    write(tmp_path, **{"xx": "a\n" * 3, "en": "b\n" * 3, "tags": "X\n" * 3} | texts)
    with pytest.raises(lasyn.InputError, match=message):
        prepare(tmp_path)
    assert not (tmp_path / "data").exists()


def test_the_command_reports_and_refuses(tmp_path):
    write(tmp_path, xx="a\n\n", en="b\nb\n")
    command = ["lasyn", "prepare", "--source-lang", "xx", "--target-lang", "en", "--no-tags"]
    command += ["--out", tmp_path / "data", "--train"]
    assert "1 pairs; dropped 1 with a blank side" in run(*command, tmp_path / "a").out
    assert "b.xx: no such file" in refusal(*command, tmp_path / "b")
    assert json.loads((tmp_path / "data/lasyn.json").read_text())["version"] == 1


def test_preparing_again_leaves_no_split_of_the_old_vocabulary(tmp_path):
    write_corpus(tmp_path / "a", 20, 0)
    prepare(tmp_path, test=tmp_path / "a")
    (tmp_path / "data/notes.txt").write_text("mine")
    names = set(contents(prepare(tmp_path, vocab_size=50).folder))
    assert "notes.txt" in names
    assert not [name for name in names if name.startswith("test")]
