"""What a search is asked for, and what it gives."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from lasyn.errors import InputError

MAX_VARIANTS = 50
MAX_BEAM = 10_000
PATTERN_BEAM = 12
TAG_FIDELITY = 3.0
TEMPLATE_PRIOR = 0.3
DIVERSITY = 0.5


@dataclass(frozen=True)
class SearchOptions:
    beam: int = 5
    nbest: int = 1
    latent_score: str = "marginal"  # or joint, or gold
    lenpen: float = 1.0
    unkpen: float = 0.0
    min_len: int = 1
    max_len_a: float = 0.0
    max_len_b: int = 200
    match_source_len: bool = False
    no_repeat_ngram_size: int = 0
    # Under a control: the weight of log q(z|y), so that a word is not passed off as another tag.
    tag_fidelity: float = TAG_FIDELITY
    template_prior: float = TEMPLATE_PRIOR  # under a template, the weight of log π(z)
    diversity: float = DIVERSITY  # the score that a variant may lose by sharing no n-gram

    def __post_init__(self) -> None:
        if not 1 <= self.nbest <= self.beam <= MAX_BEAM:
            raise InputError(f"--nbest and --beam must satisfy 1 ≤ nbest ≤ beam ≤ {MAX_BEAM:,}")
        weights = ("tag_fidelity", "template_prior", "diversity")
        for name in ("lenpen", "max_len_a", "max_len_b", *weights):
            value, flag = getattr(self, name), "--" + name.replace("_", "-")
            if not math.isfinite(value) or (value < 0 and name != "lenpen"):
                raise InputError(f"{flag} cannot be {value}")


@dataclass(frozen=True)
class Sampling:
    temperature: float = 1.0
    topk: int = -1
    topp: float = -1.0


class Found(NamedTuple):
    """One hypothesis. The lists have an entry for each piece and for the end marker."""

    pieces: list[int]
    tags: list[int]
    step_scores: list[float]
    score: float  # their sum over length ** lenpen
