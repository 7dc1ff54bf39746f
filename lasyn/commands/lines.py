"""What the commands share that answer each line of their input with one line."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from itertools import chain, compress, islice, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tyro.conf import Positional

from lasyn.commands.flags import given_options
from lasyn.commands.loading import ModelFlags, WorkerFlags
from lasyn.commands.streams import Arrivals, regular_file, spool
from lasyn.errors import InputError, flag_name
from lasyn.files import check_file, is_page
from lasyn.options import SearchOptions
from lasyn.records import Row, RowReader, to_record
from lasyn.results import Translation
from lasyn.text.lines import Length, common_length, raw_lines

if TYPE_CHECKING:
    from lasyn.translator import Translator

logger = logging.getLogger("lasyn")

BUFFER_LINES = 2000  # translated together, in batches of like length
PAUSE = 0.003  # seconds of silence after which a pipe's lines so far are answered
# With a parallel file the first wait is longer: if the input ends in that time, a wrong number of
# lines is refused before any output.
FIRST_PAUSE = 0.5
Parallel = tuple[Path, Iterable[str]]  # a file with a line for each line of input, and its lines


@dataclass(frozen=True)
class LineCommand(WorkerFlags, ModelFlags):
    model: Positional[str]
    """A model's folder, or a shipped one such as t5-small-en-de."""
    input: str = "-"
    """Read this file, plain or .gz, instead of standard input."""
    json: bool = False
    """Print a JSON object for each line, with scores, words and tags."""
    jsonl: bool = False
    """Read and print JSON lines. A row has its text, its own controls, and any other fields."""
    text_field: str = "text"
    """The field of --jsonl that has the text."""
    html: Path | None = None
    """Also write a page that shows the translations side by side."""
    overwrite: bool = False
    """Let --html replace a file that it did not write."""
    strict: bool = False
    """Exit with status 1 if a control failed on any line."""

    def answers(
        self, translator: "Translator", rows: list[Row], parallel: list[str], **settings: Any
    ) -> list[Translation]:
        """A result for each row. It is first called without rows, to refuse bad settings."""
        raise NotImplementedError

    def parallel(self, translator: "Translator") -> Parallel | None:
        return None

    def row_reader(self, controls: list[str]) -> RowReader:
        return RowReader(self.name, self.jsonl, self.text_field, controls)

    def show(self, row: Row, result: Translation) -> bool:
        """Print one answer, and say whether it makes the exit status 1."""
        for warning in result.warnings:
            logger.warning("%s:%d: %s", self.name, row.number, warning)
        if result.error:
            print(f"lasyn: {self.name}:{row.number}: {result.error}", file=sys.stderr)
        if self.json or self.jsonl:
            print(json.dumps(row.fields | to_record(result), ensure_ascii=False))
        else:
            sys.stdout.write(self.plain(row, result))
        return bool(result.error) or (self.strict and result.status == "failed")

    def plain(self, row: Row, result: Translation) -> str:
        return "\t".join(hypothesis.text for hypothesis in result.hypotheses) + "\n"

    @property
    def name(self) -> str:
        return "standard input" if self.input == "-" else self.input

    def run(self) -> None:
        SearchOptions.from_keywords(given_options(self))  # a bad flag need not wait for torch
        if self.html:
            self._check_page(self.html)
        # A JSON field may hold an unpaired \u escape, which UTF-8 cannot encode. It stays so.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
        arrivals = Arrivals(raw_lines(self.input), BUFFER_LINES)
        failed, shown = False, []
        for batch in self._results(self.open(self.model), arrivals):
            for row, result in batch:
                failed |= self.show(row, result)
                shown += [result] if self.html else []
            sys.stdout.flush()
        if self.html:
            from lasyn.page import write_page

            write_page(shown, self.html)
        if failed:
            sys.exit(1)

    def _check_page(self, page: Path) -> None:
        if not page.parent.is_dir():
            raise InputError(f"--html {page}: no such folder")
        target = regular_file(page)
        paths = [each.name for each in fields(self) if isinstance(getattr(self, each.name), Path)]
        for name in ("input", "glossary", *(each for each in paths if each != "html")):
            if target and getattr(self, name) and regular_file(getattr(self, name)) == target:
                read = "the input" if name == "input" else f"the file of {flag_name(name)}"
                raise InputError(f"--html {page}: is {read}; write elsewhere")
        check_file(page, f"lasyn {type(self).__name__.lower()}", is_page, self.overwrite)

    def _results(
        self, translator: "Translator", arrivals: Arrivals
    ) -> Iterator[list[tuple[Row, Translation]]]:
        settings: dict[str, Any] = given_options(self) | {"posteriors": self.html is not None}
        self.answers(translator, [], [], **settings)
        unread = "failed" if SearchOptions.from_keywords(given_options(self)).careful else None
        for rows, parallel in self._batches(translator, arrivals):
            if self.jsonl:
                settings["requests"] = [row.request for row in rows]
            results = self.answers(translator, rows, parallel, **settings)
            yield [
                (row, Translation("", [], row.error, unread) if row.error else result)
                for row, result in zip(rows, results, strict=True)
            ]

    def _batches(
        self, translator: "Translator", arrivals: Arrivals
    ) -> Iterator[tuple[list[Row], list[str]]]:
        """The rows that have come so far, with their lines of the parallel file."""
        reader = self.row_reader([each.name for each in translator.controls()])
        pause = None if regular_file(self.input) else PAUSE
        others: Iterator[str] = repeat("")
        seen = Length(self.name, 0, 0)
        if parallel := self.parallel(translator):
            others, expected = spool(*parallel)
            others = chain(others, repeat(""))
        while not arrivals.ended:
            lines = arrivals.burst(FIRST_PAUSE if pause and parallel and not seen.lines else pause)
            if parallel:
                lines, more = spool(self.name, lines)
                filled = seen.lines + more.filled if more.filled else seen.filled
                seen = Length(self.name, seen.lines + more.lines, filled)
                if arrivals.ended or seen.filled > expected.lines:
                    common_length(seen, expected)
            while batch := list(map(reader.read, islice(lines, BUFFER_LINES * self.workers))):
                yield list(filter(None, batch)), list(compress(islice(others, len(batch)), batch))
