"""What a grafted model remembers of its language's words, to tell inflections from inventions."""

import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import blake2b

import numpy as np

FILTER_BITS = 1 << 22  # with 400,000 words, one unknown word in a hundred passes for known


def normal(word: str) -> str:
    """The form in which words are compared: lowercase, and without a clitic's hyphen."""
    return (word.lstrip("-") or word).replace("’", "'").lower()


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Each verb's forms by lemma, and a Bloom filter of all the words that the tagger knows."""

    verbs: dict[str, list[str]] = field(default_factory=dict)
    bits: np.ndarray | None = None  # (bytes,) uint8

    @classmethod
    def build(cls, verbs: dict[str, list[str]], words: Iterable[str]) -> "Lexicon":
        unique = set(map(normal, words))
        size = min(FILTER_BITS, 16 * len(unique) + 8)
        bits = np.zeros(size, bool)
        bits[np.array([_hashes(word) for word in unique], np.int64) % size] = True
        return cls(verbs, np.packbits(bits))

    @classmethod
    def from_arrays(cls, verbs: np.ndarray, bits: np.ndarray) -> "Lexicon":
        return cls(json.loads(zlib.decompress(verbs.tobytes())), bits)

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        packed = zlib.compress(json.dumps(self.verbs, ensure_ascii=False).encode(), 9)
        return np.frombuffer(packed, np.uint8), np.zeros(1) if self.bits is None else self.bits

    @cached_property
    def lemmas(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for lemma, forms in self.verbs.items():
            for form in forms:
                found.setdefault(form, set()).add(lemma)
        return found

    def knows(self, word: str) -> bool:
        """Whether `word` exists. Without a filter, every word does."""
        bits = self.bits
        if bits is None:
            return True
        places = (each % (8 * len(bits)) for each in _hashes(normal(word)))
        return all(bits[place >> 3] >> (7 - place % 8) & 1 for place in places)


def _hashes(word: str) -> list[int]:
    digest = blake2b(word.encode(errors="replace"), digest_size=16).digest()
    return [int.from_bytes(digest[at : at + 4]) for at in range(0, 16, 4)]
