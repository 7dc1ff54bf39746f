"""The bodies of /translate. Its search options come from `public_options`."""

from collections.abc import Iterable
from typing import Any, Literal, get_origin

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, create_model

from lasyn.errors import nearest
from lasyn.search.options import Declared, public_options
from lasyn.server.limits import Refusal

OPTIONS = {each.name: each for each in public_options()}
IGNORED = ("api_key", "apiKey", "secret")  # LibreTranslate's clients send these


def _fields(options: Iterable[Declared]) -> dict[str, Any]:
    fields = {}
    for each in options:
        kind = str | list[str] if get_origin(each.type) is tuple else each.type
        text = each.help.replace(", separated by tabs", "").replace("Print", "Give")
        if each.name == "glossary":  # a path would let clients read the server's files
            kind, text = dict[str, str], "Source terms, each with the target term that it must get."
        fields[each.name] = kind | None, Field(each.default, description=text)
    return fields


class _Closed(BaseModel):
    """A misspelt option is refused, not ignored."""

    model_config = ConfigDict(extra="forbid")


LineOptions: Any = create_model(
    "LineOptions", __base__=_Closed, **_fields(o for o in OPTIONS.values() if o.per_line)
)


class _Texts(_Closed):
    """The fields that are not search options."""

    q: str | list[str] = Field(
        validation_alias=AliasChoices("q", "text"),
        description="The text, or a list of texts. It may also be named text.",
    )
    source: str | None = Field(None, description="A language code, or auto.")
    target: str | None = Field(None, description="A language code.")
    model: str | None = Field(None, description="By default the first that fits the languages.")
    format: Literal["text", "html"] | None = "text"
    alternatives: int | None = Field(0, ge=0, description="Also give this many other translations.")
    requests: list[LineOptions] | None = Field(
        None, description="For each line, options that override the request's."
    )
    tag_templates: str | list[str] | None = Field(
        None, description="For each line, a tag for each word; ||| separates several templates."
    )
    strict: bool | None = Field(False, description="Answer 422 if a control fails.")


TranslateRequest: Any = create_model(
    "TranslateRequest", __base__=_Texts, __doc__="What to translate.", **_fields(OPTIONS.values())
)


class Hypothesis(BaseModel):
    """One translation of a line."""

    text: str
    score: float
    words: list[str]
    tags: list[str]
    changed: list[int] = Field(
        description="The places of the words that the free translation, or else the first, lacks."
    )


class Line(BaseModel):
    """What became of one line, as in lasyn translate --json."""

    source: str
    hypotheses: list[Hypothesis]
    error: str | None = None
    status: Literal["met", "already", "failed"] | None = None
    free: Hypothesis | None = Field(None, description="Given if a control changed it.")
    warnings: list[str] | None = None


class Language(BaseModel):
    """The model's source language. Nothing is detected, so the confidence is 0."""

    language: str
    confidence: float = 0


class TranslateResponse(BaseModel):
    """The translation of each text, and the details of each line."""

    translatedText: str | list[str]
    alternatives: list[str] | list[list[str]] | None = None
    detectedLanguage: Language | list[Language] | None = None
    model: str
    translations: list[Line]
    error: str | None = Field(None, description="With status 422: the first line that failed.")


class Error(BaseModel):
    """Why a request was refused."""

    error: str


def validate(fields: object) -> Any:
    """A `TranslateRequest`, or a refusal that names one field."""
    if not isinstance(fields, dict):
        raise Refusal(400, 'the body must be an object, such as {"q": "Hello."}')
    if "q" not in fields and "text" not in fields:
        raise Refusal(400, "missing q, the text to translate")
    try:
        return TranslateRequest(**{k: v for k, v in fields.items() if k not in IGNORED})
    except ValidationError as error:
        first = error.errors()[0]
        place = first["loc"][: 3 if first["loc"][0] == "requests" else 1]
        message = first["msg"].replace("Input should", "must")
        if first["type"] == "extra_forbidden":
            known = (LineOptions if len(place) > 1 else TranslateRequest).model_fields
            message = f"no such field; the nearest are {nearest(str(place[-1])[:40], known)}"
        raise Refusal(422, f"{'.'.join(map(str, place)):.60}: {message}") from error


def given(options: BaseModel) -> dict[str, Any]:
    """The search options that a client has set."""
    return options.model_dump(include=set(OPTIONS), exclude_unset=True, exclude_none=True)
