"""How each Hugging Face family is told which language to read and which to write."""

import logging
import re
from typing import Any

from lasyn.errors import InputError, nearest
from lasyn.settings import GraftOptions

logger = logging.getLogger("lasyn")
# A family's pieces that name a language. NLLB's type is m2m_100, and MADLAD's is t5.
LANGUAGE_TOKENS = {
    "marian": r">>\w+<<",
    "m2m_100": r"[a-z]{3}_[A-Z][a-z]{3}|__[a-z]{2,3}__",
    "mbart": r"[a-z]{2}_[A-Z]{2}",
    "t5": r"<2[a-z]{2,3}([_-]\w+)*>",
}


def choose_languages(
    tokeniser: Any, config: Any, settings: dict[str, Any], options: GraftOptions
) -> tuple[str, list[int]]:
    """Set the tokeniser's source language. Give the source's prefix and the decoder's first ids."""
    _check_pair(tokeniser, config, options)
    prefix = settings.get("prefix", "") if options.task_prefix is None else options.task_prefix
    first = settings.get("decoder_start_token_id", getattr(config, "decoder_start_token_id", None))
    tokens = tokeniser.get_vocab() | getattr(tokeniser, "lang_token_to_id", {})  # M2M-100's
    family = config.model_type.replace("mt5", "t5")
    codes = list(filter(re.compile(LANGUAGE_TOKENS.get(family, "(?!)")).fullmatch, tokens))
    if config.model_type in ("m2m_100", "mbart"):
        source = _code(options.source_code or options.source_lang, codes, "source", options)
        target = _code(options.target_code or options.target_lang, codes, "target", options)
        tokeniser.src_lang = source.strip("_")
        language = tokeniser.convert_tokens_to_ids(target)
        # The first mBART puts the language last in the source, and starts its output with it.
        if tokeniser("")["input_ids"][-1] != tokeniser.eos_token_id:
            return prefix, [language]
        return prefix, [tokeniser.eos_token_id if first is None else first, language]
    if not prefix and options.task_prefix is None:
        if codes:
            prefix = _code(options.target_code or options.target_lang, codes, "target", options)
            prefix += " "
        elif family == "t5":
            logger.warning(
                "%s: names no prefix for this pair, so it may not translate; most T5 models need "
                "a --task-prefix such as 'translate English to German: ', and '' says it has none",
                options.base,
            )
    start = [tokeniser.pad_token_id if first is None else first]
    forced = settings.get("forced_bos_token_id")
    return prefix, start if forced is None else [*start, forced]


def _check_pair(tokeniser: Any, config: Any, options: GraftOptions) -> None:
    """Refuse a pair that the model says it does not translate."""
    tasks = getattr(config, "task_specific_params", None) or {}
    pairs = [name.split("_")[1::2] for name in tasks if name.startswith("translation_")]
    if config.model_type == "fsmt":
        pairs = [list(config.langs)]
    sides = [getattr(tokeniser, f"{side}_lang", None) or "" for side in ("source", "target")]
    if config.model_type == "marian" and all(len(side) == 2 for side in sides):
        pairs = [sides]
    wanted = [options.source_lang, options.target_lang]
    if pairs and wanted not in pairs and options.task_prefix is None:
        known = ", ".join(" to ".join(pair) for pair in pairs)
        raise InputError(
            f"{options.base}: translates {known}, not {' to '.join(wanted)}; "
            "if it knows that pair too, give its --task-prefix"
        )


def _code(language: str, codes: list[str], side: str, options: GraftOptions) -> str:
    """The model's own code, such as >>ara<< or arb_Arab for ar."""
    from babel.core import get_global

    def name(code: str) -> str:
        return code.strip("_<>2")

    def usual(code: str) -> str:
        return get_global("language_aliases").get(code, code)

    found = [code for code in codes if language in (code, name(code))]
    if not found:
        found = [code for code in codes if usual(name(code).split("_")[0]) == usual(language)]
        # Beside a language's code, Marian may list the same with a script, or its standard form.
        plain = sorted(code for code in found if "_" not in name(code))
        found = plain[:1] or found
    if len(found) != 1:
        hint = " ".join(map(name, found)) or nearest(language, map(name, codes))
        raise InputError(
            f"{options.base}: has no single language {language}; give --{side}-code, such as {hint}"
        )
    return found[0]
