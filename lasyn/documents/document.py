"""What all formats share: a file that has been read, and waits for its translations."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from lasyn.documents.accelerators import Accelerator
from lasyn.documents.limits import Malformed
from lasyn.documents.passage import Passage, Stretch, Style, Unfit
from lasyn.documents.prose import Done, Prose, cut, render, stretches
from lasyn.documents.tokens import Token, visible
from lasyn.results import DocumentReport, Finding, Translation
from lasyn.supervision import check_in

Edit = tuple[int, int, Callable[[Done], str | None]]  # a range, and its new text if it has one


class Direction(NamedTuple):
    """What a file is read for."""

    source_lang: str | None
    target_lang: str | None
    revising: bool = False  # it is a translation already

    def accelerator(self, mark: str | None) -> Accelerator | None:
        language = self.target_lang if self.revising else self.source_lang
        return Accelerator(mark, language) if mark else None

    def renamed(self, code: str) -> str | None:
        """What a file's language code becomes, if it names the language that is translated."""
        if self.revising or not self.target_lang or same_language(code, self.target_lang):
            return None
        is_source = same_language(code, self.source_lang or code)  # unknown, it may be any
        return self.target_lang.replace("_", "-") if is_source else None

    def check(self, source: str | None, target: str | None, line: int | None = None) -> None:
        """Raise if a file says that it is from or for another language than the model."""
        sides = (("from", source, self.source_lang), ("into", target, self.target_lang))
        for side, said, ours in sides[self.revising :]:
            if said and ours and not same_language(said, ours):
                reason = f"is translated {side} {said}, but the model translates {side} {ours}"
                raise Malformed(reason, line)


def same_language(one: str | None, other: str | None) -> bool:
    """Whether two codes, such as de and de_AT, name one language."""
    first, second = (re.split("[-_@.]", each or "")[0].strip().lower() for each in (one, other))
    return bool(first) and first == second


class ParsedDocument:
    """A format reads the file as it is made: it calls `add` for its prose, and fills `edits`."""

    def __init__(self, name: str, direction: Direction) -> None:
        self.name, self.direction = name, direction
        self.text = ""
        self.edits: list[Edit] = []
        self.stretches: list[Stretch] = []
        self.cautions: list[Finding] = []  # whatever the translations will be
        self.kept = 0  # translations that the file has already

    @property
    def passages(self) -> list[Passage]:
        """What is to be translated, each once."""
        return list(dict.fromkeys(each.passage for each in self.stretches))

    @property
    def characters(self) -> int:
        return sum(len(each.text) for each in self.passages)

    def write(self, results: Sequence[Translation]) -> tuple[bytes, DocumentReport]:
        """The new file, from a result for each of `passages`. What failed stays untranslated."""
        answers = dict(zip(self.passages, results, strict=True))
        done: dict[Stretch, list[Token]] = {}
        findings: list[Finding] = []
        for each in self.stretches:
            check_in()
            result = answers[each.passage]
            try:
                if result.error:
                    raise Unfit(result.error)
                done[each] = each.rewritten(result.text, self.direction.revising)
            except Unfit as error:
                findings.append(Finding(each.place, "error", each.plain, str(error)))
                continue
            findings += self._findings(each, done[each], result)
        unique = list(dict.fromkeys([*findings, *self.cautions]))
        report = DocumentReport(self.name, len(self.stretches), self.kept, unique)
        return self.assemble(done), report

    def assemble(self, done: Done) -> bytes:
        return splice(self.text, self.edits, done).encode("utf-8")

    def add(self, tokens: Sequence[Token], style: Style, place: int | str) -> Prose:
        prose = cut(tokens, style, place)
        self.stretches += stretches(prose)
        return prose

    def replace(self, start: int, end: int, prose: Prose) -> None:
        self.edits.append((start, end, partial(render, prose)))

    def note_kept(self, language: str) -> None:
        """For a file that says it is in the source language, and yet has translations."""
        if self.kept:
            reason = f"says it is in {language}, but {self.kept} of its texts are not their sources"
            self.cautions.append(Finding("1", "warning", "", f"{reason}; they are kept"))

    def _findings(
        self, stretch: Stretch, new: list[Token], result: Translation
    ) -> Iterator[Finding]:
        old = visible(stretch.tokens)
        if self.direction.revising and new != stretch.tokens:
            yield Finding(stretch.place, "change", old, visible(new))
        if result.status == "failed":
            yield Finding(
                stretch.place, "failed", old, "; ".join(result.warnings) or "a control failed"
            )
        elif result.warnings:
            yield Finding(stretch.place, "warning", old, "; ".join(result.warnings))


def is_source_text(source: str, target: str) -> bool:
    """In the source language's own catalogue: whether a target is its source, or a key's text."""
    return target == source or bool(re.fullmatch(r"\w+(?:[._]\w+)+", source))


def give_sources(prose: Prose, source: Prose) -> None:
    """Tell the stretches to revise what they translate, where the two sides are cut alike."""
    ours, theirs = stretches(prose), stretches(source)
    if len(ours) == len(theirs):
        for stretch, other in zip(ours, theirs, strict=True):
            stretch.source = other.plain
    elif len(ours) == 1:
        ours[0].source = " ".join(each.plain for each in theirs) or None


def splice(
    text: str, edits: Iterable[Edit], done: Done, start: int = 0, end: int | None = None
) -> str:
    """A range of `text`, with the edits made."""
    parts: list[str] = []
    for first, last, write in sorted(edits, key=lambda edit: edit[:2]):
        if (new := write(done)) is not None:
            parts += text[start:first], new
            start = last
    return "".join(parts) + text[start:end]


def always(text: str | None) -> Callable[[Done], str | None]:
    return lambda _: text


def newline_of(text: str) -> str:
    found = re.search("\r\n?|\n", text)
    return found[0] if found else "\n"


class LineCounter:
    """The line of each offset in a text. It is quick when the offsets come in order."""

    def __init__(self, text: str) -> None:
        self._text, self._offset, self._line = text, 0, 1

    def __call__(self, offset: int) -> int:
        count = self._text.count
        self._line += count("\n", self._offset, offset) - count("\n", offset, self._offset)
        self._offset = offset
        return self._line
