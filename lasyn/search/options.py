"""Every search option, declared once.

`Translator.translate`, `lasyn translate`, the server and fairseq's flags all derive from
`SearchOptions`. This module imports nothing slow, so that --help is quick.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from lasyn.errors import InputError, flag_name

MAX_VARIANTS = 50
MAX_BEAM = 10_000
PATTERN_BEAM = 12


def option(default: Any, text: str, *, public: bool = True, by_model: bool = False) -> Any:
    """A field of `SearchOptions`, with its help text.

    `public`: our own commands and the Python API offer it. Every option is also a flag of fairseq's
    commands: fairseq's own if it has one of that name, and otherwise a new one.
    `by_model`: users see the default None, which leaves the choice to the model.
    """
    return field(default=default, metadata={"help": text, "public": public, "by_model": by_model})


@dataclass(frozen=True)
class SearchOptions:
    """How to search, and what the output must satisfy."""

    beam: int = option(5, "By default 5, or 12 under a pattern.", by_model=True)
    nbest: int = option(1, "Print this many of the best translations, separated by tabs.")
    tag_pattern: str | None = option(
        None, "A regular expression over word tags, such as '_* VBZ VBG _*'."
    )
    forbid_tags: str = option("", "Tags that may not appear, separated by spaces.")
    variants: int | None = option(
        None, "This many translations with different tag sequences, separated by tabs."
    )
    diversity: float = option(
        0.5, "Higher gives variants that share fewer words, at a lower quality."
    )
    latent_score: Literal["marginal", "joint"] = option(
        "marginal", "A step's score: log P(y), or the largest log P(y, z)."
    )
    lenpen: float = option(1.0, "A score is divided by the length to this power.")
    max_len_a: float = option(2.0, "An output has at most a × the source's pieces + b pieces.")
    max_len_b: int = option(30, "See --max-len-a.")
    tag_fidelity: float = option(
        3.0, "Under a control, how much a word pays for bearing a tag that it seldom has."
    )
    template_prior: float = option(
        0.3, "Under a template, how much a tag pays for being unexpected. The paper has 0."
    )
    unkpen: float = option(math.inf, "What the unknown piece pays.", public=False)
    min_len: int = option(1, "The fewest pieces before the end marker.", public=False)
    match_source_len: bool = option(False, "Write as many pieces as the source.", public=False)
    no_repeat_ngram_size: int = option(0, "No n-gram of this size occurs twice.", public=False)

    def __post_init__(self) -> None:
        if not 1 <= self.nbest <= self.beam <= MAX_BEAM:
            raise InputError(f"--nbest and --beam must satisfy 1 ≤ nbest ≤ beam ≤ {MAX_BEAM:,}")
        weights = ("tag_fidelity", "template_prior", "diversity")
        for name in ("lenpen", "max_len_a", "max_len_b", *weights):
            value = getattr(self, name)
            if not math.isfinite(value) or (value < 0 and name != "lenpen"):
                raise InputError(f"{flag_name(name)} cannot be {value}")
        if self.variants is not None and not 1 <= self.variants <= MAX_VARIANTS:
            raise InputError(f"--variants must be between 1 and {MAX_VARIANTS}")
        if self.variants and self.nbest > 1:
            raise InputError("--variants and --nbest exclude each other")

    @property
    def patterned(self) -> bool:
        return self.tag_pattern is not None or bool(self.forbid_tags)

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "SearchOptions":
        """The options of a call to the Python API."""
        declared = {each.name for each in public_options()}
        for name in sorted(keywords.keys() - declared):
            raise TypeError(f"unexpected keyword argument {name!r}")
        given = {name: value for name, value in keywords.items() if value is not None}
        if not isinstance(given.get("forbid_tags", ""), str):
            given["forbid_tags"] = " ".join(given["forbid_tags"])
        if (score := given.get("latent_score", "marginal")) not in ("marginal", "joint"):
            raise InputError(f"latent_score must be marginal or joint, not {score}")
        patterned = "tag_pattern" in given or given.get("forbid_tags")
        given.setdefault(
            "beam", max(given.get("nbest", 1), PATTERN_BEAM if patterned else cls.beam)
        )
        return cls(**given)


class Declared(NamedTuple):
    """An option as users see it."""

    name: str
    type: Any
    default: Any
    help: str


def public_options() -> Iterator[Declared]:
    for each in fields(SearchOptions):
        kind: Any = each.type
        if each.metadata["by_model"]:
            yield Declared(each.name, kind | None, None, each.metadata["help"])
        elif each.metadata["public"]:
            yield Declared(each.name, kind, each.default, each.metadata["help"])


@dataclass(frozen=True)
class Sampling:
    """fairseq's sampling flags. A negative `topk` or `topp` is off."""

    temperature: float = 1.0
    topk: int = -1
    topp: float = -1.0


class Finished(NamedTuple):
    """A finished hypothesis. The lists have an entry for each piece and for the end marker."""

    pieces: list[int]
    tags: list[int]
    step_scores: list[float]
    score: float  # their sum over length ** lenpen
