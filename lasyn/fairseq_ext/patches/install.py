"""How a patch is applied."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

Install = Callable[[Callable[..., Any]], None]


def patches(owner: Any, name: str) -> Install:
    """Replace a function or method by the decorated one, which gets the original first."""

    def install(patched: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        replacement = wraps(original)(lambda *args, **kwargs: patched(original, *args, **kwargs))
        setattr(owner, name, replacement)

    return install


def patches_command(command: str, name: str) -> Install:
    """The same for a function of `fairseq_cli.COMMAND`, if that command is loaded."""
    full_name = f"fairseq_cli.{command}"
    for module in map(sys.modules.get, ("__main__", full_name)):  # __main__ under python -m
        if getattr(getattr(module, "__spec__", None), "name", None) == full_name:
            return patches(module, name)
    return lambda patched: None
