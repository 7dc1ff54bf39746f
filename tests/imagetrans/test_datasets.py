import shutil

import pytest
import torch

from imagetrans import ImagetransError, Translator
from imagetrans.data.attributes import read_attributes
from imagetrans.evaluation.report import locate
from imagetrans.runs import load_tensors, read_run

CELEBA = '3\nBlack_Hair Male \na.jpg  1 -1\n"b c.jpg" -1  1\nd.jpg  1  1\n'
TABLE = "image_id,Black_Hair,Male\na.jpg,1,-1\nb c.jpg,-1,1\nd.jpg,1,1\n"
MEMBERS = {"Black_Hair": ["a.jpg", "d.jpg"], "not_Male": ["a.jpg"], "Male": ["b c.jpg", "d.jpg"]}


@pytest.fixture
def seasons(synthetic, tmp_path):
    return shutil.copytree(synthetic / "seasons/test", tmp_path / "data")


@pytest.mark.parametrize(
    "text",
    [
        CELEBA,
        CELEBA[2:].rstrip(),
        "\ufeff" + CELEBA.replace("\n", "\r\n\r\n"),
        CELEBA.replace("  ", "\t"),
        CELEBA.replace("Black", "file Black"),
        TABLE,
        TABLE.replace("Black_Hair,Male", "Black hair,MALE"),
        TABLE.replace("\n", "\r"),
        TABLE.replace("image_id", ""),
        TABLE.replace("image_id,", ""),
        TABLE.replace(",", "; "),
        TABLE.replace(",", "\t").replace("-1", "0"),
        TABLE.replace("-1", "FALSE").replace("1", "TRUE"),
        "My pictures,,\n,,\n" + TABLE.replace("\n", ",,\n") + ",,\n",
        TABLE.replace("1\n", "1,\n"),
        TABLE.replace("1", "1.00").replace("-", "−"),
        TABLE.replace("Male", "Male,Note").replace("1\n", "1,\n") + "\n",
        TABLE.replace("Male", "Male,Note").replace("-1\n", '-1,"old,\nfaded"\n'),
        TABLE.replace("b c.jpg", '"b c.jpg"').replace("Male", '"Male"'),
    ],
)
def test_attribute_files_as_people_save_them(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert read_attributes(tmp_path / "a.txt", list(MEMBERS)) == MEMBERS


@pytest.mark.parametrize(
    ("content", "domain", "message"),
    [
        (CELEBA.encode("utf-16"), "Male", "saved as UTF-8"),
        (CELEBA.encode(), "Bald", "no attribute 'Bald'; found Black_Hair, Male"),
        (CELEBA.encode() + b"e.jpg 1\n", "Male", "a.txt:6: 1 values for 2 attributes"),
        (TABLE.encode() + b"e.jpg,1,maybe\n", "Male", "a.txt:5: Male is 'maybe'"),
        (TABLE.encode() + b"e.jpg,1,\n", "Male", "a.txt:5: Male is ''"),
        (TABLE.encode() + b"e.jpg,1,1,1\n", "Male", "a.txt:5: 3 values for 2 attributes"),
        (TABLE.encode() + b",1,1\n", "Male", "a.txt:5: '' is no picture's file name"),
        (TABLE.replace("b c", '"b c').encode(), "Male", "stray quotation mark"),
        (b"Bald,Black_Hair,Male,Note\na.jpg,1,-1,1,\n", "Male", "a.txt:2: one cell more"),
        (b"Black Hair Male\na.jpg 1 -1\n", "Male", "a.txt:1: 3 names for 2 values; quote a name"),
        (CELEBA.encode() + b"my a.jpg 1 1\n", "Male", "a.txt:6: 3 values for 2 attributes; quote"),
        (b"Black_Hair Male\nmy a.jpg 1 -1\nb.jpg 1 1\n", "Male", "a.txt:2: quote a file name"),
        (b"", "Male", "expected attribute names"),
    ],
)
def test_bad_attribute_files(tmp_path, content, domain, message):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(ImagetransError, match=message):
        read_attributes(tmp_path / "a.txt", ["Black_Hair", domain])


def test_training_from_an_attribute_file(train_tiny, seasons, tmp_path):
    (tmp_path / "a.csv").write_text("file,Snow\nwinter/000.png,1\nsummer\\000.png,0\n")
    domains = ["Snow", "not_Snow"]
    run = train_tiny(
        "cdgan", tmp_path / "run", seasons, attributes=tmp_path / "a.csv", domains=domains
    )
    assert Translator(run).domains == domains
    with pytest.raises(ImagetransError, match="none of the files in .*, such as winter/000.png"):
        train_tiny("cdgan", run, tmp_path, attributes=tmp_path / "a.csv", domains=domains)


def test_training_names_and_skips_bad_files(train_tiny, seasons, tmp_path, caplog):
    clean = train_tiny("cdgan", tmp_path / "clean", seasons)
    (seasons / "winter/empty.jpg").touch()
    dirty = train_tiny("cdgan", tmp_path / "dirty", seasons)
    assert "empty.jpg" in caplog.text
    models = [load_tensors(run / "model.safetensors") for run in (clean, dirty)]
    torch.testing.assert_close(*models, atol=0, rtol=0)
    train_tiny("cdgan", clean, seasons)  # the same pictures, or this would be refused


def test_domains_are_refused_with_what_was_found(train_tiny, seasons, synthetic, tmp_path):
    def refused(message, kind="cdgan", data=seasons, **settings):
        with pytest.raises(ImagetransError, match=message):
            train_tiny(kind, tmp_path / "run", data, **settings)
        assert not (tmp_path / "run").exists()

    refused(r"no domain 'spring'; found autumn \(10\), summer", domains=["winter", "spring"])
    refused("two or more domain folders; found autumn", domains=["winter"])
    refused("two or more domain folders; found none", data=seasons / "winter")
    refused("takes two domains; pick --domains from autumn, summer, winter", "cyclegan")
    refused("holds splits", data=synthetic / "seasons")
    (seasons / "spring").mkdir()
    refused(r"no pictures in domain 'spring'; found autumn \(10\), spring \(0\)")


def test_a_run_inside_its_data_is_refused(train_tiny, seasons):
    with pytest.raises(ImagetransError, match="would become training data"):
        train_tiny("ost", seasons / "run", seasons)


def test_markup_in_a_domain_name_stays_text(train_tiny, seasons, tmp_path):
    (seasons / "winter").rename(seasons / '"><img src=x onerror=alert(1)>')
    page = (train_tiny("cdgan", tmp_path / "run", seasons) / "index.html").read_text()
    assert "<img src=x" not in page
    assert "&#34;&gt;&lt;img src=x" in page


@pytest.mark.parametrize(
    "text", [",file,A,B\n0,a.jpg,1,0\n1,b.jpg,0,1\n", "A;B;file\n1;0;a.jpg\n0;1;b.jpg\n"]
)
def test_the_file_names_need_not_be_the_first_column(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    assert read_attributes(tmp_path / "table.csv", "AB") == {"A": ["a.jpg"], "B": ["b.jpg"]}


@pytest.mark.parametrize("layout", ["{split}{name}", "{split}_{name}", "{name}/{split}"])
def test_cyclegans_layout_is_two_domains_with_their_test_sets(
    train_tiny, synthetic, tmp_path, layout
):
    data = tmp_path / "data"
    for split in ("train", "test"):
        for name, season in (("A", "summer"), ("B", "winter")):
            folder = layout.format(split=split, name=name)
            shutil.copytree(synthetic / "seasons" / split / season, data / folder)
    run = read_run(train_tiny("cdgan", tmp_path / "run", data, steps=1))
    clean = train_tiny("cdgan", tmp_path / "clean", domains=["summer", "winter"], steps=1)
    assert (run.domains, run.fingerprint) == (["A", "B"], read_run(clean).fingerprint)
    for split, found in zip(("train", "test"), locate(run, data, None), strict=False):
        assert found == {name: data / layout.format(split=split, name=name) for name in "AB"}
