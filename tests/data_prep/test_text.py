"""The text pipelines, on small archives in the real layouts."""

import gzip
import io
import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# The ten XML files of IWSLT14's de-en.tgz, or that whole archive. It may not be redistributed.
REAL_IWSLT = os.environ.get("LASYN_TEST_IWSLT14")
SETS = ("TED.dev2010", "TEDX.dev2012", "TED.tst2010", "TED.tst2011", "TED.tst2012")


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / 'it\'s a "folder" $(of) mine'
    path.mkdir()
    return path


def run(script, source, out):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = [ROOT / "data-prep" / script, "--from", source, "--out", out, "--no-tags"]
    return subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)


def prepared(script, source, out):
    done = run(script, source, out)
    assert done.returncode == 0, done.stderr
    splits = json.loads((out / "lasyn.json").read_text())["splits"]
    return {split: tally["kept"] for split, tally in splits.items()}


def archive(path, files):
    with tarfile.open(path, "w:gz") as tar:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(text.encode())
            tar.addfile(info, io.BytesIO(text.encode()))


def lines(word, count):
    return "".join(f"{word} number {n} .\n" for n in range(count))


def segments(*texts):
    return (
        "<doc>\n"
        + "".join(f'<seg id="{n}"> {t} </seg>\n' for n, t in enumerate(texts))
        + "</doc>\n"
    )


def iwslt_training():
    head = "<url>u</url>\n<keywords>k</keywords>\n<talkid>1</talkid>\n<title>Title</title>\n"
    return {
        "de-en/train.tags.de-en.de": head + "viel zu lang im Vergleich\n" + lines("Satz", 45),
        "de-en/train.tags.de-en.en": head + "short\n" + lines("line\r", 45),
    }


def test_iwslt14(folder):
    tests = {
        f"de-en/IWSLT14.{name}.de-en.{language}.xml": segments(f"{name} &amp; more")
        for name in SETS
        for language in ("de", "en")
    }
    archive(folder / "de-en.tgz", iwslt_training() | tests)
    assert prepared("iwslt14.sh", folder / "de-en.tgz", folder / "out") == {
        "train": 44,
        "valid": 2,
        "test": 5,
    }
    assert (folder / "out/raw/train.en").read_text().startswith("Title\nline  number 0")
    assert (folder / "out/raw/test.en").read_text().splitlines() == [f"{n} & more" for n in SETS]


@pytest.mark.skipif(not REAL_IWSLT, reason="set LASYN_TEST_IWSLT14 to the archive")
def test_iwslt14s_real_evaluation_files(folder):
    with tarfile.open(REAL_IWSLT) as tar:
        real = {m.name: tar.extractfile(m).read().decode() for m in tar if m.name.endswith(".xml")}
    archive(folder / "de-en.tgz", iwslt_training() | real)
    assert prepared("iwslt14.sh", folder / "de-en.tgz", folder / "out")["test"] == 6750
    assert "<seg" not in (folder / "out/raw/test.en").read_text()


def test_wmt14(folder):
    corpora = {
        "europarl-v7": "training/europarl-v7",
        "commoncrawl": "commoncrawl",
        "nc-v9": "training/news-commentary-v9",
    }
    for name, stem in corpora.items():
        files = {f"{stem}.de-en.de": lines("Satz", 70), f"{stem}.de-en.en": lines("li\rne", 70)}
        archive(folder / f"training-parallel-{name}.tgz", files | {f"{stem}.fr-en.en": "other\n"})
    tests = {
        f"test-full/newstest2014-deen-{kind}.{language}.sgm": segments(kind, language)
        for kind in ("src", "ref")
        for language in ("de", "en")
    }
    archive(folder / "test-full.tgz", tests)
    assert prepared("wmt14.sh", folder, folder / "out") == {"train": 208, "valid": 2, "test": 2}
    assert (folder / "out/raw/test.de").read_text() == "ref\nde\n"


def test_multi30k_warns_of_other_files_and_leaves_nothing_half_done(folder):
    for name, count in (("train", 9), ("val", 3), ("test_2016_flickr", 2)):
        for language in ("de", "en"):
            (folder / f"{name}.{language}.gz").write_bytes(
                gzip.compress(lines(language, count).encode())
            )
    assert prepared("multi30k.sh", folder, folder / "out") == {"train": 9, "valid": 3, "test": 2}
    (folder / "val.en.gz").write_bytes(gzip.compress(b"one line\n"))
    done = run("multi30k.sh", folder, folder / "bad")
    assert done.returncode
    assert "is not the published file" in done.stderr
    assert "valid.de has 3 lines but" in done.stderr
    assert not list(folder.glob("bad*"))
