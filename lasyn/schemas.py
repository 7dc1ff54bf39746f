"""Checking stored and hand-written files against their pydantic models."""

import json
import logging
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from lasyn.errors import InputError


class Schema(BaseModel, extra="forbid", defer_build=True):
    """A misspelt key is refused, not ignored."""


class FrozenSchema(Schema):
    """Hashable, so that what is built from it can be cached."""

    model_config = ConfigDict(frozen=True)


Fields = TypeVar("Fields", bound=Schema)
UNKNOWN = ("extra_forbidden", "unexpected_keyword_argument")


def validated(schema: type[Fields], fields: Any, origin: object, forgiving: bool = False) -> Fields:
    """An error names the file and the key. If `forgiving`, an unknown key is left out."""
    try:
        return schema.model_validate(fields)
    except ValidationError as error:
        # A misspelt key is also reported as a missing one, which says less.
        fault = max(error.errors(), key=lambda each: each["type"] in UNKNOWN)
        keys = [key for key in fault["loc"] if key not in ("WordClass", "[key]")]
        place = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys)
        reason = fault["msg"].replace("Input should", "must").removeprefix("Value error, ")
        reasons = {"missing": "is missing", "model_type": "must be a table"}
        reason = (reasons | dict.fromkeys(UNKNOWN, "unknown key")).get(fault["type"], reason)
        message = f"{origin}: {place[1:]}: {reason}"
        if not (forgiving and fault["type"] in UNKNOWN):
            raise InputError(message) from error
    logging.getLogger("lasyn").warning("%s, which is ignored", message)
    del reduce(getitem, keys[:-1], fields)[keys[-1]]
    return validated(schema, fields, origin, forgiving)


def check_version(found: object, known: int, what: object) -> None:
    if not isinstance(found, int):
        raise InputError(f"{what}: has no format version, so lasyn did not write it")
    if found > known:
        raise InputError(
            f"{what}: has format version {found}, newer than this lasyn's {known}; upgrade lasyn"
        )


def read_manifest(path: Path, version: int, schema: type[Fields]) -> Fields:
    try:
        fields = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: damaged ({error})") from error
    check_version(fields.pop("version", None), version, path)
    return validated(schema, fields, path)


def write_manifest(path: Path, version: int, fields: Schema, **choice: Any) -> None:
    stored = {"version": version, **fields.model_dump(mode="json", **choice)}
    path.write_text(json.dumps(stored, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
