"""JSON lines: a row of input with its own request, and the row that answers it."""

import json
import logging
import math
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass, field
from difflib import get_close_matches
from typing import Any

from lasyn.errors import InputError, flag_name
from lasyn.options import public_options
from lasyn.results import Hypothesis, Translation

logger = logging.getLogger("lasyn")

OUTPUT_FIELDS = ("source", "hypotheses", "error", "status", "free", "warnings", "outcomes")
# A row names each control by itself, so a field called "control" is the user's own.
PER_LINE = {each.name: each.per_line for each in public_options() if each.name != "control"}
# The first line of a JSON array of objects, or of an indented object.
DOCUMENT = re.compile(r"\[\s*(\{.*)?|\{")


@dataclass(frozen=True)
class Row:
    """One line of input."""

    number: int
    text: str = ""
    request: dict[str, Any] = field(default_factory=dict)  # its own search options
    fields: dict[str, Any] = field(default_factory=dict)  # these pass through to the output
    error: str | None = None
    source: str = ""  # of a translation that is to be revised
    ending: str = ""  # LF, CRLF, or nothing at the end of a file


def to_record(result: Translation) -> dict[str, Any]:
    """A row of `lasyn translate --json`."""
    record = {"source": result.source, "hypotheses": list(map(described, result.hypotheses))}
    optional: dict[str, Any] = {"error": result.error, "warnings": result.warnings}
    if result.status:
        free = result.free and described(result.free)
        optional |= {"status": result.status, "free": free}
        optional["outcomes"] = list(map(asdict, result.outcomes))
    return record | {name: value for name, value in optional.items() if value}


def request_of(fields: dict[str, Any], controls: Collection[str] = ()) -> dict[str, Any]:
    """The search options and the model's `controls` among a row's fields."""
    per_line = dict.fromkeys(controls, True) | PER_LINE
    return {
        _plain(name): value
        for name, value in fields.items()
        # Tables write a missing value as null, "" or NaN, which alone differs from itself.
        if per_line.get(_plain(name)) and value not in (None, "") and value == value
    }


def described(each: Hypothesis) -> dict[str, Any]:
    """An entry of a row's `hypotheses`."""
    return {
        "text": each.text,
        "score": round(each.score, 6),
        "words": each.words,
        "tags": each.tags,
    }


class RowReader:
    """Turns the lines of one file into rows, and warns once about each doubtful field."""

    def __init__(
        self,
        name: str,
        jsonl: bool,
        text_field: str,
        controls: Collection[str] = (),
        source_field: str | None = None,
    ) -> None:
        self._source_field = source_field
        self._name, self._jsonl, self._text_field = name, jsonl, text_field
        self._number, self._started = 0, False
        self._controls, self._seen = controls, set(controls)

    def read(self, line: str) -> Row | None:
        """The next line's row. A blank line among JSON lines has none."""
        self._number += 1
        content = line.strip().lstrip("\ufeff").strip()
        if content and not self._started:
            self._started = True
            self._check_first(content)
        if not self._jsonl:
            text = line.removesuffix("\n").removesuffix("\r")
            return Row(self._number, text, ending=line[len(text) :])
        if not content:
            return None
        try:
            return self._row(_parse(content))
        except InputError as error:
            return Row(self._number, error=str(error))

    @property
    def _place(self) -> str:
        return f"{self._name}:{self._number}"

    def _check_first(self, line: str) -> None:
        if self._jsonl:
            if DOCUMENT.fullmatch(line):
                advice = "jq -c '.[]'" if line[0] == "[" else "jq -c ."
                raise InputError(
                    f"{self._place}: --jsonl needs one whole object on each line; "
                    f"{advice} writes that"
                )
            return
        try:
            names = list(map(_plain, _parse(line)))
        except InputError:
            return
        if _plain(self._text_field) in names:
            raise InputError(f"{self._place}: this is JSON, not plain text; pass --jsonl")
        logger.warning("%s: this JSON is read as plain text; see --jsonl", self._place)

    def _row(self, given: dict[str, Any]) -> Row:
        wanted = _plain(self._text_field)
        texts, fields, source = [], {}, None
        if self._source_field and isinstance(given.get(self._source_field), str):
            source = given[self._source_field]
            # The answer has a field of this name for it.
            given = {k: v for k, v in given.items() if k != self._source_field or k != "source"}
        for name, value in given.items():
            if name == self._text_field or (
                _plain(name) == wanted and self._text_field not in given
            ):
                texts.append(value)
                continue
            kept = name
            while kept in OUTPUT_FIELDS or (kept != name and kept in given):
                kept = f"input_{kept}"
            fields[kept] = value
            if name not in self._seen:
                self._seen.add(name)
                self._warn(name, kept)
        request = request_of(fields, self._controls)
        if error := self._fault(texts, [request, source]):
            return Row(self._number, fields=fields, error=error)
        return Row(self._number, texts[0], request, fields, source=source or "")

    def _fault(self, texts: list[Any], others: list[Any]) -> str | None:
        if len(texts) != 1:
            return f'needs one field "{self._text_field}"; --text-field names another'
        if not isinstance(texts[0], str):
            return f'"{self._text_field}" must be a string, not {json.dumps(texts[0]):.40}'
        if re.search("[\ud800-\udfff]", json.dumps([texts, others], ensure_ascii=False)):
            return "holds half of a character, an unpaired \\u escape"
        return None

    def _warn(self, name: str, kept: str) -> None:
        plain = _plain(name)
        if kept != name:
            advice = f'is also a field of the output, so it passes through as "{kept}"'
        elif PER_LINE.get(plain) is False:
            advice = f"only passes through; {flag_name(plain)} sets it for all lines"
        elif plain not in PER_LINE and (near := get_close_matches(plain, PER_LINE, 1, 0.8)):
            advice = f'only passes through; the option is "{near[0]}"'
        else:
            return
        logger.warning('%s: "%s" %s', self._place, name, advice)


def _plain(name: str) -> str:
    """A field's name as options are spelt, so that Tense and tag-pattern are understood."""
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _parse(line: str) -> dict[str, Any]:
    try:
        value = json.loads(
            line,
            strict=False,
            object_pairs_hook=_unique,
            # JSON has no NaN or infinity, and fields are written back.
            parse_constant=lambda text: None if text == "NaN" else text,
            parse_float=lambda text: float(text) if math.isfinite(float(text)) else text,
        )
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InputError(f"not JSON: {cause} at column {error.colno}") from error
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError("its JSON is nested too deeply, or has too long a number") from error
    if not isinstance(value, dict):
        raise InputError('not a JSON object, such as {"text": "Hello."}')
    return value


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.setdefault(name, value) is not value and fields[name] != value:
            raise InputError(f"has the field {json.dumps(name)} twice")
    return fields
