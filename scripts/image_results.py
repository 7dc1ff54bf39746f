"""Train, score and write the tables of docs/image-results.md.

    python scripts/image_results.py digits ost-claims --data data --runs runs/images

DATA holds digits/, painters/, seasons/ and facades/, each with train/ and test/. Finished runs
and scored rows are kept in RUNS, so the same command carries on after a stop.
"""

import argparse
from pathlib import Path

from image_digits import digits, ost_claims, other_sources
from image_painters import cdgan_changes, cdgan_claims, painters
from image_scenes import monet, scenes
from image_study import Study

STUDIES = {
    study.__name__.replace("_", "-"): study
    for study in (
        *(digits, other_sources, ost_claims, monet, scenes),
        *(painters, cdgan_claims, cdgan_changes),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("studies", nargs="+", choices=list(STUDIES))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=Path, required=True, help="one folder for each budget")
    parser.add_argument("--docs", type=Path, help="the docs folder; without it, only print")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies all training steps")
    parser.add_argument("--shots", type=int, default=100, help="one-shot runs in an ablation row")
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    names = options.pop("studies")
    study = Study(**options)
    for name in names:
        STUDIES[name](study)


if __name__ == "__main__":
    main()
