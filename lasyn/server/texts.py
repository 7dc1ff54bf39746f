"""Cutting a client's text into the lines to translate, and putting their results back."""

from collections.abc import Sequence
from dataclasses import replace

from lasyn.documents.document import Direction
from lasyn.documents.formats import read_document
from lasyn.documents.passage import Passage
from lasyn.errors import InputError
from lasyn.results import DocumentReport, Translation

HTML_NAME = "q.html"


class PlainText:
    """Text whose line breaks and indentation are kept."""

    def __init__(self, text: str, direction: Direction) -> None:
        self._lines, self._revising = text.split("\n"), direction.revising
        self.passages = [Passage(line.strip()) for line in self._lines]

    def join(self, results: Sequence[Translation]) -> tuple[str, str | None]:
        """The whole text, and why a line could not be put back."""
        return "\n".join(map(self._line, self._lines, results)), None

    def _line(self, old: str, result: Translation) -> str:
        if self._revising and not result.hypotheses:
            return old
        before, _, after = old.partition(old.strip() or "\0")
        return before + result.text + after


class HtmlText:
    """A page or a fragment, read as `lasyn document` reads it."""

    def __init__(self, text: str, direction: Direction) -> None:
        try:
            self._document = read_document(text.encode(), HTML_NAME, direction)
        except InputError as error:
            raise InputError(str(error).replace(HTML_NAME, "q", 1)) from error
        self.passages = self._document.passages

    def join(self, results: Sequence[Translation]) -> tuple[str, str | None]:
        content, report = self._document.write(results)
        return content.decode(), first_fault(report)


def first_fault(report: DocumentReport, strict: bool = False) -> str | None:
    for each in report.findings:
        if each.kind == "error" or (strict and each.kind == "failed"):
            return f"{'line ' * each.place.isdigit()}{each.place}: {each.message}"
    return None


def alternatives(text: PlainText | HtmlText, results: Sequence[Translation]) -> list[str]:
    """The whole text from each line's second translation, then from each one's third, and so on."""
    versions = []
    for rank in range(max((len(each.hypotheses) for each in results), default=0)):
        ranked = [replace(x, hypotheses=x.hypotheses[rank:] or x.hypotheses) for x in results]
        version, error = text.join(ranked)
        versions += [] if error and rank else [version]
    return list(dict.fromkeys(versions))[1:]
