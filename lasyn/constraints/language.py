"""Language files: a language's word rule, tag rules, word forms and named controls."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lasyn.errors import InputError
from lasyn.text.words import Joiners

LANGUAGES = Path(__file__).parents[1] / "languages"


@dataclass(frozen=True)
class Language:
    """A language file's tables. docs/languages.md describes them."""

    origin: str = "no language file"
    words: dict[str, Any] = field(default_factory=dict)
    tags: dict[str, Any] = field(default_factory=dict)
    forms: dict[str, Any] = field(default_factory=dict)
    inflections: dict[str, Any] = field(default_factory=dict)
    controls: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> "Language":
        try:
            tables = tomllib.loads(path.read_text("utf-8-sig"))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: the file must be UTF-8") from error
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path}: {error}") from error
        general = {name: tables.pop(name, {}) for name in ("words", "tags", "forms", "inflections")}
        return cls(str(path), **general, controls=tables)

    @classmethod
    def shipped(cls, code: str | None) -> "Language":
        """The package's file for a code such as de or fr_CA. Other languages get an empty one."""
        path = LANGUAGES / f"{short_code(code or '')}.toml"
        return cls.read(path) if path.is_file() else cls()

    @classmethod
    def all_shipped(cls) -> list["Language"]:
        return [cls.read(path) for path in sorted(LANGUAGES.glob("*.toml"))]

    @property
    def joiners(self) -> Joiners:
        with self.reading("words"):
            return Joiners(**self.words)

    @contextmanager
    def reading(self, table: str) -> Iterator[None]:
        """Name the file and the table in whatever goes wrong while that table is used."""
        try:
            yield
        except KeyError as error:
            raise InputError(f"{self.origin}: [{table}] lacks {error}") from error
        except (ValueError, TypeError, AttributeError, re.error) as error:
            reason = re.sub(
                r"^\S+\(\) got an unexpected keyword argument", "unknown key", f"{error}"
            )
            raise InputError(f"{self.origin}: [{table}]: {reason}") from error


def short_code(language: str) -> str:
    return re.split(r"[\W_]", language)[0].lower()
