"""`lasyn evaluate`."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tyro.conf import Positional, UseAppendAction

from lasyn.settings import TagKind, Tokenizer


@dataclass(frozen=True)
class Evaluate:
    """Score translations: quality, significance, diversity, and whether controls were obeyed."""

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
    formality: Literal["formal", "informal"] | None = None
    """The wanted level, for IWSLT 2022's matched accuracy and for BLEU against that level."""
    formal_reference: Path | None = None
    """Formal references, with [F] and [/F] around the phrases that show the level."""
    informal_reference: Path | None = None
    """Informal references, marked likewise."""
    gender: Literal["feminine", "masculine"] | None = None
    """The wanted gender, for MT-GenEval's accuracy and for BLEU against that gender."""
    feminine_reference: Path | None = None
    """References in which the people whose gender is open are women."""
    masculine_reference: Path | None = None
    """The same references, with men."""
    tense: str | None = None
    """Report the share of lines that have this tense when --tagger tags them."""
    voice: str | None = None
    """The same for a voice."""
    control: UseAppendAction[tuple[str, ...]] = ()
    """The same for any control of the language file, as NAME=VALUE."""
    require: UseAppendAction[tuple[str, ...]] = ()
    """Report how often this phrase is present."""
    ban: UseAppendAction[tuple[str, ...]] = ()
    """Report how often this phrase is absent."""
    prefix: str | None = None
    """Report how often the output starts with these words."""
    glossary: Path | None = None
    """Report how many of its terms are present. Needs the JSON of lasyn translate."""
    inflect: bool = False
    """Count phrases and terms with other endings too."""
    source_lang: str | None = None
    """With --inflect, for the endings of the glossary's source terms."""
    target_lang: str | None = None
    """Chooses the definitions of controls and endings. By default the tagger's language."""
    language_file: Path | None = None
    """Your own definitions of them."""
    json: bool = False
    """Print one JSON object."""

    def run(self) -> None:
        from lasyn.evaluation.report import evaluate

        settings = {name: value for name, value in vars(self).items() if name != "json"}
        report = evaluate(**settings)
        if self.json:
            print(json.dumps(report, indent=1))
            return
        width = max(26, *map(len, report))
        for name, value in report.items():
            print(f"{name:{width}}  {value:{'.4g' if isinstance(value, float) else ''}}")
