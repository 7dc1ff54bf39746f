"""`lasyn translate`."""

import json
import logging
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, make_dataclass
from itertools import chain, compress, islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_origin

from tyro.conf import Positional, UseAppendAction

from lasyn.commands.loading import ModelFlags
from lasyn.commands.streams import Arrivals, regular_file, spool
from lasyn.errors import InputError, flag_name
from lasyn.files import check_file, is_page
from lasyn.options import SearchOptions, public_options
from lasyn.records import Row, RowReader, to_record
from lasyn.results import Translation
from lasyn.text.lines import Length, common_length, raw_lines

if TYPE_CHECKING:
    from lasyn.translator import Translator

logger = logging.getLogger("lasyn")

BUFFER_LINES = 2000  # translated together, in batches of like length
PAUSE = 0.003  # seconds of silence after which a pipe's lines so far are answered
# With templates the first wait is longer: if the input ends in that time, a wrong number of lines
# is refused before any output.
FIRST_PAUSE = 0.5


def _flag_type(kind: Any) -> Any:
    return Annotated[kind, UseAppendAction] if get_origin(kind) is tuple else kind


SearchFlags: Any = make_dataclass(
    "SearchFlags",
    [
        (
            each.name,
            _flag_type(each.type),
            field(default=each.default, metadata={"help": each.help}),
        )
        for each in public_options()
    ],
    frozen=True,
    kw_only=True,
)


@dataclass(frozen=True)
class Translate(ModelFlags, SearchFlags):
    """Translate raw text from standard input. Output line n is input line n."""

    model: Positional[str]
    """A model's folder, or a shipped one such as t5-small-en-de."""
    input: str = "-"
    """Read this file, plain or .gz, instead of standard input."""
    tag_templates: Path | None = None
    """A file with a line of tags for each line of input; ||| separates several."""
    json: bool = False
    """Print a JSON object for each line, with scores, words and tags."""
    jsonl: bool = False
    """Read and print JSON lines. A row has its text, its own controls, and any other fields."""
    text_field: str = "text"
    """The field that --jsonl translates."""
    html: Path | None = None
    """Also write a page that shows the translations side by side."""
    overwrite: bool = False
    """Let --html replace a file that it did not write."""
    strict: bool = False
    """Exit with status 1 if a control failed on any line."""

    def run(self) -> None:
        SearchOptions.from_keywords(self._options)  # refuses a bad flag before torch is imported
        if self.html:
            self._check_page(self.html)
        # A JSON field may hold an unpaired \u escape, which UTF-8 cannot encode. It stays so.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
        lines = (line.removesuffix("\n") for line in raw_lines(self.input))
        arrivals = Arrivals(lines, BUFFER_LINES)
        failed, shown = False, []
        for batch in self._results(self.open(self.model), arrivals):
            for row, result in batch:
                for warning in result.warnings:
                    logger.warning("%s:%d: %s", self._name, row.number, warning)
                if result.error:
                    print(f"lasyn: {self._name}:{row.number}: {result.error}", file=sys.stderr)
                failed |= bool(result.error) or (self.strict and result.status == "failed")
                print(self._format(row, result))
                if self.html:
                    shown.append(result)
            sys.stdout.flush()
        if self.html:
            from lasyn.page import write_page

            write_page(shown, self.html)
        if failed:
            sys.exit(1)

    @property
    def _name(self) -> str:
        return "standard input" if self.input == "-" else self.input

    @property
    def _options(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in public_options()}

    def _check_page(self, page: Path) -> None:
        if not page.parent.is_dir():
            raise InputError(f"--html {page}: no such folder")
        target = regular_file(page)
        for name in ("input", "tag_templates", "glossary", "language_file"):
            if target and getattr(self, name) and regular_file(getattr(self, name)) == target:
                read = "the input" if name == "input" else f"the file of {flag_name(name)}"
                raise InputError(f"--html {page}: is {read}; write elsewhere")
        check_file(page, "lasyn translate", is_page, self.overwrite)

    def _results(
        self, translator: "Translator", arrivals: Arrivals
    ) -> Iterator[list[tuple[Row, Translation]]]:
        settings: dict[str, Any] = self._options | {"posteriors": self.html is not None}
        # Bad settings are refused before any input is waited for.
        translator.translate([], tag_templates=[] if self.tag_templates else None, **settings)
        unread = "failed" if SearchOptions.from_keywords(self._options).careful else None
        for rows, templates in self._batches(translator, arrivals):
            if self.jsonl:
                settings["requests"] = [row.request for row in rows]
            texts = [row.text for row in rows]
            results = translator.translate(texts, tag_templates=templates, **settings)
            yield [
                (row, Translation("", [], row.error, unread) if row.error else result)
                for row, result in zip(rows, results, strict=True)
            ]

    def _batches(
        self, translator: "Translator", arrivals: Arrivals
    ) -> Iterator[tuple[list[Row], list[str] | None]]:
        """The rows that have come so far, with their templates."""
        from lasyn.search.automata.templates import read_templates

        names = [each.name for each in translator.controls()]
        reader = RowReader(self._name, self.jsonl, self.text_field, names)
        pause = None if regular_file(self.input) else PAUSE
        templates, seen = None, Length(self._name, 0, 0)
        if self.tag_templates:
            read = read_templates(self.tag_templates, translator.tagset)
            templates, expected = spool(self.tag_templates, read)
            templates = chain(templates, repeat(""))
        while not arrivals.ended:
            lines = arrivals.burst(FIRST_PAUSE if pause and templates and not seen.lines else pause)
            if templates:
                lines, more = spool(self._name, lines)
                filled = seen.lines + more.filled if more.filled else seen.filled
                seen = Length(self._name, seen.lines + more.lines, filled)
                if arrivals.ended or seen.filled > expected.lines:
                    common_length(seen, expected)
            while batch := list(map(reader.read, islice(lines, BUFFER_LINES))):
                given = list(compress(islice(templates, len(batch)), batch)) if templates else None
                yield list(filter(None, batch)), given

    def _format(self, row: Row, result: Translation) -> str:
        if self.json or self.jsonl:
            return json.dumps(row.fields | to_record(result), ensure_ascii=False)
        return "\t".join(hypothesis.text for hypothesis in result.hypotheses)
