"""Fit the parser of a grafted folder again, and keep its tag head. It needs no base.

python scripts/pretrained/add_parser.py FOLDER TAGGER TEXT... [--epochs 6]
"""

import argparse
from pathlib import Path

from lasyn.grafting.parsing import fit_parser, spacy_parses
from lasyn.storage.graft_folder import StoredGraft
from lasyn.text.lines import read_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tagger")
    parser.add_argument("text", type=Path, nargs="+", help="sentences in the target language")
    parser.add_argument("--epochs", type=int, default=6)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    stored = StoredGraft.open(args.folder)
    joiners = stored.fields.joiners
    lines = [line for path in args.text for line in read_lines(path)]
    parses = spacy_parses(args.tagger, lines, joiners)
    stored.parser, record = fit_parser(parses, joiners, args.epochs, args.seed)
    stored.fields.training["parser"] = record
    stored.write(args.folder, None)
    print(record)


if __name__ == "__main__":
    main()
