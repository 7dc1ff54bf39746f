"""What the scripts here share: the data, a cache of finished runs, and the page of results."""

import argparse
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import lasyn
from lasyn.languages.shipped import FOLDER as LANGUAGES
from lasyn.storage.model_folder import find_model
from lasyn.text.lines import read_lines
from transmetrics.tables import markdown_table, replace_table

PAGE = Path(__file__).parents[2] / "docs/pretrained-results.md"
NAMES = {"de": "German", "fr": "French"}
TAGGERS = {"de": "de_core_news_md", "fr": "fr_core_news_md"}
Row = Mapping[str, object]


@cache
def shipped(language: str, precision: Any = "fp32") -> lasyn.Translator:
    return lasyn.load(f"t5-small-en-{language}", precision=precision)


class Trial:
    """One script's run. Only the test split is written to the page."""

    def __init__(self, description: str | None, lines: int | None = None) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="laid out as docs/pretrained-results.md says")
        parser.add_argument("work", type=Path, help="keeps finished runs, by their settings")
        parser.add_argument("--split", choices=("valid", "test"), default="test")
        parser.add_argument("--lines", type=int, default=lines, help="take only the first ones")
        parser.add_argument("--languages", nargs="+", choices=NAMES, default=list(NAMES))
        parser.add_argument("--taggers", nargs=2, default=TAGGERS.values(), metavar=("DE", "FR"))
        parser.add_argument("--english-tagger", default="en_core_web_sm")
        args = parser.parse_args()
        self.data, self.work, self.split, self.count = args.data, args.work, args.split, args.lines
        self.languages: list[str] = args.languages
        self.taggers = dict(zip(NAMES, args.taggers, strict=True))
        self.english_tagger: str = args.english_tagger
        self.work.mkdir(parents=True, exist_ok=True)

    def lines(self, language: str, corpus: str, suffix: str) -> list[str]:
        path = self.data / f"en-{language}" / f"{corpus}.{self.split}.{suffix}"
        return list(read_lines(path))[: self.count]

    def kept(self, settings: object, run: Callable[[], Any]) -> Any:
        """The result of `run`, as JSON. It is run only once for these settings."""
        key = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
        path = self.work / f"{key[:20]}.json"
        if not path.exists():
            path.write_text(json.dumps(run()))
        return json.loads(path.read_text())

    def controlled(
        self, language: str, lines: Sequence[str], drafts: Sequence[str] = (), **options: Any
    ) -> list[dict]:
        """A row for each line, with its text, status, free translation and all its outputs.

        `drafts` are revised, if they are given.
        """

        def run() -> list[dict]:
            model = shipped(language)
            work = partial(model.revise, drafts) if drafts else model.translate
            return [
                {"source": each.source, "text": each.text, "status": each.status}
                | {"free": (each.free or each).text, "all": [h.text for h in each.hypotheses]}
                for each in work(lines, **options)
            ]

        head = find_model(f"t5-small-en-{language}", ["graft.json"]) / "head.safetensors"
        files = (head, LANGUAGES / f"{language}.toml")
        hashes = [hashlib.sha256(path.read_bytes()).hexdigest() for path in files]
        return self.kept([hashes, lines, options, *drafts], run)

    def table(self, name: str, rows: Iterable[Row], formats: Mapping[str, str]) -> None:
        table = markdown_table(rows, formats)
        print(table, flush=True)
        if self.split == "test" and self.languages == list(NAMES):
            replace_table(PAGE, name, table)
