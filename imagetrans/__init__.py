"""Unpaired image translation: from one example (OST), and among many domains (CD-GAN).

The names in `__all__` are the public interface. They load on first use, because torch is slow
to import.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from imagetrans.errors import ImagetransError

if TYPE_CHECKING:
    from imagetrans.evaluation.report import evaluate
    from imagetrans.inference.export import export
    from imagetrans.inference.translator import Translator, translate
    from imagetrans.patches.painter import Painter, paint
    from imagetrans.showcase import demo
    from imagetrans.training.add import add
    from imagetrans.training.each import adapt_each
    from imagetrans.training.start import adapt, train

__all__ = [
    "ImagetransError",
    "Painter",
    "Translator",
    "adapt",
    "adapt_each",
    "add",
    "demo",
    "evaluate",
    "export",
    "paint",
    "train",
    "translate",
]
_MODULES = {
    "Painter": "patches.painter",
    "Translator": "inference.translator",
    "adapt": "training.start",
    "adapt_each": "training.each",
    "add": "training.add",
    "demo": "showcase",
    "evaluate": "evaluation.report",
    "export": "inference.export",
    "paint": "patches.painter",
    "train": "training.start",
    "translate": "inference.translator",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'imagetrans' has no attribute {name!r}")
    return getattr(import_module(f"imagetrans.{_MODULES[name]}"), name)
