"""CTranslate2 in a process of its own, since its environment picks its matrix library."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any

LIBRARIES = {
    "oneDNN": {"CT2_USE_MKL": "0"},
    "MKL, packed": {"CT2_USE_MKL": "1", "CT2_USE_EXPERIMENTAL_PACKED_GEMM": "1"},
}
Pieces = list[list[str]]


class Peer:
    def __init__(self, folder: Path, kind: str, library: str) -> None:
        self.model = str(folder), kind, library
        self.process = ProcessPoolExecutor(1, get_context("spawn"))

    def translate(self, pieces: Pieces, **settings: Any) -> tuple[Pieces, float]:
        """The best translations, and the CPU seconds that they took."""
        return self.process.submit(_translate, self.model, pieces, settings).result()


@cache
def _loaded(folder: str, kind: str, library: str) -> Any:
    os.environ.update(LIBRARIES[library])
    import ctranslate2

    return ctranslate2.Translator(folder, compute_type=kind, intra_threads=1)


def _translate(model: tuple[str, ...], pieces: Pieces, settings: dict) -> tuple[Pieces, float]:
    translator = _loaded(*model)
    start, found = time.process_time(), translator.translate_batch(pieces, **settings)
    return [each.hypotheses[0] for each in found], time.process_time() - start
