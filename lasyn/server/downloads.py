"""Translated files, kept in memory until their clients fetch them."""

import asyncio
import secrets

KEPT_SECONDS, KEPT_BYTES, KEPT_FILES = 1800, 100_000_000, 1000


class Downloads:
    """When it is full, the oldest file goes. Only the event loop may use it."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[str, bytes]] = {}

    def add(self, name: str, content: bytes) -> str:
        """The file's key, which nobody can guess."""
        size = len(content) + sum(len(each) for _, each in self._files.values())
        while self._files and (size > KEPT_BYTES or len(self._files) >= KEPT_FILES):
            size -= len(self._files.pop(next(iter(self._files)))[1])
        key = secrets.token_urlsafe(16)
        self._files[key] = name, content
        asyncio.get_running_loop().call_later(KEPT_SECONDS, self._files.pop, key, None)
        return key

    def get(self, key: str) -> tuple[str, bytes] | None:
        return self._files.get(key)
