"""gettext's catalogues and templates.

polib checks the syntax and reads the header and the flags. The new strings are put into the file's
own text, since polib would wrap and order all the rest anew.
"""

import gettext
import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import polib

from lasyn.documents.accelerators import MARKS, mark_in_use
from lasyn.documents.document import (
    Direction,
    LineCounter,
    ParsedDocument,
    always,
    give_sources,
    newline_of,
    same_language,
)
from lasyn.documents.limits import Malformed, decode
from lasyn.documents.passage import Stretch, Style, Unfit
from lasyn.documents.prose import Done, Prose, render
from lasyn.documents.strings import add_string
from lasyn.documents.tokens import Escaped, Token

CHARACTERS = r'(?:[^"\\\r\n]|\\[^\r\n])*+'
# Its value runs from the first character to the last, over the quotes between its lines.
STATEMENT = re.compile(
    r"(?:^\ufeff?|(?<=\r))[ \t]*(?P<key>msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)[ \t]*"
    rf'"(?:"\s*")*+(?P<value>{CHARACTERS}(?:"\s*"{CHARACTERS})*+)"',
    re.MULTILINE,
)
COMMENTS = re.compile(r"(?:[\s\ufeff]+|#[^\r\n]*)*+")
ESCAPE = re.compile(r'"\s*"|\\.')
DIRECTIVE = re.compile(r"%(?:\d+\$|\([^()]*\))?[-+#0']*(?:\d+|\*)?(?:\.(?:\d+|\*))?[hlLjzt]*.?")
PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=\s*([^;]+)")
WIDTH = 77  # of a string's line within its quotes, as gettext wraps it


class Message(NamedTuple):
    comments: int  # where those before it start
    statements: dict[str, re.Match[str]]
    flags: list[str]

    @property
    def start(self) -> int:
        return next(iter(self.statements.values())).start("key")

    @property
    def translations(self) -> list[re.Match[str]]:
        return [each for key, each in self.statements.items() if key.startswith("msgstr")]

    def string(self, key: str) -> Escaped:
        return _string(self.statements.get(key) or self.statements["msgid"])


def read(data: bytes, name: str, direction: Direction) -> ParsedDocument:
    return Catalogue(decode(data), name, direction)


class Catalogue(ParsedDocument):
    def __init__(self, text: str, name: str, direction: Direction) -> None:
        super().__init__(name, direction)
        self.text, self._newline, self._line = text, newline_of(text), LineCounter(text)
        header, fields, messages = _parse(text)
        language = fields.get("Language", "").strip()
        # The source language's own catalogue has no translations, only texts to translate.
        self._original = bool(direction.renamed(language))
        direction.check(None, None if self._original or language.isupper() else language)
        rule = None if self._original else PLURAL_FORMS.search(fields.get("Plural-Forms", ""))
        self._plural_forms = fields["Plural-Forms"] if rule else _plural_forms(direction)
        self._forms, self._singular = _forms(self._plural_forms)
        said = fields.get("X-Accelerator-Marker")
        labels = (each.string("msgid").text for each in messages)
        mark = said if said in MARKS else mark_in_use(labels)
        self._accelerator = direction.accelerator(mark)
        for each in messages:
            if each.string("msgid").text not in ("translator-credits", "translator_credits"):
                (self._revise if direction.revising else self._translate)(each)
        if not direction.revising:
            self._write_header(header, fields, language)

    def _style(self, message: Message) -> Style:
        formats = {each for each in message.flags if re.fullmatch(r"(?!no-)\w+-format", each)}
        printf = formats & {"c-format", "python-format", "php-format", "perl-format", "objc-format"}
        check = partial(_check_directives, "python-format" not in printf) if printf else None
        return Style(polib.escape, accelerator=self._accelerator, check=check)

    def _source(self, message: Message, form: int) -> Escaped:
        return message.string("msgid" if form == self._singular else "msgid_plural")

    def _revise(self, message: Message) -> None:
        style = self._style(message)
        for form, statement in enumerate(message.translations):
            prose = add_string(
                self, _string(statement), style, self._line(statement.start("value"))
            )
            aside = ParsedDocument(self.name, self.direction)
            give_sources(prose, add_string(aside, self._source(message, form), style, 1))
            self.replace(*statement.span("value"), prose)

    def _translate(self, message: Message) -> None:
        given, plural = message.translations, "msgid_plural" in message.statements
        if not self._original and all(each["value"] for each in given):
            self.kept += 1
            return
        style, line, first = self._style(message), self._line(message.start), len(self.stretches)
        forms: list[Prose | str] = []
        for form in range(self._forms if plural else 1):
            at = min(form != self._singular, len(given) - 1) if self._original else form
            old = given[at] if at < len(given) and given[at]["value"] else None
            if old and not self._original:
                forms.append(self.text[old.start("key") : old.end()])
            else:
                source = _string(old) if old else self._source(message, form)
                forms.append(add_string(self, _on_one_line(source), style, line))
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
            lines += [form] if isinstance(form, str) else _statement(key, new)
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
            lines = [
                'msgid ""',
                'msgstr ""',
                *(f'"{k}: {v}\\n"' for k, v in wanted.items()),
                "",
                "",
            ]
            at = int(self.text.startswith("\ufeff"))
            self.edits.append((at, at, always(self._newline.join(lines))))
            return
        statement = header.translations[0]
        string, (start, end) = _string(statement), statement.span("value")
        for field in re.finditer(r"^([\w-]+):.*", string.text, re.MULTILINE):
            if field[1] in wanted:
                first, last = (start + len(string.cut(0, at).raw) for at in field.span())
                self.edits.append((first, last, always(f"{field[1]}: {wanted.pop(field[1])}")))
        if wanted:
            ending = "" if string.text[-1:] in ("", "\n") else "\\n"
            added = "".join(f'"{self._newline}"{key}: {value}\\n' for key, value in wanted.items())
            self.edits.append((end, end, always(ending + added)))


def _parse(text: str) -> tuple[Message | None, dict[str, str], list[Message]]:
    """The header, its fields, and the other messages."""
    messages, line = list(_messages(text)), LineCounter(text)
    for each in messages:
        if "msgid" not in each.statements or not each.translations:
            raise Malformed("a message lacks its msgid or its msgstr", line(each.start))
    # polib would end a line at these. It would also open a text that is a file's name.
    safe = re.sub("[\ufeff\x0b\x0c\x1c-\x1e\x85\u2028\u2029]", " ", text) + "\n" * 2
    try:
        catalogue = polib.pofile(safe, encoding="utf-8")
    except (OSError, ValueError, LookupError) as error:
        number = re.search(r"\(line (\d+)\)", str(error))
        raise Malformed("is not a valid PO file", int(number[1]) if number else None) from None
    header = next(
        (x for x in messages if not x.string("msgid").text and "msgctxt" not in x.statements), None
    )
    messages = [each for each in messages if each is not header]
    entries = [each for each in catalogue if not each.obsolete]
    if len(entries) != len(messages):
        raise Malformed("is not a valid PO file")
    flagged = [x._replace(flags=entry.flags) for x, entry in zip(messages, entries, strict=True)]
    return header, catalogue.metadata, flagged


def _messages(text: str) -> Iterator[Message]:
    message, done = Message(0, {}, []), 0
    for statement in [*STATEMENT.finditer(text), None]:
        start = statement.start() if statement else len(text)
        if (gap := COMMENTS.match(text, done, start)) and gap.end() < start:
            raise Malformed("is not a valid PO file", LineCounter(text)(gap.end()))
        if not statement or (message.translations and not statement["key"].startswith("msgstr")):
            yield from [message] if message.statements else []
            message = Message(done, {}, [])
        if statement:
            if statement["key"] in message.statements:
                raise Malformed("a message lacks its msgid or its msgstr", LineCounter(text)(start))
            message.statements[statement["key"]], done = statement, statement.end()


def _string(statement: re.Match[str]) -> Escaped:
    return Escaped.decoded(statement["value"], ESCAPE, _unescape)


def _unescape(raw: str) -> str:
    return "" if raw.startswith('"') else polib.unescape(raw)


def _on_one_line(string: Escaped) -> Escaped:
    raw = ESCAPE.sub(lambda each: "" if each[0].startswith('"') else each[0], string.raw)
    return Escaped.decoded(raw, ESCAPE, _unescape)


def _statement(key: str, value: str) -> list[str]:
    """Its lines, wrapped as gettext does it: after each newline, and after a space."""
    lines = [""]
    for word in re.findall(r"(?:[^\\ ]|\\[^n])*+(?:\\n| +|$)", value):
        if word and lines[-1] and (len(lines[-1] + word) > WIDTH or lines[-1].endswith("\\n")):
            lines.append("")
        lines[-1] += word
    if len(lines) == 1 and len(key + value) < WIDTH:
        return [f'{key} "{value}"']
    return [f'{key} ""', *(f'"{line}"' for line in lines)]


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
