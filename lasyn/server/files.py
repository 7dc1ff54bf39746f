"""A request to translate or revise a file."""

import re
from collections.abc import Sequence
from typing import Any

from lasyn.documents.document import Direction
from lasyn.documents.formats import check_format, read_document, translated_name
from lasyn.documents.run import Converter
from lasyn.options import SearchOptions
from lasyn.results import DocumentReport
from lasyn.server.catalogue import Served, choose
from lasyn.server.limits import FILE_FACTOR, Limits, Refusal
from lasyn.server.requests import given
from lasyn.server.responses import DocumentResponse, FindingBody
from lasyn.server.texts import first_fault
from lasyn.server.tickets import FileTicket

LONGEST_NAME = 200


class FileExchange:
    """What needs no look inside the file is checked before it waits."""

    def __init__(self, asked: Any, models: Sequence[Served], limits: Limits) -> None:
        self._asked, self._models, self._limits = asked, models, limits
        path, self._content = asked.file
        self._name = re.sub(r"[\0-\x1f]", "", re.split(r"[/\\]", path)[-1])[-LONGEST_NAME:]
        if len(self._content) > limits.max_file_bytes:
            raise Refusal(413, limits.file_too_large)
        check_format(self._name)
        self._options = given(asked)
        limits.check_search(self._options)
        SearchOptions.from_keywords(self._options)
        self.name = translated_name(self._name)
        self.ticket = FileTicket(self._convert)

    def response(self, model: Served, report: DocumentReport, url: str) -> DocumentResponse:
        findings = [FindingBody.model_validate(x, from_attributes=True) for x in report.findings]
        return DocumentResponse(
            translatedFileUrl=url,
            name=self.name,
            model=model.name,
            segments=report.segments,
            kept=report.kept,
            findings=findings,
            error=first_fault(report, self._asked.strict),
        )

    def _convert(self) -> tuple[Served, bytes, DocumentReport]:
        asked = self._asked
        model = choose(self._models, asked.model, asked.source, asked.target, self._prose)
        converter = Converter(model.translator, self._options, bool(asked.revise))
        document = read_document(self._content, self._name, converter.direction)
        self._limits.checked_work(((x.text, self._options) for x in document.passages), FILE_FACTOR)
        return model, *document.write(converter.answers(document))

    def _prose(self, target: str | None) -> str:
        if self._asked.revise:
            return ""
        document = read_document(self._content, self._name, Direction(None, target))
        return "\n".join(each.plain for each in document.stretches)
