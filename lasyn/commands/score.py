"""`lasyn score`."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from tyro.conf import Positional

from lasyn.commands.loading import ModelFlags
from lasyn.errors import InputError
from lasyn.records import described
from lasyn.text.lines import Length, common_length, read_lines


@dataclass(frozen=True)
class Score(ModelFlags):
    """Print the model's score of each given translation. Output line n is input line n."""

    model: Positional[str]
    """A model's folder, or a shipped one such as t5-small-en-de."""
    source: Path
    """The sources, a sentence a line."""
    target: Path
    """Their translations."""
    json: bool = False
    """Print a JSON object for each line, with the words' tags and probabilities."""

    def run(self) -> None:
        sources, targets = list(read_lines(self.source)), list(read_lines(self.target))
        size = common_length(Length.of(self.source, sources), Length.of(self.target, targets))
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        translator, failed = self.open(self.model), False
        for number, source, target in zip(range(1, size + 1), sources, targets, strict=False):
            record: dict = {"source": source, "hypotheses": []}
            try:
                if source or target:
                    scored = translator.score(source, target)
                    shares = [round(each, 6) for each in scored.probabilities]
                    record["hypotheses"] = [described(scored) | {"probabilities": shares}]
            except InputError as error:
                print(f"lasyn: {self.source}:{number}: {error}", file=sys.stderr)
                record["error"], failed = str(error), True
            if self.json:
                print(json.dumps(record, ensure_ascii=False))
            else:
                print(*(each["score"] for each in record["hypotheses"]))
        if failed:
            sys.exit(1)
