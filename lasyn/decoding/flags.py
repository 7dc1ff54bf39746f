"""fairseq's generation flags: each is honoured or refused by name, never ignored."""

from dataclasses import asdict
from typing import Any

from fairseq.dataclass.configs import GenerationConfig

from lasyn.errors import InputError

SAMPLING_FLAGS = ("temperature", "sampling_topk", "sampling_topp")
# fairseq's generation settings that our search honours. Any other must be at its default.
SUPPORTED = {
    "beam",
    "nbest",
    "lenpen",
    "unnormalized",
    "unkpen",
    "min_len",
    "max_len_a",
    "max_len_b",
    "match_source_len",
    "no_repeat_ngram_size",
    "prefix_size",
    "sampling",
    "sampling_topk",
    "sampling_topp",
    "temperature",
    "score_reference",
    "print_alignment",
}


def checked_flags(args: Any) -> dict[str, Any]:
    """The supported settings in `args`, which --eval-bleu-args fills only in part."""
    defaults = asdict(GenerationConfig())
    defaults.pop("_name")
    flags = {name: getattr(args, name, default) for name, default in defaults.items()}
    for name, value in flags.items():
        flag = "--" + name.replace("_", "-")
        if value == defaults[name] or not (value or defaults[name]):
            continue
        if name not in SUPPORTED:
            hint = "--scoring sacrebleu" if name == "sacrebleu" else "--task translation"
            raise InputError(f"{flag} does not work with --task lasyn; try {hint}")
        if name in SAMPLING_FLAGS and not flags["sampling"]:
            raise InputError(f"{flag} needs --sampling")
    if flags["print_alignment"] == "soft":
        raise InputError(
            "--print-alignment soft does not work with --task lasyn, which prints tags"
        )
    if flags["temperature"] <= 0:
        raise InputError("--temperature must be above 0")
    return {name: flags[name] for name in SUPPORTED}
