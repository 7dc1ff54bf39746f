import io
import zipfile

import docx
import pytest

from engines import Fake, word_file
from lasyn import InputError


def run(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, shown):
    signs = [f'<w:r><w:fldChar w:fldCharType="{x}"/></w:r>' for x in ("begin", "separate", "end")]
    return (
        f"{signs[0]}<w:r><w:instrText>{instruction}</w:instrText></w:r>{signs[1]}{shown}{signs[2]}"
    )


def part(data, name="word/document.xml"):
    return zipfile.ZipFile(io.BytesIO(data)).read(name).decode()


def test_runs_tables_and_headers():
    old = docx.Document()
    paragraph = old.add_paragraph("We ha", style="Quote")
    paragraph.add_run("ve ")
    paragraph.add_run("not").bold = True
    paragraph.add_run(" paid.")
    old.add_table(1, 1).cell(0, 0).text = "Cell\tTab"
    old.sections[0].header.paragraphs[0].text = "Cell"
    old.save(file := io.BytesIO())
    book = {'We have <g id="1">not</g> paid.': 'Bezahlt &amp; <g id="1">nicht</g>.'}
    data, report = Fake(book | {"Cell": "Zelle", "Tab": "Tabulator"}).convert(
        file.getvalue(), "a.docx"
    )
    new = docx.Document(io.BytesIO(data))
    runs = [(each.text, each.bold) for each in new.paragraphs[0].runs]
    assert runs == [("Bezahlt & ", None), ("nicht", True), (".", None)]
    assert new.paragraphs[0].style.name == "Quote"
    assert new.tables[0].cell(0, 0).text == "Zelle\tTabulator"
    assert (new.sections[0].header.paragraphs[0].text, report.segments) == ("Zelle", 4)
    styles = part(file.getvalue(), "word/styles.xml").replace('w:val="en-US"', 'w:val="de-DE"')
    assert part(data, "word/styles.xml") == styles
    assert Fake(str, "en", "en").convert(file.getvalue(), "a.docx")[0] == file.getvalue()


NOTE = '<w:r><w:footnoteReference w:id="2"/></w:r>'
DELETED = '<w:del w:id="1"><w:r><w:delText>old</w:delText></w:r></w:del>'


@pytest.mark.parametrize(
    ("content", "asked"),
    [
        (lambda a, b: run(a) + NOTE + run(b), ['see <x id="1"/>this']),
        (lambda a, b: run(a) + DELETED + run(b), ['see <x id="1"/>this']),
        (lambda a, b: run(a) + f"<w:hyperlink>{run(b)}</w:hyperlink>", ['see <g id="1">this</g>']),
        (lambda a, b: run(a) + field(" HYPERLINK x", run(b)), ['see <g id="1">this</g>']),
        (lambda a, b: run(a) + field("PAGE", run("iv")), ["see {1}"]),
        (lambda a, b: run(a) + run("make", '<w:rStyle w:val="VerbatimChar"/>'), ["see {1}"]),
        (lambda a, b: run(a) + f"<w:r><w:pict><w:p>{run(b)}</w:p></w:pict></w:r>", ["this", "see"]),
    ],
    ids=["footnote", "deletion", "link", "link field", "page number", "code", "text box"],
)
def test_what_a_paragraph_holds_beside_its_text(content, asked):
    new, _ = (fake := Fake()).convert(word_file(f"<w:p>{content('see ', 'this')}</w:p>"), "a.docx")
    assert fake.asked == asked
    assert part(new) == part(word_file(f"<w:p>{content('SEE ', 'THIS')}</w:p>"))


def test_footnotes_are_translated_and_what_fails_or_is_out_of_reach_is_named():
    notes = f"<w:footnote><w:p>{run('Good')}</w:p><w:p>{run('Bad')}</w:p></w:footnote>"
    old = word_file("", footnotes=notes, others={"word/charts/chart1.xml": "<a/>"})
    new, report = Fake({"Good": "Gut", "Bad": ""}).convert(old, "a.docx")
    assert part(new, "word/footnotes.xml") == part(old, "word/footnotes.xml").replace("Good", "Gut")
    assert [(each.place, each.kind) for each in report.findings] == [
        ("footnotes, paragraph 2", "error"),
        ("word/charts/chart1.xml", "warning"),
    ]


def test_broken_and_oversized_archives_get_one_line():
    whole = word_file("<w:p/>")
    at = whole.index(b"PK\x01\x02") + 24  # the first member's unpacked size
    cases = {
        "is not a Word document, or is damaged": whole[:-30],
        "has a password": b"\xd0\xcf\x11\xe0 and so on",
        "word/document.xml: is not well-formed": word_file("<w:p>"),
        "nested more than 200": word_file("<w:tc>" * 300),
        "unpacked, it is over the limit": whole[:at] + b"\xff\xff\xff\x7f" + whole[at + 4 :],
        "is damaged": whole[:at] + b"\x01\x00\x00\x00" + whole[at + 4 :],
        "more than 10,000 files": word_file("", others={str(n): "" for n in range(10_001)}),
    }
    for message, data in cases.items():
        with pytest.raises(InputError, match=f"^a.docx: .*{message}"):
            Fake().convert(data, "a.docx")
