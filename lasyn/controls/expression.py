"""A rule's regular expression, with a bound on the time that one sentence may cost it."""

import re
from typing import Any

SHORT = 48  # words, among which no rule can backtrack for long
SECONDS = 0.5


class Expression:
    """Raises TimeoutError on a long sentence that can be read in too many ways."""

    def __init__(self, text: str) -> None:
        self.plain = re.compile(text)
        self._bounded: Any = None

    def match(self, text: str, start: int) -> re.Match | None:
        return self._run("match", text, start, len(text))

    def fullmatch(self, text: str) -> re.Match | None:
        return self._run("fullmatch", text, 0, len(text))

    def search(self, text: str, start: int = 0, stop: int | None = None) -> re.Match | None:
        return self._run("search", text, start, len(text) if stop is None else stop)

    def _run(self, method: str, text: str, start: int, stop: int) -> re.Match | None:
        if stop - start <= SHORT:
            return getattr(self.plain, method)(text, start, stop)
        import regex  # slower to compile than re, but it can give up

        self._bounded = self._bounded or regex.compile(self.plain.pattern)
        return getattr(self._bounded, method)(text, start, stop, timeout=SECONDS)
