"""A request's way from its body to its answer, within its deadline."""

from asyncio import to_thread
from collections.abc import Sequence
from itertools import islice
from typing import Any
from urllib.parse import quote

from fastapi import Request

from lasyn.server.batching import Batcher
from lasyn.server.bodies import read_fields
from lasyn.server.catalogue import Served, detect
from lasyn.server.deadlines import Deadlines, answer_to
from lasyn.server.downloads import Downloads
from lasyn.server.exchange import Exchange
from lasyn.server.files import FileExchange
from lasyn.server.limits import FILE_FACTOR, OTHER_BYTES, Limits, listed
from lasyn.server.requests import RequestSchema
from lasyn.server.responses import DetectedLanguage, DocumentResponse, TextResponse

CLOSING_SECONDS = 2
CANDIDATES = 3  # languages that a detection names at most


class Service:
    """Whatever grows with a request runs outside the event loop, which must stay free."""

    def __init__(self, models: Sequence[Served], limits: Limits) -> None:
        self.models, self.limits = models, limits
        self.batcher, self.deadlines = Batcher(limits.max_queue), Deadlines()
        self.downloads = Downloads()

    def close(self) -> None:
        self.batcher.close(CLOSING_SECONDS)

    async def exchange(self, request: Request, schema: RequestSchema) -> TextResponse:
        async with self.deadlines.within(self.limits.max_seconds):
            asked = await self._texts(request, schema)
            exchange = await to_thread(Exchange, asked, self.models, self.limits)
            results = await answer_to(exchange.ticket, self.batcher, request)
            return await to_thread(exchange.response, results)

    async def convert(self, request: Request, schema: RequestSchema) -> DocumentResponse:
        limits = self.limits
        async with self.deadlines.within(FILE_FACTOR * limits.max_seconds):
            most = limits.max_file_bytes + OTHER_BYTES
            asked = await self._asked(request, schema, most, limits.file_too_large)
            exchange = FileExchange(asked, self.models, limits)
            model, content, report = await answer_to(exchange.ticket, self.batcher, request)
        key = self.downloads.add(exchange.name, content)
        url = f"{request.base_url}download_file/{key}/{quote(exchange.name, safe='')}"
        return exchange.response(model, report, url)

    async def detect(self, request: Request, schema: RequestSchema) -> list[DetectedLanguage]:
        async with self.deadlines.within(self.limits.max_seconds):
            texts = listed((await self._texts(request, schema)).q)
            self.limits.check_characters(list(map(len, texts)))
            shares = await to_thread(detect, self.models, "\n".join(texts))
        # LibreTranslate's clients expect an entry even for a text without a letter.
        unknown = {self.models[0].source or "en": 0.0}
        found = [
            DetectedLanguage(language=code, confidence=round(100 * share))
            for code, share in islice((shares or unknown).items(), CANDIDATES)
        ]
        return [each for each in found if each.confidence] or found[:1]

    async def _texts(self, request: Request, schema: RequestSchema) -> Any:
        most = self.limits.max_characters
        too_large = f"the request is far over the limit of {most:,} characters in a text"
        return await self._asked(request, schema, self.limits.max_bytes, too_large)

    async def _asked(
        self, request: Request, schema: RequestSchema, most: int, too_large: str
    ) -> Any:
        fields = await read_fields(request, most, too_large)
        self.limits.check_entries(fields)
        return await to_thread(schema.validate, fields)
