"""From a request's texts to a ticket for the translator, and from its results to the response."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from lasyn.documents.document import Direction
from lasyn.languages.schema import short_code
from lasyn.options import SearchOptions
from lasyn.page import changed
from lasyn.records import described, to_record
from lasyn.results import Translation
from lasyn.search.automata.templates import SEPARATOR
from lasyn.server.catalogue import Served, choose, detect
from lasyn.server.limits import Limits, Refusal, listed
from lasyn.server.requests import OPTIONS, ReviseFields, given
from lasyn.server.responses import DetectedLanguage, LineBody, TextResponse
from lasyn.server.texts import HtmlText, PlainText, alternatives
from lasyn.server.tickets import TextTicket

PATTERN_OPTIONS = ("tag_pattern", "forbid_tags")


class Exchange:
    """One request to translate or revise. Its sizes and options are checked before it waits."""

    def __init__(self, asked: Any, models: Sequence[Served], limits: Limits) -> None:
        self._asked, self._models, self._limits = asked, models, limits
        self._revising = isinstance(asked, ReviseFields)
        if asked.format == "html" and (
            asked.markup or asked.raw or getattr(asked, "originals", None)
        ):
            raise Refusal(422, "the format html excludes markup, raw and originals")
        self._model = choose(models, asked.model, asked.source, asked.target, self._prose)
        self._direction = Direction(self._model.source, self._model.target, self._revising)
        self._texts = self._read(asked.q, self._direction)
        self._passages = passages = [each for text in self._texts for each in text.passages]

        options, columns = given(asked), self._columns()
        self._alternatives = 0 if self._revising else asked.alternatives or 0
        if self._alternatives and not asked.variants:
            options["nbest"] = max(options.get("nbest", 1), self._alternatives + 1)
        most = max((x.count(SEPARATOR) + 1 for x in columns.get("tag_templates", ())), default=0)
        limits.check_search(options | {"tag_templates": most})
        SearchOptions.from_keywords(options)

        # Controls travel with their lines, so that requests with different ones share a batch.
        named = options.pop("control")
        controls = {name: options.pop(name) for name in list(options) if OPTIONS[name].per_line}
        requests = [
            controls | own | {"control": named | own.get("control", {})}
            for own in columns["requests"]
        ]
        # The lines that are translated a second time, without their pattern.
        compare = not self._revising and asked.compare and "tag_templates" not in columns
        self._compared = [
            at for at, own in enumerate(requests) if compare and own.keys() & PATTERN_OPTIONS
        ]
        passages = passages + [passages[at] for at in self._compared]
        columns["requests"] = requests + [{} for _ in self._compared]
        each_line = (options | own | {"tag_templates": most} for own in columns["requests"])
        work = limits.checked_work(zip((x.text for x in passages), each_line, strict=True))
        if self._revising and asked.tags:
            options["tags"] = True
        method = "revise" if self._revising else "translate"
        self.ticket = TextTicket(self._model.translator, method, passages, columns, options, work)

    def response(self, results: list[Translation]) -> TextResponse:
        asked, count = self._asked, len(self._passages)
        results, others = results[:count], results[count:]
        for at, free in zip(self._compared, others, strict=True):
            if results[at].hypotheses and free.hypotheses and free.text != results[at].text:
                results[at] = replace(results[at], free=free.hypotheses[0])
        remaining = iter(results)
        parts = [(text, list(islice(remaining, len(text.passages)))) for text in self._texts]
        joined = [text.join(own) for text, own in parts]
        errors = (*(error for _, error in joined), _first_error(results, asked.strict))

        def like_q(values: list[Any]) -> Any:
            return values[0] if isinstance(asked.q, str) else values

        response = TextResponse(
            translatedText=like_q([text for text, _ in joined]),
            model=self._model.name,
            translations=list(map(_line, results)),
            error=next(filter(None, errors), None),
        )
        if self._alternatives:
            response.alternatives = like_q([alternatives(*x)[: self._alternatives] for x in parts])
        if asked.source == "auto" and self._model.source and not self._revising:
            response.detectedLanguage = like_q(list(map(self._detected, self._texts)))
        return response

    def _read(
        self, given_texts: str | list[str], direction: Direction
    ) -> list[HtmlText | PlainText]:
        strings = listed(given_texts)
        self._limits.check_characters(list(map(len, strings)))
        kind = HtmlText if self._asked.format == "html" else PlainText
        texts = [kind(each, direction) for each in strings]
        self._limits.check_lines([len(each.passages) for each in texts])
        return texts

    def _prose(self, target: str | None) -> str:
        texts = [] if self._revising else self._read(self._asked.q, Direction(None, target))
        return "\n".join(each.text for text in texts for each in text.passages)

    def _columns(self) -> dict[str, list[Any]]:
        """The keywords of the translator that have an entry for each line."""
        asked, count = self._asked, len(self._passages)
        own = [{}] * count if asked.requests is None else list(map(given, asked.requests))
        columns: dict[str, list[Any]] = {"requests": own}
        if self._revising and asked.originals is not None:
            originals = self._read(asked.originals, self._direction)
            columns["sources"] = [each.text for text in originals for each in text.passages]
        if not self._revising and asked.tag_templates is not None:
            columns["tag_templates"] = listed(asked.tag_templates)
        for name, entries in columns.items():
            if len(entries) != count:
                field = "originals" if name == "sources" else name
                raise Refusal(422, f"{count} lines but {len(entries)} entries in {field}")
        return columns

    def _detected(self, text: HtmlText | PlainText) -> DetectedLanguage:
        source = self._model.source or ""
        prose = "\n".join(each.text for each in text.passages)
        share = detect(self._models, prose).get(short_code(source), 0)
        return DetectedLanguage(language=source, confidence=round(100 * share))


def _line(result: Translation) -> LineBody:
    free = described(result.free) if result.free else None
    record: dict[str, Any] = to_record(result) | {"free": free, "warnings": result.warnings or None}
    for each in record["hypotheses"]:
        each["changed"] = changed(each["words"], (result.free or result.hypotheses[0]).words)
    if free:
        free["changed"] = changed(free["words"], result.hypotheses[0].words)
    return LineBody.model_validate(record)


def _first_error(results: list[Translation], strict: bool) -> str | None:
    """A client that reads only `translatedText` must not take a missing line for success."""
    for number, result in enumerate(results, 1):
        place = f"line {number}: " if len(results) > 1 else ""
        if result.error:
            return place + result.error
        if strict and result.status == "failed":
            return place + "; ".join(result.warnings)
    return None
