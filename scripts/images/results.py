"""Train, score and write the tables and pictures of docs/image-results.md.

    python scripts/images/results.py painters one-shot --data data --runs runs/images

DATA holds digits/, painters/ and facades/, each with train/ and test/; the page says what goes in
subjects/ and styles/. Finished runs and scored rows are kept in RUNS, so the same command carries
on after a stop.
"""

import argparse
from pathlib import Path

from adding import add
from digits import digit_judge, digits, other_sources
from motion import clips
from painters import calm, default_run, figure, painters, ship
from papers import cdgan_claims, ost_claims
from scenes import facades, one_shot_painters, paint_as_phase_two
from single import paint, paint_figure, paint_speed
from study import Study

STUDIES = {
    "ship": ship,
    "painters": painters,
    "default": default_run,
    "calm": calm,
    "figure": figure,
    "paint": paint,
    "paint-figure": paint_figure,
    "paint-speed": paint_speed,
    "add": add,
    "clips": clips,
    "one-shot": one_shot_painters,
    "paint-phase": paint_as_phase_two,
    "facades": facades,
    "digits": digits,
    "digit-judge": digit_judge,
    "other-sources": other_sources,
    "ost-claims": ost_claims,
    "cdgan-claims": cdgan_claims,
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("studies", nargs="+", choices=list(STUDIES))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=Path, required=True, help="where runs and rows are kept")
    parser.add_argument("--docs", type=Path, help="the docs folder; without it, only print")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies all training steps")
    parser.add_argument("--shots", type=int, default=100, help="one-shot runs in an ablation row")
    parser.add_argument("--earlier", type=Path, help="release 0.2's `painters`, to compare with")
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    names = options.pop("studies")
    study = Study(**options)
    for name in names:
        STUDIES[name](study)


if __name__ == "__main__":
    main()
