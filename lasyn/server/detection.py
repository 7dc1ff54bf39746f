"""Telling a text's language."""

from collections.abc import Collection
from functools import cache
from threading import Lock
from typing import Any

SERVED_ODDS = 20  # a few words fit many languages, and clients mostly send those that are served
ENOUGH_CHARACTERS = 2000
_loading = Lock()


def likely_languages(text: str, served: Collection[str]) -> dict[str, float]:
    """Each language's code with its probability, the likeliest first. None without a letter."""
    if not any(map(str.isalpha, text)):
        return {}
    with _loading:
        identifier = _identifier()
    ranked = identifier.rank(text[:ENOUGH_CHARACTERS])
    odds = {code: share * (SERVED_ODDS if code in served else 1) for code, share in ranked}
    total = sum(odds.values())
    return {code: odds[code] / total for code in sorted(odds, key=lambda code: -odds[code])}


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
