"""The registry of methods.

To add a method, write one module that defines `SPEC` (`cyclegan.py` is the shortest example),
and name it in `METHODS`. The command, its flags, the trainer and the run format follow.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from imagetrans.errors import ImagetransError

if TYPE_CHECKING:
    from imagetrans.methods.base import Spec

# By module name, so that listing the methods does not import torch.
METHODS = {
    "cdgan": "imagetrans.methods.cdgan",
    "ost": "imagetrans.methods.ost",
    "cyclegan": "imagetrans.methods.cyclegan",
    "unit": "imagetrans.methods.unit",
}


def spec_of(method: str) -> "Spec":
    if method not in METHODS:
        raise ImagetransError(f"no method {method!r}; choose from {', '.join(METHODS)}")
    return import_module(METHODS[method]).SPEC
