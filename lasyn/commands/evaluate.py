"""`lasyn evaluate`."""

import json
from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional, UseAppendAction

from lasyn.data.options import TagKind, Tokenizer


@dataclass(frozen=True)
class Evaluate:
    """Score translations: quality, significance, diversity and tag adherence."""

    hypotheses: Positional[str] = "-"
    """Output of lasyn translate or fairseq-generate, or any text with a line for each sentence."""
    reference: UseAppendAction[tuple[Path, ...]] = ()
    """The raw reference text, for BLEU and chrF. Repeat the flag for several references."""
    num_refs: int | None = None
    """References on each line, separated by tabs. By default, found if all lines have as many."""
    tokenize: Tokenizer | None = None
    """sacreBLEU's tokenizer. By default 13a, or zh or char for text without spaces."""
    baseline: Path | None = None
    """Another system's output, for a paired bootstrap."""
    lowercase: bool = False
    """Ignore case."""
    several: bool = False
    """Tabs in plain text separate several translations, as lasyn translate prints them."""
    tagger: str | None = None
    """A spaCy model that tags the output again, for adherence and distinct tag sequences."""
    tagset: TagKind = "fine"
    """Which of spaCy's tags to take, as in lasyn prepare."""
    tag_templates: Path | None = None
    """Report the share of these tags that is followed."""
    tag_pattern: str | None = None
    """Report the share of outputs that match."""
    json: bool = False
    """Print one JSON object."""

    def run(self) -> None:
        from lasyn.evaluation import evaluate

        settings = {name: value for name, value in vars(self).items() if name != "json"}
        report = evaluate(**settings)
        if self.json:
            print(json.dumps(report, indent=1))
            return
        for name, value in report.items():
            print(f"{name:28}{value:.4g}" if isinstance(value, float) else f"{name:28}{value}")
