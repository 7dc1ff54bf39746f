"""The bodies of /translate. Its search options come from `public_options`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, get_origin

from pydantic import AliasChoices, BaseModel, Field, ValidationError, create_model

from lasyn.errors import nearest
from lasyn.options import Declared, control_options, public_options, take_controls
from lasyn.schemas import Schema
from lasyn.server.limits import Refusal

# A request names each control by itself.
OPTIONS = {each.name: each for each in public_options() if each.name != "control"}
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


class _Texts(Schema):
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
    tag_templates: str | list[str] | None = Field(
        None, description="For each line, a tag for each word; ||| separates several templates."
    )
    strict: bool | None = Field(False, description="Answer 422 if a control fails.")


class Requests:
    """The schema of a request, with a field for each of the served models' controls."""

    def __init__(self, controls: Mapping[str, Sequence[str]]) -> None:
        taken = {*_Texts.model_fields, "requests", "text", *dir(Schema)}
        named = {each.name: each for each in control_options(controls) if each.name not in taken}
        options = (named | OPTIONS).values()
        own = _fields(each for each in options if each.per_line)
        line: Any = create_model("LineOptions", __base__=Schema, **own)
        text = "For each line, options that override the request's."
        fields: Any = _fields(options) | {
            "requests": (list[line] | None, Field(None, description=text))
        }
        self.line = line
        self.whole: Any = create_model(
            "TranslateRequest", __base__=_Texts, __doc__="What to translate.", **fields
        )

    def validate(self, fields: object) -> Any:
        """A `TranslateRequest`, or a refusal that names one field."""
        if not isinstance(fields, dict):
            raise Refusal(400, 'the body must be an object, such as {"q": "Hello."}')
        if "q" not in fields and "text" not in fields:
            raise Refusal(400, "missing q, the text to translate")
        try:
            return self.whole(**{k: v for k, v in fields.items() if k not in IGNORED})
        except ValidationError as error:
            first = error.errors()[0]
            place = first["loc"][: 3 if first["loc"][0] == "requests" else 1]
            message = first["msg"].replace("Input should", "must")
            if first["type"] == "extra_forbidden":
                known = (self.line if len(place) > 1 else self.whole).model_fields
                message = f"no such field; the nearest are {nearest(str(place[-1])[:40], known)}"
            raise Refusal(422, f"{'.'.join(map(str, place)):.60}: {message}") from error


class HypothesisBody(BaseModel):
    """One translation of a line."""

    text: str
    score: float
    words: list[str]
    tags: list[str]
    changed: list[int] = Field(
        description="The places of the words that the free translation, or else the first, lacks."
    )


class LineBody(BaseModel):
    """What became of one line, as in lasyn translate --json."""

    source: str
    hypotheses: list[HypothesisBody]
    error: str | None = None
    status: Literal["met", "already", "failed"] | None = None
    free: HypothesisBody | None = Field(None, description="Given if a control changed it.")
    warnings: list[str] | None = None


class DetectedLanguage(BaseModel):
    """The model's source language. Nothing is detected, so the confidence is 0."""

    language: str
    confidence: float = 0


class TranslateResponse(BaseModel):
    """The translation of each text, and the details of each line."""

    translatedText: str | list[str]
    alternatives: list[str] | list[list[str]] | None = None
    detectedLanguage: DetectedLanguage | list[DetectedLanguage] | None = None
    model: str
    translations: list[LineBody]
    error: str | None = Field(None, description="With status 422: the first line that failed.")


class Error(BaseModel):
    """Why a request was refused."""

    error: str


def given(options: BaseModel) -> dict[str, Any]:
    """The search options that a client has set, with the named controls under `control`."""
    others = {*_Texts.model_fields, "requests"}
    found = options.model_dump(exclude=others, exclude_unset=True, exclude_none=True)
    named = take_controls(found, found.keys() - OPTIONS.keys())
    return found | {"control": named}
