"""Word's DOCX: a ZIP archive of XML parts. Only the parts with prose are written anew."""

import io
import re
import zipfile
import zlib

from lasyn.documents.document import Direction, ParsedDocument, splice
from lasyn.documents.formats.paragraphs import paragraph_edits
from lasyn.documents.limits import (
    MAX_ARCHIVE_BYTES,
    MAX_MEMBERS,
    MAX_TEXT_BYTES,
    Malformed,
    check_size,
    decode,
)
from lasyn.documents.prose import Done
from lasyn.documents.tree import Element, parse
from lasyn.results import Finding

TYPES = "[Content_Types].xml"
WITH_PROSE = re.compile(
    r"\.(document\.main|header|footer|footnotes|endnotes|comments|styles)\+xml$"
)
DRAWINGS = re.compile(r"word/(?:charts/chart|diagrams/data)\d*\.xml")
LANGUAGE = re.compile(r'(<w:lang\b[^<>]*?\bw:val=")([^"]*)')
DAMAGED = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ValueError,
    OSError,
    OverflowError,
)


def read(data: bytes, name: str, direction: Direction) -> ParsedDocument:
    return WordDocument(data, name, direction)


class WordDocument(ParsedDocument):
    def __init__(self, data: bytes, name: str, direction: Direction) -> None:
        super().__init__(name, direction)
        self._data, self._members = data, _unpack(data)
        by_name = {member.filename: content for member, content in self._members}
        if TYPES not in by_name:
            raise Malformed("is not a Word document")
        kinds = {
            each.attributes.get("PartName", "").lstrip("/"): kind[1]
            for each in _parse(TYPES, by_name[TYPES])[1].children
            if (kind := WITH_PROSE.search(each.attributes.get("ContentType", "")))
        }
        kinds.setdefault("word/document.xml", "document.main")
        names = sorted(kinds.keys() & by_name, key=lambda x: (kinds[x] != "document.main", x))
        if not names or kinds[names[0]] != "document.main":
            raise Malformed("is not a Word document")
        check_size(sum(len(by_name[each]) for each in names), MAX_TEXT_BYTES, "its XML")
        self._parts = {}
        self.cautions = [
            Finding(each, "warning", "", "the text of charts and SmartArt is not reached")
            for each in by_name
            if DRAWINGS.fullmatch(each)
        ]
        for each in names:
            text, root = _parse(each, by_name[each])
            part = each.rpartition("/")[2].removesuffix(".xml")
            place = "paragraph" if each == names[0] else f"{part}, paragraph"
            self._parts[each] = text, paragraph_edits(self, text, root, place)

    def assemble(self, done: Done) -> bytes:
        new = {
            name: LANGUAGE.sub(self._language, splice(text, edits, done)).encode("utf-8")
            for name, (text, edits) in self._parts.items()
        }
        if all(new.get(member.filename, old) == old for member, old in self._members):
            return self._data
        with io.BytesIO() as file:
            with zipfile.ZipFile(file, "w") as archive:
                for member, old in self._members:
                    fresh = zipfile.ZipInfo(member.filename, member.date_time)
                    archive.writestr(fresh, new.get(member.filename, old), member.compress_type)
            return file.getvalue()

    def _language(self, match: re.Match[str]) -> str:
        """Word would mark every translated word as misspelled English."""
        from babel.core import get_global

        if not (code := self.direction.renamed(match[2])):
            return match[0]
        language, *others = get_global("likely_subtags").get(code, code).split("_")
        return match[1] + "-".join([language, *others[-1:]])


def _unpack(data: bytes) -> list[tuple[zipfile.ZipInfo, bytes]]:
    check_size(len(data), MAX_ARCHIVE_BYTES)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Malformed("has a password, or is an old .doc file; save it as a plain .docx")
    if data.count(b"PK\x01\x02") > MAX_MEMBERS:  # each member's entry starts so
        raise Malformed(f"holds more than {MAX_MEMBERS:,} files")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            check_size(sum(each.file_size for each in members), MAX_ARCHIVE_BYTES, "unpacked, it")
            if {each.compress_type for each in members} - {
                zipfile.ZIP_STORED,
                zipfile.ZIP_DEFLATED,
            }:
                raise Malformed("is packed in a way that Word does not use")
            # Reading to the stated size stops an archive that understates it.
            return [(each, archive.open(each).read(each.file_size + 1)) for each in members]
    except Malformed:
        raise
    except DAMAGED:
        raise Malformed("is not a Word document, or is damaged") from None


def _parse(name: str, content: bytes) -> tuple[str, Element]:
    try:
        text = decode(content)
        return text, parse(text)
    except Malformed as error:
        raise Malformed(f"{name}: {error}") from None
