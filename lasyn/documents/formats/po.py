"""gettext's catalogues and templates: which messages are translated, and how they are marked."""

import gettext
import re
from collections.abc import Sequence
from functools import partial

import polib

from lasyn.documents.accelerators import MARKS, mark_in_use
from lasyn.documents.document import (
    Direction,
    LineCounter,
    ParsedDocument,
    always,
    give_sources,
    is_source_text,
    newline_of,
    same_language,
)
from lasyn.documents.formats.po_syntax import (
    Message,
    on_one_line,
    parse_catalogue,
    statement_lines,
    string_of,
)
from lasyn.documents.limits import Malformed, decode
from lasyn.documents.passage import Stretch, Style, Unfit
from lasyn.documents.prose import Done, Prose, render
from lasyn.documents.strings import add_string
from lasyn.documents.tokens import Escaped, Token

CREDITS = ("translator-credits", "translator_credits")
PRINTF_FLAGS = {"c-format", "python-format", "php-format", "perl-format", "objc-format"}
DIRECTIVE = re.compile(r"%(?:\d+\$|\([^()]*\))?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?[hlLjzt]*.?")
PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=\s*([^;]+)")


def read(data: bytes, name: str, direction: Direction) -> ParsedDocument:
    return Catalogue(decode(data), name, direction)


class Catalogue(ParsedDocument):
    def __init__(self, text: str, name: str, direction: Direction) -> None:
        super().__init__(name, direction)
        self.text, self._newline, self._line = text, newline_of(text), LineCounter(text)
        header, fields, messages = parse_catalogue(text)
        language = fields.get("Language", "").strip()
        original = bool(direction.renamed(language))  # the source language's own catalogue
        direction.check(None, None if original or language.isupper() else language)
        rule = None if original else PLURAL_FORMS.search(fields.get("Plural-Forms", ""))
        self._plural_forms = fields["Plural-Forms"] if rule else _plural_forms(direction)
        self._forms, self._singular = _forms(self._plural_forms)
        said = fields.get("X-Accelerator-Marker")
        labels = (each.string("msgid").text for each in messages)
        mark = said if said in MARKS else mark_in_use(labels)
        self._accelerator = direction.accelerator(mark)
        for each in (x for x in messages if x.string("msgid").text not in CREDITS):
            if direction.revising:
                self._revise(each)
            else:
                texts = (each.string("msgid").text, string_of(each.translations[0]).text)
                self._translate(each, original and is_source_text(*texts))
        if original:
            self.note_kept(language)
        if not direction.revising:
            self._write_header(header, fields, language)

    def _style(self, message: Message) -> Style:
        printf = PRINTF_FLAGS.intersection(message.flags)
        check = partial(_check_directives, "python-format" not in printf) if printf else None
        return Style(polib.escape, accelerator=self._accelerator, check=check)

    def _source(self, message: Message, form: int) -> Escaped:
        return message.string("msgid" if form == self._singular else "msgid_plural")

    def _revise(self, message: Message) -> None:
        style = self._style(message)
        for form, statement in enumerate(message.translations):
            prose = add_string(
                self, string_of(statement), style, self._line(statement.start("value"))
            )
            aside = ParsedDocument(self.name, self.direction)
            give_sources(prose, add_string(aside, self._source(message, form), style, 1))
            self.replace(*statement.span("value"), prose)

    def _translate(self, message: Message, original: bool) -> None:
        """With `original`, its msgstr is not a translation, but the text to translate."""
        given, plural = message.translations, "msgid_plural" in message.statements
        if not original and all(each["value"] for each in given):
            self.kept += 1
            return
        style, line, first = self._style(message), self._line(message.start), len(self.stretches)
        forms: list[Prose | str] = []
        for form in range(self._forms if plural else 1):
            at = min(form != self._singular, len(given) - 1) if original else form
            old = given[at] if at < len(given) and given[at]["value"] else None
            if old and not original:
                forms.append(self.text[old.start("key") : old.end()])
            else:
                source = string_of(old) if old else self._source(message, form)
                forms.append(add_string(self, on_one_line(source), style, line))
        own = self.stretches[first:]
        write = partial(self._translations, forms, plural, own)
        self.edits.append((given[0].start("key"), given[-1].end(), write))
        if own and "fuzzy" not in message.flags:
            self._mark_fuzzy(message, own)

    def _translations(
        self, forms: list[Prose | str], plural: bool, own: list[Stretch], done: Done
    ) -> str:
        """If a part failed, the message stays empty, and the program shows its source."""
        whole, lines = all(each in done for each in own), []
        for at, form in enumerate(forms):
            key = f"msgstr[{at}]" if plural else "msgstr"
            new = "" if isinstance(form, str) or not whole else render(form, done)
            lines += [form] if isinstance(form, str) else statement_lines(key, new)
        return self._newline.join(lines)

    def _mark_fuzzy(self, message: Message, own: list[Stretch]) -> None:
        comments = self.text[message.comments : message.start]
        after = max((x.end() for x in re.finditer(r"#~.*", comments)), default=0)  # obsolete entry
        flags = re.compile(r"(?<![^\r\n\ufeff])#[,|]").search(comments, after)
        at = message.comments + (flags.start() if flags else len(comments))
        new = f"#, fuzzy{self._newline}"
        if flags and flags[0] == "#,":
            at, new = at + 2, " fuzzy,"
        self.edits.append((at, at, lambda done: new if all(x in done for x in own) else None))

    def _write_header(self, header: Message | None, fields: dict[str, str], language: str) -> None:
        """Say the language, its plural rule and UTF-8."""
        target = self.direction.target_lang
        wanted = {"Content-Type": "text/plain; charset=UTF-8", "Plural-Forms": self._plural_forms}
        if "utf-8" in fields.get("Content-Type", "").lower():
            del wanted["Content-Type"]
        if target and not same_language(language, target):
            wanted["Language"] = target
        wanted = {key: value for key, value in wanted.items() if fields.get(key) != value}
        if not header:
            fresh = [f'"{key}: {value}\\n"' for key, value in wanted.items()]
            lines = ['msgid ""', 'msgstr ""', *fresh, self._newline]
            at = int(self.text.startswith("\ufeff"))
            self.edits.append((at, at, always(self._newline.join(lines))))
            return
        statement = header.translations[0]
        string, (start, end) = string_of(statement), statement.span("value")
        for field in re.finditer(r"^([\w-]+):.*", string.text, re.MULTILINE):
            if field[1] in wanted:
                first, last = (start + len(string.cut(0, at).raw) for at in field.span())
                self.edits.append((first, last, always(f"{field[1]}: {wanted.pop(field[1])}")))
        if wanted:
            ending = "" if string.text[-1:] in ("", "\n") else "\\n"
            added = "".join(f'"{self._newline}"{key}: {value}\\n' for key, value in wanted.items())
            self.edits.append((end, end, always(ending + added)))


def _plural_forms(direction: Direction) -> str:
    from babel import UnknownLocaleError
    from babel.messages.plurals import get_plural

    try:
        return get_plural((direction.target_lang or "en").replace("-", "_")).plural_forms
    except (UnknownLocaleError, ValueError):
        return get_plural("en").plural_forms


def _forms(plural_forms: str) -> tuple[int, int]:
    """How many forms there are, and which of them is the singular; -1 if one serves for all."""
    rule = PLURAL_FORMS.search(plural_forms)
    assert rule
    try:
        form = gettext.c2py(rule[2].strip())
        return int(rule[1]), form(1) if form(1) != form(2) else -1
    except (ValueError, ArithmeticError):
        raise Malformed("its Plural-Forms has no valid rule") from None


def _check_directives(may_number: bool, old: Sequence[Token], new: Sequence[Token]) -> None:
    """A stray or misplaced % would make the program fail when it shows the message."""
    before, after = (DIRECTIVE.findall("".join(x.raw for x in side)) for side in (old, new))
    if before == after:
        return
    named = all("(" in each or "$" in each or each == "%%" for each in after)
    bare = [sorted(re.sub(r"^%\d+\$", "%", each) for each in side) for side in (before, after)]
    if not named or bare[0] != bare[1] or (not may_number and sorted(before) != sorted(after)):
        raise Unfit("the translation's % directives do not fit those of the message")
