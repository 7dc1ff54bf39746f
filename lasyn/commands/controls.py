"""The commands that list what a model can be asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from lasyn.commands.loading import open_model
from lasyn.options import control_flag


@dataclass(frozen=True)
class Tags:
    """List a model's tags with their meanings and commonest words."""

    model: Positional[str]
    """A model's folder, or a shipped one such as t5-small-en-de."""
    words: int = 8
    """Words to show for each tag."""
    base: str | None = None
    """Where a grafted model's base now lies."""

    def run(self) -> None:
        tags = open_model(self.model, base=self.base).tags(self.words)
        _print_columns(
            [(t.name, f"{t.share:6.1%}", " " + t.meaning, " " + " ".join(t.words)) for t in tags]
        )


@dataclass(frozen=True)
class Controls:
    """List a model's named controls, such as --tense past."""

    model: Positional[str]
    """A model's folder, or a shipped one such as t5-small-en-de."""
    base: str | None = None
    """Where a grafted model's base now lies."""
    language_file: Path | None = None
    """Your own definitions of the named controls."""

    def run(self) -> None:
        translator = open_model(self.model, base=self.base, language_file=self.language_file)
        controls = translator.controls()
        _print_columns([(control_flag(c.name, c.value), " " + c.meaning) for c in controls])
        if not controls:
            print("This model has no named controls; --language-file can define them by its tags.")


def _print_columns(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(" ".join(map(str.ljust, row, widths)).rstrip())
