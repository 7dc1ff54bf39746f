"""fairseq's generation flags: each is honoured or refused by name, never ignored."""

from dataclasses import Field, asdict, fields, make_dataclass
from typing import Any, Literal, Optional, get_args, get_origin

from fairseq.dataclass import ChoiceEnum
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks.translation import TranslationConfig

from lasyn.errors import InputError, flag_name
from lasyn.fairseq_ext.training.criterion import flag
from lasyn.languages.shipped import shipped_controls
from lasyn.options import CAREFUL_OPTIONS, SearchOptions, control_options, take_controls
from lasyn.search.automata.templates import SEPARATOR

SAMPLING_FLAGS = ("temperature", "sampling_topk", "sampling_topp")
STOCK = {each.name for each in fields(GenerationConfig)}
# Our search options: those that fairseq has a flag for, and those that the task adds one for.
# fairseq's commands take a line as it is: they neither split it nor protect any of it.
FOR_TEXT = ("no_split", "markup", "protect", "raw")
SHARED = [each.name for each in fields(SearchOptions) if each.name in STOCK]
ADDED = [each for each in fields(SearchOptions) if each.name not in {*STOCK, *FOR_TEXT}]
NAMED = list(control_options(shipped_controls()))
# The flags of controls that may fail.
CAREFUL = [*(each.name for each in NAMED), *CAREFUL_OPTIONS]
# fairseq's generation settings that our search honours. Any other must be at its default.
SUPPORTED = {
    *SHARED,
    *SAMPLING_FLAGS,
    "unnormalized",
    "prefix_size",
    "sampling",
    "score_reference",
    "print_alignment",
    "constraints",
}


def _flag_type(name: str, kind: Any) -> Any:
    """An annotation as fairseq can parse it: it knows no `X | None`, and has its own enums."""
    if get_origin(kind) is Literal:
        # Only fairseq-generate has the reference's tags.
        return ChoiceEnum([*get_args(kind), *["gold"] * (name == "latent_score")])
    return Optional[get_args(kind)[0]] if get_args(kind) else kind  # noqa: UP045


def _flag(option: Field) -> Any:
    if option.default == ():
        return flag(None, f"{option.metadata['help']} {SEPARATOR} separates several.")
    return flag(option.default, option.metadata["help"])


SearchFlags: Any = make_dataclass(
    "SearchFlags",
    [(each.name, _flag_type(each.name, each.type), _flag(each)) for each in ADDED]
    + [(each.name, Optional[str], flag(None, each.help)) for each in NAMED],  # noqa: UP045
    bases=(TranslationConfig,),
    namespace={"__module__": __name__},
)


def search_options(flags: dict[str, Any], cfg: Any) -> SearchOptions:
    """From `checked_flags` and the task's settings."""
    values = {name: flags[name] for name in SHARED}
    values["lenpen"] *= not flags["unnormalized"]
    for each in ADDED:
        value = getattr(cfg, each.name)
        if value is not None and each.default == ():
            values[each.name] = tuple(value.split(SEPARATOR))
        elif value is not None:
            values[each.name] = str(value) if get_origin(each.type) is Literal else value
    values |= {each.name: getattr(cfg, each.name) for each in NAMED}
    named = take_controls(values)
    return SearchOptions(**values, control=tuple(f"{k}={v}" for k, v in named.items() if v))


def checked_flags(args: Any) -> dict[str, Any]:
    """The supported settings in `args`, which --eval-bleu-args fills only in part."""
    defaults = asdict(GenerationConfig())
    defaults.pop("_name")
    flags = {name: getattr(args, name, default) for name, default in defaults.items()}
    for name, value in flags.items():
        if value == defaults[name] or not (value or defaults[name]):
            continue
        if name not in SUPPORTED:
            hint = "--scoring sacrebleu" if name == "sacrebleu" else "--task translation"
            raise InputError(f"{flag_name(name)} does not work with --task lasyn; try {hint}")
        if name in SAMPLING_FLAGS and not flags["sampling"]:
            raise InputError(f"{flag_name(name)} needs --sampling")
    if (
        flags["diverse_beam_groups"] <= 0
        and flags["diverse_beam_strength"] != defaults["diverse_beam_strength"]
    ):
        raise InputError("--diverse-beam-strength needs --diverse-beam-groups")
    if flags["print_alignment"] == "soft":
        raise InputError(
            "--print-alignment soft does not work with --task lasyn, which prints tags"
        )
    if flags["temperature"] <= 0:
        raise InputError("--temperature must be above 0")
    return {name: flags[name] for name in SUPPORTED}
