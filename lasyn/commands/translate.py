"""`lasyn translate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lasyn.commands.flags import search_flags
from lasyn.commands.lines import LineCommand, Parallel
from lasyn.commands.loading import DraftFlags
from lasyn.records import Row
from lasyn.results import Translation

if TYPE_CHECKING:
    from lasyn.translator import Translator

SearchFlags: Any = search_flags()


@dataclass(frozen=True)
class Translate(LineCommand, DraftFlags, SearchFlags):
    """Translate raw text from standard input. Output line n is input line n."""

    tag_templates: Path | None = None
    """A file with a line of tags for each line of input; ||| separates several."""

    def parallel(self, translator: "Translator") -> Parallel | None:
        from lasyn.search.automata.templates import read_templates

        path = self.tag_templates
        return (path, read_templates(path, translator.tagset)) if path else None

    def answers(
        self, translator: "Translator", rows: list[Row], parallel: list[str], **settings: Any
    ) -> list[Translation]:
        templates = parallel if self.tag_templates else None
        return translator.translate([row.text for row in rows], tag_templates=templates, **settings)
