"""The routes, and running them."""

import asyncio
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from lasyn.errors import InputError
from lasyn.results import Translation
from lasyn.server.batching import Batcher, Ticket
from lasyn.server.bodies import read_fields
from lasyn.server.catalogue import Served, controls, languages
from lasyn.server.exchange import Exchange
from lasyn.server.limits import Limits, Refusal
from lasyn.server.schema import Error, Requests, TranslateResponse

STATIC = Path(__file__).with_name("static")
POLICY = {"Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"}
REFUSALS = {
    400: "The body cannot be read, has no text, or names a model or language that is not served.",
    413: "The text is over the server's limit.",
    422: "An option is wrong or over the server's limit, or a line could not be translated.",
    503: "The queue is full.",
}


def create_app(models: Sequence[Served], limits: Limits, origins: Sequence[str] = ()) -> FastAPI:
    batcher, requests = Batcher(limits.max_queue), Requests(controls(models))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        batcher.close()

    # FastAPI's own page at /docs would load its scripts from another site.
    app = FastAPIOffline(title="LaSyn", version=version("lasyn"), lifespan=lifespan, redoc_url=None)
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (Refusal, InputError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _error_response)
    if origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"]
        )

    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html", headers=POLICY)

    @app.post(
        "/translate",
        response_model_exclude_none=True,
        responses={code: {"model": Error, "description": text} for code, text in REFUSALS.items()},
        openapi_extra={"requestBody": _request_body(requests)},
    )
    async def translate(request: Request, response: Response) -> TranslateResponse:
        """Takes the options of `lasyn translate`, and LibreTranslate's request."""
        asked = requests.validate(await read_fields(request, limits.max_bytes))
        exchange = Exchange(asked, models, limits)
        answer = exchange.response(await _results(batcher, exchange.job, request))
        response.status_code = 422 if answer.error else 200
        return answer

    @app.get("/models")
    async def list_models() -> dict[str, Any]:
        """Each model's languages, named controls and tags, and the server's limits."""
        return {"models": [each.description for each in models], "limits": limits.stated()}

    @app.get("/languages")
    async def list_languages() -> list[dict[str, Any]]:
        """As in LibreTranslate: each language, with those that it can be translated into."""
        return languages(models)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Answers at once, even while the server translates."""
        return {"status": "ok", "waiting": len(batcher)}

    return app


async def _results(batcher: Batcher, job: Ticket, request: Request) -> list[Translation]:
    batcher.submit(job)
    answer = asyncio.wrap_future(job.answer)
    left = asyncio.ensure_future(request.receive())  # after the body, only a disconnection comes
    try:
        await asyncio.wait((answer, left), return_when=asyncio.FIRST_COMPLETED)
        if not answer.done():
            raise ClientDisconnect
        return answer.result()
    finally:
        batcher.withdraw(job)
        left.cancel()
        answer.cancel()


async def _error_response(request: Request, error: Exception) -> JSONResponse:
    """Every error has LibreTranslate's shape."""
    headers = None
    match error:
        case Refusal():
            status, message = error.status, str(error)
            headers = {"Retry-After": "1"} if status == 503 else None
        case InputError():
            status, message = 422, str(error)
        case HTTPException():
            status, message, headers = error.status_code, error.detail, dict(error.headers or {})
        case ClientDisconnect():
            status, message = 400, "the client has left"
        case _:  # uvicorn logs it
            status, message = 500, "the server failed; its log says why"
    return JSONResponse({"error": message}, status, headers)


def _request_body(bodies: Requests) -> dict[str, Any]:
    """For OpenAPI. FastAPI cannot derive a body that is either JSON or a form."""
    schema = bodies.whole.model_json_schema()
    requests = schema["properties"]["requests"]["anyOf"][0]
    requests["items"] = schema.pop("$defs")["LineOptions"]
    content = {"schema": schema, "example": {"q": "Can you help me?"}}
    kinds = ("application/json", "application/x-www-form-urlencoded")
    return {"required": True, "content": dict.fromkeys(kinds, content)}


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on --host {host} --port {port}: {error}") from error
    # Connections inherit this. Without it, each answer on a kept connection is 40 ms late.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: FastAPI, listener: socket.socket) -> None:
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
