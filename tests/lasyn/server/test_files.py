"""Files that go up and come back."""

import asyncio
import io

import docx
import pytest

from engines import Fake
from lasyn import Translation
from lasyn.server import downloads
from servers import faked

DOG = "Ein Hund läuft."


def send(client, name, content, **fields):
    return client.post("/translate_file", files={"file": (name, content)}, data=fields)


def fetched(client, response):
    return client.get(response.json()["translatedFileUrl"])


def test_a_file_comes_back_as_libretranslates_clients_expect(client):
    cue = "\ufeff1\r\n00:00:01,000 --> 00:00:02,000\r\n{}\r\n"
    fields = {"source": "auto", "target": "en", "api_key": "", "tense": "past"}
    response = send(client, "../für dich?.srt", cue.format(DOG).encode(), **fields)
    assert (response.json()["segments"], response.json()["findings"]) == (1, [])
    download = fetched(client, response)
    assert download.content == cue.format("a dog ran.").encode()
    assert download.headers["content-disposition"].endswith("''f%C3%BCr%20dich%3F.srt")


def test_a_form_has_its_glossary_as_json(client):
    response = send(client, "a.txt", DOG.encode(), glossary='{"Hund": "puppy"}')
    assert "puppy" in fetched(client, response).text


def test_a_word_file(client):
    document, file = docx.Document(), io.BytesIO()
    document.add_heading(DOG)
    document.save(file)
    back = fetched(client, send(client, "a.docx", file.getvalue())).content
    (heading,) = docx.Document(io.BytesIO(back)).paragraphs
    assert (heading.text, heading.style.name) == ("a dog runs.", "Heading 1")


def test_a_file_is_revised_and_is_never_shown_as_a_page(client):
    response = send(client, "a.html", b"<p>A dog is running.</p>", revise="true", tense="past")
    assert [each["kind"] for each in response.json()["findings"]] == ["change"]
    download = fetched(client, response)
    assert download.text == "<p>A dog was running.</p>"
    assert download.headers["content-type"] == "application/octet-stream"


@pytest.mark.parametrize(
    ("name", "content", "fields", "status", "message"),
    [
        ("a.exe", b"", {}, 422, "a.exe: unknown format"),
        ("a.json", b'{"a": ', {}, 422, "a.json:1: "),
        ("a.docx", b"PK", {}, 422, "a.docx: "),
        ("a.txt", b"a" * 5_000_001, {}, 413, "over the limit of 5,000,000 bytes"),
        ("a.txt", b"a" * 6_000_000, {}, 413, "over the limit of 5,000,000 bytes"),
        ("a.txt", b"Hi. " * 7000, {"beam": "16"}, 413, "the limit is 100,000"),
        ("a.txt", b"Hi", {"variants": "2"}, 422, "does not apply to documents"),
        ("a.txt", b"Hi", {"glossary": "terms.csv"}, 422, "glossary: must be"),
        ("a.txt", b"Hi", {"target": "fr"}, 400, "not supported"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_refusals_name_the_cause(client, name, content, fields, status, message):
    response = send(client, name, content, **fields)
    assert (response.status_code, message in response.json()["error"]) == (status, True)


def test_what_is_missing_is_named(client):
    assert "missing file" in client.post("/translate_file", data={"file": "a"}).json()["error"]
    assert "/translate_file" in client.post("/translate", files={"q": b"a"}).json()["error"]
    assert client.get("/download_file/guessed/a.txt").status_code == 404


def test_a_segment_that_fails_is_no_success_and_costs_no_other():
    fake = Fake({"Good.": "Gut.", "Bad.": Translation("Bad.", [], "it is lost")})
    fake.controls = fake.tags = list
    with faked(fake) as client:
        response = send(client, "a.md", b"Good.\n\nBad.\n")
        assert (response.status_code, response.json()["error"]) == (422, "line 3: it is lost")
        assert fetched(client, response).text == "Gut.\n\nBad.\n"


def test_the_kept_files_are_bounded_in_size_number_and_time(monkeypatch):
    for name, value in (("KEPT_BYTES", 10), ("KEPT_FILES", 3), ("KEPT_SECONDS", 0)):
        monkeypatch.setattr(downloads, name, value)

    async def kept(sizes, wait=False):
        store = downloads.Downloads()
        keys = [store.add("a", b"x" * size) for size in sizes]
        if wait:
            await asyncio.sleep(0.01)
        return [bool(store.get(key)) for key in keys]

    assert asyncio.run(kept([4, 4, 4])) == [False, True, True]
    assert asyncio.run(kept([1] * 4)) == [False, True, True, True]
    assert asyncio.run(kept([1], wait=True)) == [False]
