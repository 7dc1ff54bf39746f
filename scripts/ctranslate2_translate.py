"""What `lasyn translate` does, by CTranslate2: MODEL SENTENCEPIECE_MODEL INPUT THREADS BATCH."""

import sys
from collections.abc import Callable
from pathlib import Path


def load(model: str, subwords: str, threads: int, batch: int) -> Callable[[list[str]], list[str]]:
    import ctranslate2
    import sentencepiece

    pieces = sentencepiece.SentencePieceProcessor(subwords)
    translator = ctranslate2.Translator(model, compute_type="float32", intra_threads=threads)

    def translate(lines: list[str]) -> list[str]:
        sources = pieces.encode([line.lower() for line in lines], out_type=str)
        results = translator.translate_batch(sources, beam_size=5, max_batch_size=batch)
        return [pieces.decode(each.hypotheses[0]) for each in results]

    return translate


if __name__ == "__main__":
    # ctranslate2 imports torch for its converters if it can, which its users need not pay for.
    sys.modules["torch"] = None  # type: ignore[assignment]
    model, subwords, source, threads, batch = sys.argv[1:]
    lines = Path(source).read_text("utf-8").splitlines()
    print(*load(model, subwords, int(threads), int(batch))(lines), sep="\n")
