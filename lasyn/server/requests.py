"""The bodies that clients send. Their search options come from `public_options`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, get_origin

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    Field,
    InstanceOf,
    ValidationError,
    WithJsonSchema,
    create_model,
)
from pydantic_core import from_json

from lasyn.errors import nearest
from lasyn.options import Declared, control_options, public_options, take_controls
from lasyn.schemas import Schema
from lasyn.server.bodies import Upload
from lasyn.server.limits import Refusal

# A request names each control by itself.
OPTIONS = {each.name: each for each in public_options() if each.name != "control"}
IGNORED = ("api_key", "apiKey", "secret")  # LibreTranslate's clients send these
TEXT_NAMES = AliasChoices("q", "text")


def _from_form(value: object) -> object:
    """A form has an object as JSON."""
    return from_json(value) if isinstance(value, str) and value.startswith("{") else value


Terms = Annotated[dict[str, str], BeforeValidator(_from_form)]


class Addressed(Schema):
    """A request to one of the models."""

    source: str | None = Field(None, description="A language code, or auto.")
    target: str | None = Field(None, description="A language code.")
    model: str | None = Field(None, description="By default the first that fits the languages.")
    strict: bool | None = Field(False, description="Answer 422 if a control fails.")


class Texts(Schema):
    """A text, or several."""

    q: str | list[str] = Field(
        validation_alias=TEXT_NAMES,
        description="The text, or a list of texts. It may also be named text.",
    )


class TranslateFields(Addressed, Texts):
    """What to translate."""

    format: Literal["text", "html"] | None = "text"
    alternatives: int | None = Field(0, ge=0, description="Also give this many other translations.")
    tag_templates: str | list[str] | None = Field(
        None, description="For each line, a tag for each word; ||| separates several templates."
    )
    compare: bool | None = Field(
        False, description="Under a tag pattern, also give the free translation."
    )


class ReviseFields(Addressed, Texts):
    """Finished translations, and the controls to apply to them."""

    format: Literal["text", "html"] | None = "text"
    originals: str | list[str] | None = Field(
        None, description="The texts that q translates, line for line."
    )
    tags: bool | None = Field(False, description="Also give words, tags and scores, more slowly.")


class TranslateFile(Addressed):
    """A document. Its name tells its format."""

    file: Annotated[InstanceOf[Upload], WithJsonSchema({"type": "string", "format": "binary"})]
    revise: bool | None = Field(False, description="It is translated already: apply the controls.")


OWN = {
    name for each in (TranslateFields, ReviseFields, TranslateFile) for name in each.model_fields
}
OWN |= {"requests", "text"}


class RequestSchema:
    """One route's fields: those of `base`, the search options, and the served models' controls."""

    def __init__(self, base: type[Schema], controls: Mapping[str, Sequence[str]]) -> None:
        taken = {*OWN, *dir(Schema)}
        named = {each.name: each for each in control_options(controls) if each.name not in taken}
        options = (named | OPTIONS).values() if issubclass(base, Addressed) else ()
        own = _fields(each for each in options if each.per_line)
        self._line: Any = create_model("LineOptions", __base__=Schema, **own)
        fields = _fields(options)
        if options and issubclass(base, Texts):
            text = "For each line, options that override the request's."
            fields["requests"] = list[self._line] | None, Field(None, description=text)  # type: ignore[name-defined]
        name = base.__name__.removesuffix("Fields") + "Request"
        self._whole: Any = create_model(name, __base__=base, __doc__=base.__doc__, **fields)

    def validate(self, fields: object) -> Any:
        """The request, or a refusal that names one field."""
        if not isinstance(fields, dict):
            raise Refusal(400, 'the body must be an object, such as {"q": "Hello."}')
        if "file" in self._whole.model_fields:
            if not isinstance(fields.get("file"), Upload):
                raise Refusal(400, "missing file, an upload in a multipart form")
        elif any(isinstance(each, Upload) for each in fields.values()):
            raise Refusal(400, "send a file to /translate_file")
        elif "q" not in fields and "text" not in fields:
            raise Refusal(400, "missing q, the text")
        try:
            return self._whole.model_validate({k: v for k, v in fields.items() if k not in IGNORED})
        except ValidationError as error:
            first = error.errors()[0]
            place = first["loc"][: 3 if first["loc"][0] == "requests" else 1]
            message = first["msg"].replace("Input should", "must").removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                known = (self._line if len(place) > 1 else self._whole).model_fields
                message = f"no such field; the nearest are {nearest(str(place[-1])[:40], known)}"
            raise Refusal(422, f"{'.'.join(map(str, place)):.60}: {message}") from error

    def documented(self, example: str = "") -> dict[str, Any]:
        """For OpenAPI. FastAPI cannot derive a body that is either JSON or a form."""
        schema = self._whole.model_json_schema()
        properties = schema["properties"]
        if "requests" in properties:
            properties["requests"]["anyOf"][0]["items"] = schema.pop("$defs")["LineOptions"]
        inputs = {name: _input(each) for name, each in properties.items()}
        form = schema | {"properties": {name: each for name, each in inputs.items() if each}}
        content: dict[str, Any] = {"multipart/form-data": {"schema": form}}
        if "q" in properties:
            form["properties"]["q"]["example"] = example
            content = {
                "application/json": {"schema": schema, "example": {"q": example}},
                "application/x-www-form-urlencoded": {"schema": form},
            }
        return {"requestBody": {"required": True, "content": content}}


def given(options: BaseModel) -> dict[str, Any]:
    """The search options that a client has set, with the named controls under `control`."""
    found = options.model_dump(exclude=OWN, exclude_unset=True, exclude_none=True)
    if not found.get("glossary"):
        found.pop("glossary", None)
    named = take_controls(found, found.keys() - OPTIONS.keys())
    return found | {"control": named}


def _fields(options: Iterable[Declared]) -> dict[str, Any]:
    fields = {}
    for each in options:
        kind = str | list[str] if get_origin(each.type) is tuple else each.type
        text = each.help.replace(", separated by tabs", "").replace("Print", "Give")
        if each.name == "glossary":  # a path would let clients read the server's files
            kind, text = Terms, "Source terms, each with the target term that it must get."
        fields[each.name] = kind | None, Field(each.default, description=text)
    return fields


def _input(field: dict[str, Any]) -> dict[str, Any] | None:
    """A field as a form takes it, if it can. It starts empty, or a made-up sample would be sent."""
    kind = field.get("anyOf", [field])[0]
    if kind["type"] in ("array", "object"):
        return None
    return kind | {"description": field.get("description", ""), "default": None, "example": ""}
