"""The settings of `prepare`, apart from its heavy imports so that --help is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

TagKind = Literal["fine", "universal", "morph"]


@dataclass(frozen=True, kw_only=True)
class PrepareOptions:
    """Turn raw parallel text into a folder for fairseq-train and fairseq-generate."""

    source_lang: str
    target_lang: str
    out: Path
    train: Path | None = None
    """Reads PREFIX.LANG or PREFIX.LANG.gz. May be left out when --spm-model is given."""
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
