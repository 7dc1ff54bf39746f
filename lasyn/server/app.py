"""The routes."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from lasyn.errors import InputError
from lasyn.server.catalogue import Served, controls, languages
from lasyn.server.limits import Limits, Refusal
from lasyn.server.requests import RequestSchema, ReviseFields, Texts, TranslateFields, TranslateFile
from lasyn.server.responses import DetectedLanguage, DocumentResponse, Error, TextResponse
from lasyn.server.service import Service

STATIC = Path(__file__).with_name("static")
POLICY = {"Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'"}
REFUSALS = {
    400: "The body cannot be read, has no text, or names a model or language that is not served.",
    413: "The text, the file or the work is over the server's limit.",
    422: "An option is wrong or over the server's limit, or a line could not be translated.",
    503: "The queue is full.",
    504: "The deadline has passed.",
}


def create_app(models: Sequence[Served], limits: Limits, origins: Sequence[str] = ()) -> FastAPI:
    service = Service(models, limits)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        service.close()

    # FastAPI's own page at /docs would load its scripts from another site.
    app = FastAPIOffline(title="LaSyn", version=version("lasyn"), lifespan=lifespan, redoc_url=None)
    app.state.service = service
    app.mount("/static", StaticFiles(directory=STATIC))
    for kind in (Refusal, InputError, HTTPException, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _error_response)
    if origins:
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"]
        )
    _add_work_routes(app, service)
    _add_quick_routes(app, service)
    return app


def _add_work_routes(app: FastAPI, service: Service) -> None:
    named = controls(service.models)
    translating, revising, detecting = (
        RequestSchema(x, named) for x in (TranslateFields, ReviseFields, Texts)
    )
    converting = RequestSchema(TranslateFile, named)

    def post(path: str, schema: RequestSchema, example: str = "") -> Any:
        return app.post(
            path,
            response_model_exclude_none=True,
            responses={code: {"model": Error, "description": x} for code, x in REFUSALS.items()},
            openapi_extra=schema.documented(example),
        )

    @post("/translate", translating, "Can you help me?")
    async def translate(request: Request, response: Response) -> TextResponse:
        """Takes the options of `lasyn translate`, and LibreTranslate's request."""
        answer = await service.exchange(request, translating)
        response.status_code = 422 if answer.error else 200
        return answer

    @post("/revise", revising, "Können Sie mir helfen?")
    async def revise(request: Request, response: Response) -> TextResponse:
        """Applies controls to finished translations, as `lasyn revise` does."""
        answer = await service.exchange(request, revising)
        response.status_code = 422 if answer.error else 200
        return answer

    @post("/translate_file", converting)
    async def translate_file(request: Request, response: Response) -> DocumentResponse:
        """Takes the options of `lasyn document`, and LibreTranslate's request."""
        answer = await service.convert(request, converting)
        response.status_code = 422 if answer.error else 200
        return answer

    @post("/detect", detecting, "Bonjour le monde")
    async def detect(request: Request) -> list[DetectedLanguage]:
        """As in LibreTranslate: the likeliest languages, served or not."""
        return await service.detect(request, detecting)


def _add_quick_routes(app: FastAPI, service: Service) -> None:
    @app.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html", headers=POLICY)

    @app.get("/download_file/{key}/{name}", response_class=Response)
    async def download_file(key: str, name: str) -> Response:
        """A translated file, for half an hour."""
        if not (found := service.downloads.get(key)):
            raise Refusal(404, "no such file; it may have expired")
        # A client's HTML must never be shown as a page of this site.
        attachment = f"attachment; filename*=UTF-8''{quote(found[0], safe='')}"
        headers = {"Content-Disposition": attachment, "X-Content-Type-Options": "nosniff"}
        return Response(found[1], media_type="application/octet-stream", headers=headers)

    @app.get("/models")
    async def list_models() -> dict[str, Any]:
        """Each model's languages, named controls and tags, and the server's limits."""
        described = [each.description for each in service.models]
        return {"models": described, "limits": service.limits.stated()}

    @app.get("/languages")
    @app.post("/languages", include_in_schema=False)
    async def list_languages() -> list[dict[str, Any]]:
        """As in LibreTranslate: each language, with those that it can be translated into."""
        return languages(service.models)

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Answers at once, even while the server translates."""
        return {"status": "ok", **service.batcher.counts()}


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
