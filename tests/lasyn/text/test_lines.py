import gzip

import pytest

from lasyn import InputError
from lasyn.text.lines import MAX_LINE_BYTES, read_lines

CLEAN = "Ein Café am Fluss.\n\nZwei Männer\n"
LINES = ["Ein Café am Fluss.", "", "Zwei Männer"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.rstrip(),
        CLEAN.replace("Café", "\x1b[1;32mCafé\x1b[0m"),
        CLEAN.replace("é", "e\u0301").replace("ä", "a\u0308"),
        CLEAN.replace("Zwei", "\ufeffZwei"),
        CLEAN.replace("\n", " \t\n"),
        *(CLEAN.replace("n", f"n{unseen}") for unseen in "\u00ad\u200b\u200c\u200e\u2060\x1a"),
        *(
            CLEAN.replace(" ", blank)
            for blank in ("\r", "\u2028", "\x85", "\f", "\t", "  ", "\xa0")
        ),
    ],
)
@pytest.mark.parametrize("name", ["text", "text.gz"])
def test_files_as_people_save_them(tmp_path, name, text):
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if "gz" in name else text.encode())
    assert list(read_lines(tmp_path / name)) == LINES


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("text", [CLEAN, "plain\nÜ\n"])
def test_other_encodings_are_refused(tmp_path, encoding, text):
    (tmp_path / "text").write_bytes(text.encode(encoding))
    with pytest.raises(InputError, match=r"text:\d: .*must be UTF-8"):
        list(read_lines(tmp_path / "text"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.gz", gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
        ("plain.gz", CLEAN.encode(), "damaged gzip"),
        ("long", b"ok\n" + b"a" * (MAX_LINE_BYTES + 1), "long:2: the line is over 1,000,000 bytes"),
    ],
    ids=["cut", "not gzip", "long"],
)
def test_damaged_files_are_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_lines(tmp_path / name))


@pytest.mark.parametrize("end", ["", "\n", "\r\n"])
def test_a_line_may_be_as_long_as_the_limit(tmp_path, end):
    (tmp_path / "text").write_bytes(f"{'a' * MAX_LINE_BYTES}{end}".encode())
    assert list(map(len, read_lines(tmp_path / "text"))) == [MAX_LINE_BYTES]


def test_a_file_whose_lines_end_in_cr_gets_a_warning(tmp_path, caplog):
    (tmp_path / "text").write_bytes(b"one\rtwo\r")
    assert list(read_lines(tmp_path / "text")) == ["one two"]
    assert "text: is read as one line" in caplog.text
