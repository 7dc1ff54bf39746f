"""What `lasyn translate` does, by CTranslate2: MODEL SENTENCEPIECE_MODEL INPUT THREADS."""

import sys
from pathlib import Path

# ctranslate2 imports torch for its converters if it can, which its users need not pay for.
sys.modules["torch"] = None  # type: ignore[assignment]

import ctranslate2  # noqa: E402
import sentencepiece  # noqa: E402

model, subwords, source, threads = sys.argv[1:]
pieces = sentencepiece.SentencePieceProcessor(subwords)
translator = ctranslate2.Translator(model, compute_type="float32", intra_threads=int(threads))
lines = pieces.encode(Path(source).read_text("utf-8").lower().splitlines(), out_type=str)
for result in translator.translate_batch(lines, beam_size=5, max_batch_size=32):
    print(pieces.decode(result.hypotheses[0]))
