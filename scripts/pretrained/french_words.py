"""Write lasyn/languages/nominals/data/fr.tsv.xz, the table of French nouns and adjectives.

python scripts/pretrained/french_words.py lefff-3.4.mlex OUT
"""

import argparse
import lzma
import re
from collections import defaultdict
from os.path import commonprefix
from pathlib import Path

CLASSES = {"nc": "NOUN", "adj": "ADJ"}
COLUMNS = ("ms", "fs", "mp", "fp")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lefff", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    cells: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for line in args.lefff.read_text("utf-8").splitlines():
        word, kind, lemma, marks = line.split("\t")
        kind = "adj" if kind == "v" and marks.startswith("K") else kind
        if kind in CLASSES and re.fullmatch(r"[^\W\d_]+(-[^\W\d_]+)*", word):
            # A participle's lemma is its verb, and a missing mark stands for both values.
            participle, marks = marks.startswith("K"), marks.removeprefix("K")
            for column in (each for each in COLUMNS if set(marks) <= set(each)):
                cells[CLASSES[kind], lemma + " " * participle][column].append(word)
    rows = {
        "\t".join([kind, *(usual(words[column], lemma) for column in COLUMNS)])
        for (kind, lemma), words in cells.items()
    }
    args.out.write_bytes(lzma.compress("\n".join(sorted(rows)).encode()))


def usual(words: list[str], lemma: str) -> str:
    """The Lefff lists slang and misspellings under a lemma too."""
    return max(
        words, key=lambda x: (x == lemma, len(commonprefix([x, lemma])), -len(x)), default=""
    )


if __name__ == "__main__":
    main()
