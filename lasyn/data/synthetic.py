"""A synthetic language pair. Each source sentence has six English renderings, built differently."""

import random
from pathlib import Path

NOUNS = {"kato": "cat", "hundo": "dog", "birdo": "bird", "vulpo": "fox", "urso": "bear"}
ADJECTIVES = {"granda": "big", "juna": "young", "nigra": "black", "laca": "tired"}
VERBS = {"salutas": "greet", "helpas": "help", "sekvas": "follow", "vokas": "call"}
SHAPES = (
    "{subject} {verb}s/VBZ {object}",
    "{subject} is/VBZ {verb}ing/VBG {object}",
    "{object} is/VBZ {verb}ed/VBN by/IN {subject}",
    "{object} is/VBZ being/VBG {verb}ed/VBN by/IN {subject}",
    "there/EX is/VBZ {subject} {verb}ing/VBG {object}",
    "it/PRP is/VBZ {subject} that/WDT {verb}s/VBZ {object}",
)
WEIGHTS = (4, 2, 2, 1, 1, 1)


def write_corpus(prefix: Path, pairs: int, seed: int) -> None:
    """Write PREFIX.xx, PREFIX.en and PREFIX.tags."""
    rng = random.Random(seed)
    columns = zip(*(_pair(rng) for _ in range(pairs)), strict=True)
    for suffix, lines in zip(("xx", "en", "tags"), columns, strict=True):
        Path(f"{prefix}.{suffix}").write_text("".join(f"{line}\n" for line in lines), "utf-8")


def _phrase(rng: random.Random, case: str) -> tuple[str, str]:
    noun, adjective = rng.choice(list(NOUNS)), rng.choice([None, *ADJECTIVES])
    if adjective is None:
        return noun + case, f"a/DT {NOUNS[noun]}/NN"
    return f"{noun}{case} {adjective}{case}", f"a/DT {ADJECTIVES[adjective]}/JJ {NOUNS[noun]}/NN"


def _pair(rng: random.Random) -> tuple[str, str, str]:
    doer, done, verb = _phrase(rng, ""), _phrase(rng, "n"), rng.choice(list(VERBS))
    (shape,) = rng.choices(SHAPES, WEIGHTS)
    tagged = shape.format(subject=doer[1], object=done[1], verb=VERBS[verb]) + " ./."
    words, tags = zip(*(each.split("/") for each in tagged.split()), strict=True)
    return f"{doer[0]} {done[0]} {verb} .", " ".join(words), " ".join(tags)
