"""`lasyn translate`."""

import gc
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field, make_dataclass
from itertools import chain, islice, repeat
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Any

from tyro.conf import Positional

from lasyn.errors import InputError
from lasyn.search.options import public_options
from lasyn.text.lines import Length, common_length, read_lines

if TYPE_CHECKING:
    from lasyn.translator import Translation, Translator

BUFFER_LINES = 2000  # sorted by length together, and all that is held in memory


SearchFlags: Any = make_dataclass(
    "SearchFlags",
    [
        (each.name, each.type, field(default=each.default, metadata={"help": each.help}))
        for each in public_options()
    ],
    frozen=True,
    kw_only=True,
)


@dataclass(frozen=True)
class Translate(SearchFlags):
    """Translate raw text from standard input. Output line n is input line n."""

    model: Positional[str]
    """An exported model's folder, or multi30k-de-en."""
    input: str = "-"
    """Read this file, plain or .gz, instead of standard input."""
    tag_templates: Path | None = None
    """A file with a line of tags for each sentence; ||| separates several."""
    json: bool = False
    """Print a JSON object for each line, with scores, words and tags."""
    html: Path | None = None
    """Also write a page that shows the translations side by side."""
    device: str = "cpu"

    def run(self) -> None:
        # Collecting garbage among torch's modules, at import and at exit, costs a second.
        gc.disable()
        from lasyn.page import write_page
        from lasyn.translator import load

        gc.freeze()
        gc.enable()
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        if self.html and not self.html.parent.is_dir():
            raise InputError(f"--html {self.html}: no such folder")
        failed, shown = 0, []
        for number, result in enumerate(self._results(load(self.model, self.device)), 1):
            if result.error:
                failed += 1
                print(f"lasyn: {self._name}:{number}: {result.error}", file=sys.stderr)
            print(self._format(result), flush=sys.stdin.isatty())
            if self.html:
                shown.append(result)
        if self.html:
            write_page(shown, self.html)
        if failed:
            sys.exit(1)

    @property
    def _name(self) -> str:
        return "standard input" if self.input == "-" else self.input

    def _results(self, translator: "Translator") -> Iterator["Translation"]:
        from lasyn.constraints.templates import read_templates

        settings = {each.name: getattr(self, each.name) for each in public_options()}
        settings["posteriors"] = self.html is not None
        # Bad settings are refused before any input is waited for.
        translator.translate([], tag_templates=[] if self.tag_templates else None, **settings)
        typed = self.input == "-" and sys.stdin.isatty()
        lines, templates = read_lines(self.input), None
        if self.tag_templates:
            lines, length = _spool(self._name, lines)
            read = read_templates(self.tag_templates, translator.tagset)
            templates, expected = _spool(self.tag_templates, read)
            common_length(length, expected)
            templates = chain(templates, repeat(""))
        while batch := list(islice(lines, 1 if typed else BUFFER_LINES)):
            given = list(islice(templates, len(batch))) if templates else None
            yield from translator.translate(batch, tag_templates=given, **settings)

    def _format(self, result: "Translation") -> str:
        if not self.json:
            return "\t".join(hypothesis.text for hypothesis in result.hypotheses)
        hypotheses = [
            {"text": h.text, "score": round(h.score, 6), "words": h.words, "tags": h.tags}
            for h in result.hypotheses
        ]
        error = {"error": result.error} if result.error else {}
        record = {"source": result.source, "hypotheses": hypotheses, **error}
        return json.dumps(record, ensure_ascii=False)


def _spool(name: object, lines: Iterator[str]) -> tuple[Iterator[str], Length]:
    """Count lines that can be read only once, as from a pipe, without holding them in memory."""
    file = SpooledTemporaryFile(1 << 20, "w+", encoding="utf-8")  # noqa: SIM115
    length = Length.of(name, (file.write(line + "\n") > 1 for line in lines))
    file.seek(0)

    def replay() -> Iterator[str]:
        with file:
            yield from (line[:-1] for line in file)

    return replay(), length
