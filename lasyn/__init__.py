"""Translation with latent syntax. Importing this package registers it with fairseq.

The names in `__all__` are the public interface; modules are not.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lasyn.errors import InputError
from lasyn.registration import register
from lasyn.results import Control, DocumentReport, Finding, Hypothesis, Outcome, Tag, Translation
from lasyn.settings import GraftOptions, PrepareOptions

if TYPE_CHECKING:
    from lasyn.evaluation.report import evaluate
    from lasyn.fairseq_ext.preparation import prepare
    from lasyn.grafting.graft import graft
    from lasyn.page import write_page
    from lasyn.storage.export import export
    from lasyn.translator import Translator, load

__all__ = [
    "Control",
    "DocumentReport",
    "Finding",
    "GraftOptions",
    "Hypothesis",
    "InputError",
    "PrepareOptions",
    "Outcome",
    "Tag",
    "Translation",
    "Translator",
    "evaluate",
    "export",
    "graft",
    "load",
    "prepare",
    "write_page",
]
# Imported on first use, because torch takes seconds.
_LAZY = {
    "Translator": "translator",
    "evaluate": "evaluation.report",
    "export": "storage.export",
    "graft": "grafting.graft",
    "load": "translator",
    "prepare": "fairseq_ext.preparation",
    "write_page": "page",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'lasyn' has no attribute {name!r}")
    return getattr(import_module(f"lasyn.{_LAZY[name]}"), name)


register()
