"""Reading a request's fields from JSON, a form or the query string, within a limit."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic_core import from_json

from lasyn.server.limits import Refusal


class Upload(NamedTuple):
    """A form's file."""

    name: str
    content: bytes


async def read_fields(request: Request, limit: int, too_large: str) -> object:
    """A body of over `limit` bytes is refused with the message `too_large`."""
    body = await _read_body(request, limit, too_large)
    kind = request.headers.get("content-type", "").lower()
    try:
        fields = _pairs(request.scope["query_string"])
        if kind.startswith("multipart/form-data"):
            return fields | await _multipart(request, body)
        body = body.removeprefix(b"\xef\xbb\xbf")
        # curl -d labels JSON as a form.
        if body and ("json" in kind or body.lstrip().startswith(b"{")):
            parsed = from_json(body, allow_inf_nan=False, cache_strings=False)
            return fields | parsed if isinstance(parsed, dict) else parsed
        return fields | _pairs(body)
    except UnicodeDecodeError as error:
        raise Refusal(400, "the request must be UTF-8") from error
    except ValueError as error:
        form = "a valid form" if kind.startswith("multipart") else "JSON in UTF-8"
        raise Refusal(400, f"the body is not {form}: {error}") from error


async def _read_body(request: Request, limit: int, too_large: str) -> bytes:
    if int(request.headers.get("content-length", 0)) > limit:
        raise Refusal(413, too_large)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise Refusal(413, too_large)
    return bytes(body)


def _pairs(encoded: bytes) -> dict[str, Any]:
    # Starlette would read the unescaped UTF-8 that curl -d sends as Latin-1.
    return _gather(parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict"))


async def _multipart(request: Request, body: bytes) -> dict[str, Any]:
    async def replay() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    async with Request(request.scope, replay).form(max_files=1) as form:
        pairs = [
            (name, x if isinstance(x, str) else Upload(x.filename or "", await x.read()))
            for name, x in form.multi_items()
        ]
    return _gather(pairs)


def _gather(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A form's fields. A repeated one is a list, and an empty option is not set."""
    lists: dict[str, list[Any]] = {}
    for name, value in pairs:
        if value or name in ("q", "text"):
            lists.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in lists.items()}
