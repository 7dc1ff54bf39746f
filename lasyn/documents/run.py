"""Translating or revising documents: as bytes, and as files and folders."""

import html
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from lasyn.documents.document import Direction, ParsedDocument
from lasyn.documents.formats import check_format, format_of, read_document
from lasyn.documents.limits import MAX_ARCHIVE_BYTES
from lasyn.documents.outputs import Route, check_output, check_routes, plan, write_output
from lasyn.documents.passage import Passage
from lasyn.errors import InputError, flag_name
from lasyn.results import DocumentReport, Translation

STEP = 200  # segments between two reports of progress
# Options that give several translations of a segment, or that the file's format decides.
NOT_FOR_DOCUMENTS = ("nbest", "variants", "diversity", "markup", "raw", "prefix")
NOT_XML = re.compile(r"[<>&|\\\0-\x1f\ud800-\udfff\ufffe\uffff]")  # read otherwise in plain text
Paths = Path | str | Sequence[Path | str]
OnProgress = Callable[[str, int, int], None]  # a file's name, its segments so far, and in all


class Engine(Protocol):
    """The part of a `Translator` that documents use."""

    source_lang: str | None
    target_lang: str | None

    @property
    def translate(self) -> Callable[..., list[Translation]]: ...

    @property
    def revise(self) -> Callable[..., list[Translation]]: ...


class Converter:
    """Does documents under one request. A segment that it has met is not translated again."""

    def __init__(
        self,
        engine: Engine,
        options: Mapping[str, Any],
        revising: bool = False,
        progress: OnProgress | None = None,
    ) -> None:
        for name in NOT_FOR_DOCUMENTS:
            if options.get(name):
                raise InputError(f"{flag_name(name)} does not apply to documents")
        self._engine, self._options, self._progress = engine, options, progress
        self.direction = Direction(engine.source_lang, engine.target_lang, revising)
        self._results: dict[Passage, Translation] = {}
        self._ask([])  # a bad option is the request's fault, and not the first file's

    def convert(self, data: bytes, name: str) -> tuple[bytes, DocumentReport]:
        document = read_document(data, name, self.direction)
        return document.write(self.answers(document))

    def files(self, routes: Iterable[Route], overwrite: bool) -> Iterator[DocumentReport]:
        """A report for each file. One that is broken or may not be written stops no other."""
        for route in routes:
            name = str(route.path)
            try:
                yield self._file(route, overwrite)
            except InputError as error:
                yield DocumentReport(name, error=str(error))
            except OSError as error:
                yield DocumentReport(name, error=f"{error.filename or name}: {error.strerror}")

    def _file(self, route: Route, overwrite: bool) -> DocumentReport:
        path, out, root, named = route
        if not named and not (format_of(path.name) and path.is_file()):
            return DocumentReport(str(path), skipped=True)
        path.stat()
        check_format(str(path))
        if out:
            check_output(out, overwrite)
        with path.open("rb") as file:
            data, report = self.convert(file.read(MAX_ARCHIVE_BYTES + 1), str(path))
        if out and root:
            check_output(out, overwrite)  # translating took its time
            write_output(out, root, data)
        return replace(report, out=out)

    def answers(self, document: ParsedDocument) -> list[Translation]:
        passages, groups = document.passages, defaultdict(list)
        new = sorted((x for x in passages if x not in self._results), key=lambda x: -len(x.text))
        # Text that is the same as XML joins the tagged segments, since larger batches are faster.
        shared = "xml" if any(each.markup == "xml" for each in new) else None
        for each in new:
            markup = each.markup or (
                None if NOT_XML.search(each.text + (each.source or "")) else shared
            )
            groups[markup, each.source is None].append(each)
        done = len(passages) - len(new)
        step = STEP * getattr(self._engine, "workers", 1)
        for (markup, _), group in groups.items():
            for start in range(0, len(group), step):
                self._tell(document.name, done, len(passages))
                batch = group[start : start + step]
                self._results |= (
                    (each, result if each.markup == markup else _unescaped(result))
                    for each, result in zip(batch, self._ask(batch, markup), strict=True)
                )
                done += len(batch)
        self._tell(document.name, done, len(passages))
        return [self._results[each] for each in passages]

    def _tell(self, name: str, done: int, total: int) -> None:
        if self._progress:
            self._progress(name, done, total)

    def _ask(self, batch: list[Passage], markup: str | None = None) -> list[Translation]:
        """All of a batch have a source, or none has."""
        texts, options = [each.text for each in batch], dict(self._options)
        if markup:
            options["markup"] = markup
        if not self.direction.revising:
            return self._engine.translate(texts, **options)
        if options.get("glossary") and batch and batch[0].source is None:
            return [Translation("", [], "a glossary needs this segment's source")] * len(batch)
        return self._engine.revise(texts, [each.source or "" for each in batch], **options)


def _unescaped(result: Translation) -> Translation:
    found = [replace(each, text=html.unescape(each.text)) for each in result.hypotheses]
    return replace(result, hypotheses=found)


def convert(engine: Engine, data: bytes, name: str, **options: Any) -> tuple[bytes, DocumentReport]:
    """A file's translation. `name` tells its format."""
    return Converter(engine, options).convert(data, name)


def convert_files(
    engine: Engine,
    paths: Paths,
    out: Path | str | None,
    options: Mapping[str, Any],
    revising: bool = False,
    overwrite: bool = False,
    progress: OnProgress | None = None,
) -> list[DocumentReport]:
    routes = routes_for(paths, out, options.get("glossary"))
    return list(Converter(engine, options, revising, progress).files(routes, overwrite))


def routes_for(paths: Paths, out: Path | str | None, *also_read: object) -> list[Route]:
    """Raises if the files cannot be laid out under `out`, or one that is read would be lost."""
    listed = [paths] if isinstance(paths, Path | str) else paths
    routes = plan([Path(each) for each in listed], None if out is None else str(out))
    if not any(each.named or format_of(each.path.name) for each in routes):
        raise InputError(f"{', '.join(map(str, listed)) or 'the list'}: has no documents")
    check_routes(routes, (Path(each) for each in also_read if isinstance(each, Path | str)))
    return routes
