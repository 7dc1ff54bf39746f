"""Unpaired image translation: from one example (OST), and among many domains (CD-GAN).

The names in `__all__` are the public interface. They load on first use, because torch is slow
to import.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from imagetrans.errors import ImagetransError

if TYPE_CHECKING:
    from imagetrans.each import adapt_each
    from imagetrans.evaluation import evaluate
    from imagetrans.showcase import demo
    from imagetrans.training import adapt, train
    from imagetrans.translator import Translator, translate

__all__ = [
    "ImagetransError",
    "Translator",
    "adapt",
    "adapt_each",
    "demo",
    "evaluate",
    "train",
    "translate",
]
_MODULES = {
    "Translator": "translator",
    "adapt": "training",
    "adapt_each": "each",
    "demo": "showcase",
    "evaluate": "evaluation",
    "train": "training",
    "translate": "translator",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'imagetrans' has no attribute {name!r}")
    return getattr(import_module(f"imagetrans.{_MODULES[name]}"), name)
