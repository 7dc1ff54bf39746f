import gzip
import json
import os
import signal
import time
from pathlib import Path

import pytest

import lasyn
from commands import refusal, run, start
from lasyn.data.corpus import MAX_TAGS
from lasyn.data.synthetic import write_corpus
from lasyn.fairseq_ext.training.dataset import load_tags
from lasyn.storage.prepared import Prepared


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


def add(folder, **options):
    spm = folder / "data/sentencepiece.model"
    return prepare(folder, **{"train": None, "spm_model": spm, "test": folder / "a"} | options)


def test_a_split_is_added_and_nothing_else_changes(tmp_path):
    write_corpus(tmp_path / "a", 20, 0)
    whole = prepare(tmp_path, valid=tmp_path / "a", test=tmp_path / "a", out=tmp_path / "whole")
    prepare(tmp_path, valid=tmp_path / "a")
    mine = dict.fromkeys(("dict.mine.txt", "train.de-fr.fr.bin", "test1.xx-en.en.idx"), b"mine")
    for name, content in mine.items():
        (tmp_path / "data" / name).write_bytes(content)
    for _ in range(2):
        assert contents(add(tmp_path).folder) == contents(whole.folder) | mine
    assert mine.items() < contents(prepare(tmp_path).folder).items()


def test_an_added_split_leaves_the_tag_set_that_models_were_trained_with(tmp_path, caplog):
    write(tmp_path, xx="a\n", en="b b b\n", tags="X Y Y\n")
    tags = prepare(tmp_path).tags
    write(tmp_path, tags="X NEW X\n")
    data = add(tmp_path)
    assert (data.tags, stored(data, "test", "tags")) == (tags, [["X", "Y", "X", "</s>"]])
    assert "lacks (NEW); they are stored as Y" in caplog.text
    write(tmp_path, tags="P Q R\n")
    with pytest.raises(lasyn.InputError, match="tag it as the training text"):
        add(tmp_path)


def test_a_split_that_does_not_fit_the_folder_is_refused(tmp_path):
    write_corpus(tmp_path / "a", 20, 0)
    other = prepare(tmp_path, out=tmp_path / "other", vocab_size=50).folder
    before = contents(prepare(tmp_path).folder)
    for flag, options in {
        "--spm-model": {"spm_model": other / "sentencepiece.model"},
        "--lowercase": {"lowercase": True},
        "--no-tags": {"no_tags": True},
    }.items():
        with pytest.raises(lasyn.InputError, match=f"{flag} differs .* remove its train"):
            add(tmp_path, **options)
    assert contents(tmp_path / "data") == before
    assert list(add(tmp_path, lowercase=True, overwrite=True).splits) == ["test"]


def test_the_users_sentencepiece_model_in_the_folder_stays_the_users(tmp_path):
    write_corpus(tmp_path / "a", 20, 0)
    model = prepare(tmp_path, out=tmp_path / "other").subwords().model
    mine = tmp_path / "data/sentencepiece.model"
    mine.parent.mkdir()
    mine.write_bytes(model)
    for _ in range(2):
        assert prepare(tmp_path, spm_model=mine).subwords().model == model
        with pytest.raises(lasyn.InputError, match="sentencepiece.model: exists"):
            prepare(tmp_path, vocab_size=50)


# Workers note their ids and then hang, so that the test can act while the command runs.
HANG = """
import os, time, lasyn.data.encoding as encoding
def hang(*_):
    os.write(1, b"%d " % os.getpid())
    time.sleep(300)
encoding.Encoder.__call__ = hang
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_running_prepare_holds_its_folder_and_takes_its_workers_with_it(tmp_path, stop):
    write_corpus(tmp_path / "a", 600, 0)
    flags = ["--source-lang", "xx", "--target-lang", "en", "--no-tags", "--workers", "2"]
    flags += ["--train", tmp_path / "a", "--out", tmp_path / "data"]
    process = start(tmp_path, "lasyn", "prepare", *flags, setup=HANG)
    try:
        wait_until(lambda: len((tmp_path / "out").read_text().split()) == 2)
        with pytest.raises(lasyn.InputError, match="another lasyn command is writing"):
            prepare(tmp_path)
        os.kill(process.pid, stop)
        wait_until(lambda: not any(map(is_running, (tmp_path / "out").read_text().split())))
        process.join()
    finally:
        process.kill()
    assert (tmp_path / "data").exists() == (stop == signal.SIGKILL)
    assert not [path for path in prepare(tmp_path).folder.iterdir() if path.name[0] == "."]


def test_the_most_tags_fit_in_a_small_folder(tmp_path):
    words = [f"w{number}" for number in range(MAX_TAGS + 1)]
    write(tmp_path, **dict.fromkeys(("xx", "en", "tags"), "\n".join(words[:-1])))
    data = prepare(tmp_path, vocab_size=2000)
    assert len(data.tags) == MAX_TAGS + 2
    assert sum(map(len, contents(data.folder).values())) < 500_000
    counts = Prepared.open(data.folder).counts()
    first_piece = data.subwords().encode("w1999")[0]
    assert counts[data.tags.index("w1999")].nonzero().tolist() == [[first_piece]]
    assert counts.sum() == sum(map(len, stored(data, "train", "en")))
    write(tmp_path, **dict.fromkeys(("xx", "en", "tags"), "\n".join(words)))
    with pytest.raises(lasyn.InputError, match="a.tags:2001: over 2,000 different tags"):
        prepare(tmp_path)
