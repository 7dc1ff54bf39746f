"""`lasyn document`."""

import json
import sys
from collections import Counter
from dataclasses import dataclass
from typing import Any

from tyro.conf import Positional

from lasyn.commands.flags import given_options, search_flags
from lasyn.commands.loading import DraftFlags, WorkerFlags
from lasyn.documents.run import NOT_FOR_DOCUMENTS, Converter, routes_for
from lasyn.errors import InputError
from lasyn.options import SearchOptions
from lasyn.results import DocumentReport

SHOWN = 60  # characters of a segment that needs a look

DocumentFlags: Any = search_flags(without=NOT_FOR_DOCUMENTS)


@dataclass(frozen=True)
class Document(WorkerFlags, DraftFlags, DocumentFlags):
    """Translate or revise files: PO, XLIFF, JSON, Markdown, HTML, SRT, WebVTT, DOCX and text."""

    model: Positional[str]
    """A model's folder, or a shipped one such as t5-small-en-de."""
    files: Positional[tuple[str, ...]]
    """Files, or folders with all the documents below them."""
    out: str | None = None
    """The file to write, or a folder."""
    revise: bool = False
    """The files are translations: change only what the controls ask for."""
    check: bool = False
    """Write nothing. List what --revise would change, and exit with status 1 if there is any."""
    overwrite: bool = False
    """Replace files that lasyn document did not write, or that were edited since."""
    strict: bool = False
    """Exit with status 1 if a control failed on any segment."""

    def run(self) -> None:
        options = given_options(self)
        revising = self.revise or self.check
        wanted = SearchOptions.from_keywords(options)
        if revising and not (wanted.careful or wanted.patterned):
            raise InputError("--revise and --check need a control, such as --formality informal")
        if not self.files:
            raise InputError("name a file or a folder after the model")
        if not self.out and not self.check:
            raise InputError("--out must say where to write")
        # A JSON string may hold an unpaired \u escape, which UTF-8 cannot encode.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
        out = None if self.check else self.out
        routes = routes_for(self.files, out, options["glossary"], self.language_file)
        bar, counts = _ProgressBar(), Counter[str]()
        converter = Converter(self.open(self.model), options, revising, bar.show)
        for report in converter.files(routes, self.overwrite):
            bar.close()
            counts += self._print(report)
            if report.out and len(routes) > 1:
                _say(f"{report.out}: {_counted(report.segments, 'segment')}")
        _say(self._summary(counts))
        strict = self.strict or self.check
        if counts["refused"] or counts["error"] or (strict and counts["failed"]):
            sys.exit(1)
        if self.check and counts["change"]:
            sys.exit(1)

    def _print(self, report: DocumentReport) -> Counter[str]:
        if report.error:
            _say(f"error: {report.error}")
            return Counter(refused=1)
        if report.skipped:
            _say(f"warning: {report.name}: unknown format; skipped")
            return Counter(skipped=1)
        for each in report.findings:
            place = f"{report.name}:{each.place}"
            if each.kind == "change" and self.check:
                print(f"{place}: {_quoted(each.text)} -> {_quoted(each.message)}", flush=True)
            elif each.kind != "change":
                text = each.text if len(each.text) <= SHOWN else f"{each.text[:SHOWN]}…"
                _say(
                    ": ".join(
                        filter(None, [each.kind, place, text and _quoted(text), each.message])
                    )
                )
        if not report.segments and not report.kept:
            _say(f"warning: {report.name}: no text was found in it")
        kinds = Counter(each.kind for each in report.findings)
        return kinds + Counter(files=1, segments=report.segments, kept=report.kept)

    def _summary(self, counts: Counter[str]) -> str:
        parts = [
            f"{_counted(counts['segments'], 'segment')} in {_counted(counts['files'], 'file')}"
        ]
        if self.revise or self.check:
            parts.append(f"{counts['change']} {'to change' if self.check else 'changed'}")
        others = {
            "kept": "translated before",
            "error": "left as they were",
            "failed": "with a failed control",
            "warning": "with a warning",
        }
        parts += (f"{counts[kind]} {words}" for kind, words in others.items() if counts[kind])
        parts += (f"{_counted(counts[x], 'file')} {x}" for x in ("refused", "skipped") if counts[x])
        return ", ".join(parts)


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _say(line: str) -> None:
    print(f"lasyn: {line}", file=sys.stderr)


class _ProgressBar:
    """One for each file, on a terminal."""

    def __init__(self) -> None:
        self._bar: Any = None

    def show(self, name: str, done: int, total: int) -> None:
        from tqdm import tqdm

        if self._bar is None:
            self._bar = tqdm(desc=name, total=total, unit=" segments", leave=False, disable=None)
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
