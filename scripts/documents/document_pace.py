"""A document's processor time over that of its plain sentences, and over a tenth of it.

The documents are made from a file of English sentences. Where the format has bold text, every
third sentence has a bold word.
"""

import argparse
import io
import json
import runpy
import textwrap
import time
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from pathlib import Path

import docx
import polib
import torch

import lasyn
from lasyn.documents.run import convert
from lasyn.text.lines import read_lines
from transmetrics.tables import markdown_table

Fake = runpy.run_path(str(Path(__file__).parents[2] / "tests/support/engines.py"))["Fake"]
Bolded = tuple[str, str, str]  # a sentence before its bold word, that word, and the rest


def bolded(lines: Sequence[str], every: int) -> list[Bolded]:
    words = (max(filter(str.isalpha, each.split()), key=len, default="\0") for each in lines)
    return [
        (line, "", "") if at % every else line.partition(word)
        for at, (line, word) in enumerate(zip(lines, words, strict=True))
    ]


def marked(lines: Sequence[str], start: str, end: str, every: int = 3) -> list[str]:
    parts = ([escape(part, quote=False) for part in each] for each in bolded(lines, every))
    return [before + (word and start + word + end) + after for before, word, after in parts]


def word_file(lines: Sequence[str]) -> bytes:
    document = docx.Document()
    for parts in bolded(lines, 3):
        paragraph = document.add_paragraph()
        for at, part in enumerate(parts):
            paragraph.add_run(part).bold = at == 1 or None
    document.save(file := io.BytesIO())
    return file.getvalue()


def documents(lines: Sequence[str]) -> dict[str, bytes]:
    units = (f"<trans-unit><source>{x}</source></trans-unit>" for x in marked(lines, "<g>", "</g>"))
    times = "00:00:01,000 --> 00:00:02,000"
    texts = {
        "a.txt": "\n\n".join(textwrap.fill(each, 72, break_on_hyphens=False) for each in lines),
        "a.po": "\n".join(str(polib.POEntry(msgid=each)) for each in lines),
        "a.json": json.dumps(dict(enumerate(lines))),
        "a.srt": "".join(f"{n}\n{times}\n{each}\n\n" for n, each in enumerate(lines, 1)),
        "a.xlf": f"<xliff><file><body>{''.join(units)}</body></file></xliff>",
        "a.md": "\n\n".join(marked(lines, "**", "**")),
        "a.html": "".join(f"<p>{each}</p>\n" for each in marked(lines, "<b>", "</b>")),
        "all-bold.html": "".join(f"<p>{each}</p>\n" for each in marked(lines, "<b>", "</b>", 1)),
    }
    return {name: text.encode() for name, text in texts.items()} | {"a.docx": word_file(lines)}


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path, help="at least 2,000 lines of English")
    parser.add_argument("--model", default="t5-small-en-de")
    parser.add_argument("--lines", type=int, default=40)
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    torch.set_num_threads(1)
    every, translator = list(dict.fromkeys(read_lines(args.sentences))), lasyn.load(args.model)
    tenfold = every[: 10 * args.lines]
    lines = tenfold[::10]
    files = documents(lines)
    plain = partial(translator.translate, lines)
    convert(translator, files["a.md"], "a.md")  # loads what is loaded on first use
    ratios: dict[str, list[float]] = {name: [] for name in files}
    for _ in range(args.rounds):
        before = seconds(plain)
        for name, data in files.items():  # each between two runs of the plain sentences
            taken, after = seconds(partial(convert, translator, data, name)), seconds(plain)
            ratios[name].append(2 * taken / (before + after))
            before = after
    small, large = documents(every[:2000:10]), documents(every[:2000])
    rows = []
    for name, found in ratios.items():
        own = [seconds(partial(Fake().convert, each[name], name)) for each in (small, large)]
        row = {"file": name, "over its sentences": sum(found) / len(found)}
        row |= {"lowest": min(found), "highest": max(found), "own ms a segment": own[1] / 2}
        rows.append(row | {"own time, tenfold": own[1] / own[0]})
    print(markdown_table(rows, dict.fromkeys(list(rows[0])[1:], ".2f")), flush=True)
    pages = files["a.html"], documents(tenfold)["a.html"], files["a.html"]
    first, long, last = (seconds(partial(convert, translator, each, "a.html")) for each in pages)
    print(f"Ten times the page takes {2 * long / (first + last):.1f} times as long.")


if __name__ == "__main__":
    main()
