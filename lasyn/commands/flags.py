"""The search options as flags of a command."""

from collections.abc import Collection
from dataclasses import field, make_dataclass
from typing import Annotated, Any, get_origin

from tyro.conf import UseAppendAction

from lasyn.options import public_options


def search_flags(without: Collection[str] = ()) -> Any:
    """A dataclass for a command to derive from."""
    flags = [
        (
            each.name,
            Annotated[each.type, UseAppendAction] if get_origin(each.type) is tuple else each.type,
            field(default=each.default, metadata={"help": each.help}),
        )
        for each in public_options()
        if each.name not in without
    ]
    return make_dataclass("SearchFlags", flags, frozen=True, kw_only=True)


def given_options(command: object) -> dict[str, Any]:
    """A command's search flags, as keywords of the Python API."""
    names = (each.name for each in public_options())
    return {name: getattr(command, name) for name in names if hasattr(command, name)}
