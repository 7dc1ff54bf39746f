"""What the scripts here share: their arguments, kept results, and the page of results."""

import argparse
import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from transmetrics.tables import markdown_table, replace_table

PAGE = Path(__file__).parents[2] / "docs/text.md"
NAMES = {"de": "German", "fr": "French"}
Row = dict[str, object]


class Study:
    """One script's run. Only the test split is written to the page."""

    def __init__(self, description: str | None) -> None:
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="laid out as docs/text.md says")
        parser.add_argument("work", type=Path, help="keeps the translations; empty it to run again")
        parser.add_argument("--split", choices=("valid", "test"), default="test")
        parser.add_argument("--lines", type=int, help="take only the first ones")
        parser.add_argument("--every", type=int, default=1, help="markup.py translates each Nth")
        args = parser.parse_args()
        self.data, self.work, self.split, self.count = args.data, args.work, args.split, args.lines
        self.every: int = args.every
        self.work.mkdir(parents=True, exist_ok=True)

    def lines(self, path: str) -> list[str]:
        """`path` has {} for the split."""
        text = (self.data / path.format(self.split)).read_text("utf-8")
        return text.removesuffix("\n").split("\n")[: self.count]

    def kept(self, name: str, run: Callable[[], Any]) -> Any:
        path = self.work / f"{name}.{self.split}.{self.count or 'all'}.json"
        if not path.exists():
            path.write_text(json.dumps(run()))
        return json.loads(path.read_text())

    def table(self, name: str, rows: Iterable[Row], formats: Mapping[str, str]) -> None:
        table = markdown_table(rows, formats)
        print(table, flush=True)
        if self.split == "test" and not self.count:
            replace_table(PAGE, name, table)
