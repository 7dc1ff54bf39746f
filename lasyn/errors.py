"""The one exception that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import SupportsInt


class InputError(ValueError):
    """A file, flag or argument is at fault. The message is one line that names it."""


def flag_name(option: str) -> str:
    return "--" + option.replace("_", "-")


def nearest(name: str, valid: Iterable[str]) -> str:
    """The valid names most like `name`, for an error message."""
    by_upper = {each.upper(): each for each in valid}
    return " ".join(by_upper[each] for each in get_close_matches(name.upper(), by_upper, 4, 0.0))


def over_limit(pieces: SupportsInt, limit: SupportsInt) -> str:
    return f"{int(pieces)} pieces with the end marker, but the model's limit is {int(limit)}"
