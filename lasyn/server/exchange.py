"""From a request to a job for the translator, and from its results to the response."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from lasyn.options import SearchOptions
from lasyn.page import changed
from lasyn.records import to_record
from lasyn.results import Translation
from lasyn.search.automata.templates import SEPARATOR
from lasyn.server.batching import Ticket
from lasyn.server.catalogue import Served, choose
from lasyn.server.limits import Limits, Refusal
from lasyn.server.schema import OPTIONS, DetectedLanguage, LineBody, TranslateResponse, given
from lasyn.server.texts import Markup, PlainText


class Exchange:
    """One `TranslateRequest`. Its sizes and options are checked before it joins the queue."""

    def __init__(self, asked: Any, models: Sequence[Served], limits: Limits) -> None:
        self._asked = asked
        self._model = choose(models, asked.model, asked.source, asked.target)
        texts = _listed(asked.q)
        limits.check_size(sum(map(len, texts)), len(texts))
        self._texts = [Markup(t) if asked.format == "html" else PlainText(t) for t in texts]
        lines = [line for text in self._texts for line in text.lines]
        limits.check_size(0, len(lines))

        options = given(asked)
        if asked.alternatives and not asked.variants:
            options["nbest"] = max(options.get("nbest", 1), asked.alternatives + 1)
        templates = None if asked.tag_templates is None else _listed(asked.tag_templates)
        most = max((each.count(SEPARATOR) + 1 for each in templates or ()), default=0)
        limits.check_search(options | {"tag_templates": most})
        own = [{}] * len(lines) if asked.requests is None else list(map(given, asked.requests))
        for name, entries in (("requests", own), ("tag_templates", templates)):
            if entries is not None and len(entries) != len(lines):
                raise Refusal(422, f"{len(lines)} lines but {len(entries)} entries in {name}")
        SearchOptions.from_keywords(options | {"glossary": None})

        # Controls travel with their lines, so that requests with different ones share a batch.
        named = options.pop("control")
        controls = {name: options.pop(name) for name in list(options) if OPTIONS[name].per_line}
        requests = [controls | x | {"control": named | x.get("control", {})} for x in own]
        self.job = Ticket(self._model.translator, lines, requests, templates, options)

    def response(self, results: list[Translation]) -> TranslateResponse:
        asked, remaining = self._asked, iter(results)
        versions = [
            _versions(text, list(islice(remaining, len(text.lines)))) for text in self._texts
        ]

        def like_q(values: list[Any]) -> Any:
            return values[0] if isinstance(asked.q, str) else values

        response = TranslateResponse(
            translatedText=like_q([each[0] for each in versions]),
            model=self._model.name,
            translations=list(map(_line, results)),
            error=_first_error(results, asked.strict),
        )
        if asked.alternatives:
            response.alternatives = like_q([each[1 : asked.alternatives + 1] for each in versions])
        if asked.source == "auto" and self._model.source:
            language = DetectedLanguage(language=self._model.source)
            response.detectedLanguage = like_q([language] * len(versions))
        return response


def _listed(texts: str | list[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else texts


def _versions(text: Markup | PlainText, results: list[Translation]) -> list[str]:
    """The whole text from each line's best translation, then from each one's second, and so on."""
    choices = [[each.text for each in result.hypotheses] or [""] for result in results]
    ranks = range(max(map(len, choices), default=1))
    versions = (text.join(c[rank] if rank < len(c) else c[0] for c in choices) for rank in ranks)
    return list(dict.fromkeys(versions))


def _line(result: Translation) -> LineBody:
    record = to_record(result)
    for each in record["hypotheses"]:
        each["changed"] = changed(each["words"], (result.free or result.hypotheses[0]).words)
    if free := record.get("free"):
        free["changed"] = changed(free["words"], result.hypotheses[0].words)
    return LineBody.model_validate(record | {"warnings": result.warnings or None})


def _first_error(results: list[Translation], strict: bool) -> str | None:
    """A client that reads only `translatedText` must not take a missing line for success."""
    for number, result in enumerate(results, 1):
        place = f"line {number}: " if len(results) > 1 else ""
        if result.error:
            return place + result.error
        if strict and result.status == "failed":
            return place + "; ".join(result.warnings)
    return None
