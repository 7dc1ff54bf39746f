"""`lasyn revise`."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lasyn.commands.flags import given_options, search_flags
from lasyn.commands.lines import LineCommand, Parallel
from lasyn.errors import InputError
from lasyn.options import SearchOptions
from lasyn.records import Row, RowReader, to_record
from lasyn.results import Translation
from lasyn.text.lines import read_lines

if TYPE_CHECKING:
    from lasyn.translator import Translator

DRAFTING = ("nbest", "variants", "diversity", "latent_score", "template_prior", "raw")
ControlFlags: Any = search_flags(without=(*DRAFTING, "keep_meaning"))


@dataclass(frozen=True)
class Revise(LineCommand, ControlFlags):
    """Apply controls to finished translations. Only the words that must change do."""

    source: Path | None = None
    """What each line is a translation of. It helps to choose forms, and a glossary needs it."""
    source_field: str = "source"
    """The field of --jsonl that has the source."""
    check: bool = False
    """Print only the lines that break the request, with their changes, and exit 1 if any do."""

    def run(self) -> None:
        options = SearchOptions.from_keywords(given_options(self))
        if not (options.careful or options.patterned or self.jsonl):
            raise InputError("give a control, such as --formality informal; see lasyn controls")
        if self.check and self.html:
            raise InputError("--check writes nothing, so it excludes --html")
        if self.source and str(self.source) == "-" == self.input:
            raise InputError("--source and the translations cannot both be standard input")
        super().run()

    def parallel(self, translator: "Translator") -> Parallel | None:
        return (self.source, read_lines(self.source)) if self.source else None

    def row_reader(self, controls: list[str]) -> RowReader:
        field = None if self.source else self.source_field
        return RowReader(self.name, self.jsonl, self.text_field, controls, field)

    def answers(
        self, translator: "Translator", rows: list[Row], parallel: list[str], **settings: Any
    ) -> list[Translation]:
        sources = [row.source or line for row, line in zip(rows, parallel, strict=True)]
        return translator.revise(
            [row.text for row in rows],
            sources if self.source or self.jsonl else None,
            tags=self.json or self.jsonl,
            **settings,
        )

    def plain(self, row: Row, result: Translation) -> str:
        """A line that could not be revised is not lost."""
        return (result.text if result.hypotheses else row.text) + row.ending

    def show(self, row: Row, result: Translation) -> bool:
        if not self.check:
            return super().show(row, result)
        faults = [result.error] if result.error else []
        faults += [
            f"{each.control}: {each.reason}: {_quoted(each.text)}"
            for each in result.outcomes
            if each.status == "failed"
        ]
        if result.hypotheses and result.text != row.text:
            met = dict.fromkeys(each.control for each in result.outcomes if each.status == "met")
            faults.append(f"{', '.join(met)}: {_quoted(row.text)} -> {_quoted(result.text)}")
        if faults and (self.json or self.jsonl):
            record = {"line": row.number} | row.fields | to_record(result)
            print(json.dumps(record, ensure_ascii=False))
        else:
            sys.stdout.writelines(f"{self.name}:{row.number}: {each}\n" for each in faults)
        return bool(faults)


def _quoted(text: str) -> str:
    return json.dumps(text.strip("\ufeff").strip(), ensure_ascii=False)
