"""Every search option, declared once.

`Translator.translate`, `lasyn translate`, the server and fairseq's flags all derive from
`SearchOptions`. This module imports nothing slow, so that --help is quick.
"""

import math
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any, Literal, NamedTuple, cast, get_args, get_origin

from lasyn.errors import InputError, flag_name
from lasyn.languages.shipped import shipped_controls
from lasyn.text.placeholders import compiled

MAX_VARIANTS = 50
MAX_BEAM = 1000
MAX_LENPEN = 10  # a longer output's length to a higher power overflows
MAX_PHRASES = 50
MAX_PHRASE_CHARACTERS = 300
PATTERN_BEAM = 12
Templates = str | Sequence[str]  # one sentence's
CAREFUL_OPTIONS = ("control", "require", "ban", "glossary", "prefix")
# For each type of option: the values that it takes, and their name in a message.
KINDS: dict[Any, tuple[Any, str]] = {
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    bool: (Integral, "true or false"),
    str: (str | PurePath, "text"),
    tuple: ((), "text or a list of texts"),
}


def option(
    default: Any, text: str, *, public: bool = True, by_model: bool = False, per_line: bool = False
) -> Any:
    """A field of `SearchOptions`, with its help text.

    `public`: our own commands and the Python API offer it. Every option is also a flag of fairseq's
    commands: fairseq's own if it has one of that name, and otherwise a new one.
    `by_model`: users see the default None, which leaves the choice to the model.
    `per_line`: each line of input may have a value of its own.
    """
    marks = {"help": text, "public": public, "by_model": by_model, "per_line": per_line}
    return field(default=default, metadata=marks)


@dataclass(frozen=True)
class SearchOptions:
    """How to search, and what the output must satisfy."""

    beam: int = option(
        5, "By default a grafted base's own; for others 5, or 12 under a pattern.", by_model=True
    )
    nbest: int = option(1, "Print this many of the best translations, separated by tabs.")
    control: tuple[str, ...] = option(
        (), "NAME=VALUE of any control that lasyn controls lists.", per_line=True
    )
    require: tuple[str, ...] = option((), "A phrase that the output must have.", per_line=True)
    ban: tuple[str, ...] = option((), "A phrase that the output may not have.", per_line=True)
    glossary: str | tuple[tuple[str, str], ...] | None = option(  # from Python, also the pairs
        None, "A file of source terms, each with the target term that it must get."
    )
    inflect: bool = option(
        False, "Required phrases and glossary terms may take other endings.", per_line=True
    )
    prefix: str | None = option(None, "The words that the output starts with.", per_line=True)
    tag_pattern: str | None = option(
        None, "A regular expression over word tags, such as '_* VBZ VBG _*'.", per_line=True
    )
    forbid_tags: str = option("", "Tags that may not appear, separated by spaces.", per_line=True)
    keep_meaning: bool = option(
        False,
        "Treat a pattern as a named control: stay near the free translation, or fail.",
        per_line=True,
    )
    variants: int | None = option(
        None, "This many translations that are built differently, separated by tabs."
    )
    diversity: float = option(
        0.5, "Higher gives variants that share fewer words, at a lower quality."
    )
    no_split: bool = option(False, "Translate each line whole, even if it has several sentences.")
    markup: Literal["html", "xml", "markdown"] | None = option(
        None, "The text has this markup. Its inline tags move to their words' translations."
    )
    protect: tuple[str, ...] = option(
        (), "A regular expression for more text that must come back unchanged."
    )
    raw: bool = option(False, "Give the model's own text: protect, restore and retry nothing.")
    latent_score: Literal["marginal", "joint"] = option(
        "marginal", "A step's score: log P(y), or the largest log P(y, z)."
    )
    lenpen: float = option(
        1.0,
        "A score is divided by the length to this power. By default 1, or a grafted base's own.",
        by_model=True,
    )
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
    no_early_stop: bool = option(
        False, "Go on while an open hypothesis outscores a finished one.", public=False
    )
    no_repeat_ngram_size: int = option(0, "No n-gram of this size occurs twice.", public=False)
    diverse_beam_groups: int = option(-1, "Split the beam into this many groups.", public=False)
    diverse_beam_strength: float = option(0.5, "What a group pays to copy another.", public=False)
    diversity_rate: float = option(-1.0, "What a piece pays for each better sibling.", public=False)

    def __post_init__(self) -> None:
        if not 1 <= self.nbest <= self.beam <= MAX_BEAM:
            raise InputError(f"--nbest and --beam must satisfy 1 ≤ nbest ≤ beam ≤ {MAX_BEAM:,}")
        if not abs(self.lenpen) <= MAX_LENPEN:
            raise InputError(f"--lenpen cannot be {self.lenpen}; its limit is ±{MAX_LENPEN}")
        for name in (
            "max_len_a",
            "max_len_b",
            "tag_fidelity",
            "template_prior",
            "diversity",
            "diverse_beam_strength",
        ):
            if not 0 <= getattr(self, name) <= 1e9:
                raise InputError(f"{flag_name(name)} cannot be {getattr(self, name)}")
        if self.diverse_beam_groups > 0 and self.beam % self.diverse_beam_groups:
            raise InputError("--beam must be a multiple of --diverse-beam-groups")
        if self.variants is not None and not 1 <= self.variants <= MAX_VARIANTS:
            raise InputError(f"--variants must be between 1 and {MAX_VARIANTS}")
        if self.variants and self.nbest > 1:
            raise InputError("--variants and --nbest exclude each other")
        if self.raw and (self.markup or self.protect):
            raise InputError("--raw excludes --markup and --protect")
        if self.protect:
            compiled(self.protect)
        phrases = (*self.require, *self.ban, self.prefix or "")
        if len(phrases) > MAX_PHRASES + 1 or max(map(len, phrases)) > MAX_PHRASE_CHARACTERS:
            raise InputError(
                f"--require, --ban and --prefix take up to {MAX_PHRASES} phrases "
                f"of up to {MAX_PHRASE_CHARACTERS} characters"
            )

    @property
    def patterned(self) -> bool:
        return self.tag_pattern is not None or bool(self.forbid_tags)

    @property
    def careful(self) -> bool:
        """Whether a control is given that keeps the meaning, and so may fail."""
        given = any(getattr(self, name) for name in CAREFUL_OPTIONS)
        return given or (self.keep_meaning and self.patterned)

    @property
    def named(self) -> dict[str, str]:
        """Each named control's value."""
        return dict(each.partition("=")[::2] for each in self.control)

    def longest(self, source: Sequence[int], max_target: int) -> int:
        """The most pieces that an output may have before its end marker."""
        return min(int(len(source) * self.max_len_a + self.max_len_b), max_target - 1)

    @classmethod
    def from_keywords(
        cls,
        keywords: Mapping[str, Any],
        defaults: Mapping[str, Any] | None = None,
        controls: Collection[str] = (),
        own: Mapping[str, Any] | None = None,
    ) -> "SearchOptions":
        """The options of a call to the Python API, over the model's `defaults`.

        `controls` are the model's names, which are keywords too. A line's `own` keywords win.
        """
        keywords, own = dict(keywords), dict(own or {})
        named = take_controls(keywords, controls) | take_controls(own, controls)
        keywords |= own | {"control": [f"{k}={v}" for k, v in named.items() if v]}
        declared = {each.name: each.type for each in public_options()}
        for name in sorted(keywords.keys() - declared):
            raise TypeError(f"unexpected keyword argument {name!r}")
        given = {
            name: _checked(name, value, declared[name])
            for name, value in keywords.items()
            if value is not None
        }
        patterned = "tag_pattern" in given or given.get("forbid_tags")
        usual = (defaults or {}).get("beam", PATTERN_BEAM if patterned else cls.beam)
        return cls(**{**(defaults or {}), "beam": max(given.get("nbest", 1), usual), **given})


def take_controls(keywords: dict[str, Any], names: Collection[str] = ()) -> dict[str, str | None]:
    """Remove the named controls from `keywords`, where each is a keyword or is under `control`."""
    listed = keywords.pop("control", None) or {}
    if isinstance(listed, Mapping):
        pairs = list(listed.items())
    else:
        pairs = [each.partition("=")[::2] for each in _checked("control", listed, tuple[str])]
        if not all(map(all, pairs)):
            raise InputError("--control takes NAME=VALUE, such as tense=past")
    # A control that has an option's name is set under `control` alone.
    own = {*shipped_controls(), *names} - {each.name for each in fields(SearchOptions)}
    found: dict[str, str | None] = {}
    for name, value in [*pairs, *((n, keywords.pop(n)) for n in list(keywords) if n in own)]:
        name = str(name).strip().replace("-", "_")
        value = None if value is None else _checked(name, value, str)
        if value and (found.get(name) or value) != value:
            raise InputError(f"{control_flag(name)} is given as both {found[name]} and {value}")
        found[name] = value or found.get(name)
    return found


def control_flag(name: str, value: str = "") -> str:
    """How a named control is set in a shell. The shipped ones have flags of their own."""
    if name in shipped_controls():
        return f"{flag_name(name)} {value and shlex.quote(value)}".strip()
    return "--control " + shlex.quote(f"{name}={value}".removesuffix("="))


def label_flag(label: str) -> str:
    """How the control of an `Outcome` is set in a shell."""
    name, _, value = label.partition("=")
    if name == "glossary":
        return f"the glossary's term for {shlex.quote(value)}"
    if name in {each.name for each in fields(SearchOptions)}:
        return f"{flag_name(name)} {shlex.quote(value)}"
    return control_flag(name, value)


def _checked(name: str, value: Any, kind: Any) -> Any:
    """A caller's value as the option's own type."""
    kind = get_args(kind)[0] if type(None) in get_args(kind) else kind
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise InputError(f"{name} must be {' or '.join(get_args(kind))}, not {value}")
        return value
    several = isinstance(value, Collection) and not isinstance(value, str | Mapping)
    texts = several and all(isinstance(each, str) for each in value)
    if get_origin(kind) is tuple and (texts or isinstance(value, str)):
        return tuple(value) if texts else (value,)
    if name == "glossary" and isinstance(value, Mapping):
        return tuple(
            (_checked("a term", k, str), _checked("a term", v, str)) for k, v in value.items()
        )
    if name == "forbid_tags" and texts:
        return " ".join(value)
    kind = get_origin(kind) if get_origin(kind) is tuple else kind
    accepted, words = KINDS[kind]
    if not isinstance(value, accepted):
        raise InputError(f"{name} must be {words}, not {type(value).__name__}")
    return kind(value)


class Declared(NamedTuple):
    """An option as users see it."""

    name: str
    type: Any
    default: Any
    help: str
    per_line: bool


def control_options(controls: Mapping[str, Sequence[str]]) -> Iterator[Declared]:
    for name, values in controls.items():
        yield Declared(name, str | None, None, f"One of: {', '.join(values)}.", True)


def public_options() -> Iterator[Declared]:
    yield from control_options(shipped_controls())
    for each in fields(SearchOptions):
        marks, kind = each.metadata, cast(Any, each.type)
        if marks["public"]:
            kind = str | None if each.name == "glossary" else kind
            kind, default = (kind | None, None) if marks["by_model"] else (kind, each.default)
            yield Declared(each.name, kind, default, marks["help"], marks["per_line"])


@dataclass(frozen=True)
class Sampling:
    """fairseq's sampling flags. A negative `topk` or `topp` is off."""

    temperature: float = 1.0
    topk: int = -1
    topp: float = -1.0
