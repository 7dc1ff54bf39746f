"""Settings of `prepare` and `evaluate`, kept away from heavy imports so that --help is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

TagKind = Literal["fine", "universal", "morph"]
Tokenizer = Literal["13a", "intl", "char", "zh", "ja-mecab", "ko-mecab", "none"]  # sacreBLEU's


@dataclass(frozen=True, kw_only=True)
class PrepareOptions:
    """Turn raw parallel text into a folder for fairseq-train and fairseq-generate."""

    source_lang: str
    target_lang: str
    out: Path
    train: Path | None = None
    """Reads PREFIX.LANG or PREFIX.LANG.gz. Leave it out, with --spm-model, to add a split."""
    valid: Path | None = None
    test: Path | None = None
    vocab_size: int = 8000
    """Pieces in the joint sentencepiece model."""
    spm_model: Path | None = None
    """Use this sentencepiece model and learn none."""
    lowercase: bool = False
    """Lowercase both sides, after tagging."""
    tagger: str | None = None
    """A spaCy model for the target language: its name or folder."""
    tagset: TagKind = "fine"
    """Which of spaCy's tags to take; morph is the universal tag with its morphology."""
    tags_from: str | None = None
    """Read your own tags from PREFIX.SUFFIX: one for each space-separated target word."""
    no_tags: bool = False
    """Store no tags, for --latent-classes or a plain Transformer."""
    max_length: int = 1024
    """Drop training pairs with more pieces than this on a side, the end marker counted."""
    workers: int | None = None
    """Processes that tag and encode; by default one for each core."""
    overwrite: bool = False
    """Replace files that lasyn prepare did not write."""


@dataclass(frozen=True, kw_only=True)
class GraftOptions:
    """Fit a tag head on a frozen translation model, so that it can be steered."""

    base: str
    """A Hugging Face model by name or folder, or a fairseq checkpoint."""
    train: Path
    """Reads PREFIX.LANG or PREFIX.LANG.gz. Without the target's file, the base translates."""
    source_lang: str
    target_lang: str
    tagger: str
    """A spaCy model for the target language: its name or folder."""
    out: Path
    language_file: Path | None = None
    """Your own definition of the target language's tags and controls."""
    task_prefix: str | None = None
    """Text to put before every source, in place of the base's own."""
    source_code: str | None = None
    """A multilingual base's own name for the source language, such as zho_Hant."""
    target_code: str | None = None
    """The same for the target language."""
    data_bin: Path | None = None
    """A fairseq checkpoint's dictionaries. By default they are sought beside it."""
    subwords: Path | None = None
    """A fairseq checkpoint's sentencepiece model or subword-nmt codes, if not in --data-bin."""
    lowercase: bool = False
    """The fairseq checkpoint was trained on lowercased text."""
    epochs: int = 6
    seed: int = 1
    precision: Literal["fp32", "int8", "bf16", "fp16"] = "fp32"
    """Of the base while it reads the text. int8 is about twice as fast on a CPU."""
    device: str = "cpu"
    overwrite: bool = False
    """Write into a folder that holds something else."""
