"""The formats. Each module has `read(data, name, direction)`, which gives a `ParsedDocument`."""

from importlib import import_module
from pathlib import PurePath

from lasyn.documents.document import Direction, ParsedDocument
from lasyn.documents.limits import Malformed
from lasyn.errors import InputError

SUFFIXES = {
    suffix: module
    for module, suffixes in {
        "po": ".po .pot",
        "xliff": ".xlf .xliff",
        "json": ".json .arb",
        "markdown": ".md .markdown",
        "html": ".html .htm .xhtml",
        "subtitles": ".srt .vtt",
        "docx": ".docx",
        "text": ".txt",
    }.items()
    for suffix in suffixes.split()
}


def format_of(name: str) -> str | None:
    return SUFFIXES.get(PurePath(name).suffix.lower())


def check_format(name: str) -> str:
    if module := format_of(name):
        return module
    raise InputError(f"{name}: unknown format; the known ones are {' '.join(SUFFIXES)}")


def read_document(data: bytes, name: str, direction: Direction) -> ParsedDocument:
    """`name` tells the format by its suffix, and starts the message of any `InputError`."""
    module = import_module(f"{__name__}.{check_format(name)}")
    try:
        return module.read(data, name, direction)
    except Malformed as error:
        raise InputError(f"{name}{f':{error.line}' if error.line else ''}: {error}") from None


def translated_name(name: str) -> str:
    """A gettext template becomes a catalogue. Other files keep their names."""
    return name[:-1] if name.lower().endswith(".pot") else name
