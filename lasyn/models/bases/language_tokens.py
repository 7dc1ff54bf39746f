"""How each Hugging Face family is told which language to read and which to write."""

import re
from typing import Any

from lasyn.errors import InputError, nearest
from lasyn.settings import GraftOptions

# NLLB and multilingual Marian models name languages by ISO 639-3. Any other language can be given
# by the model's own code, as --source-code or --target-code.
THREE_LETTERS = dict(
    pair.split(":")
    for pair in """
    af:afr ar:arb bg:bul bn:ben ca:cat cs:ces cy:cym da:dan de:deu el:ell en:eng es:spa et:est
    eu:eus fa:pes fi:fin fr:fra ga:gle gl:glg he:heb hi:hin hr:hrv hu:hun id:ind is:isl it:ita
    ja:jpn ko:kor lt:lit lv:lvs mk:mkd nb:nob nl:nld pl:pol pt:por ro:ron ru:rus sk:slk sl:slv
    sr:srp sv:swe th:tha tr:tur uk:ukr vi:vie zh:zho
    """.split()  # noqa: SIM905
)
LANGUAGE_TOKEN = re.compile(r"[a-z]{3}_[A-Z][a-z]{3}|[a-z]{2}_[A-Z]{2}|__\w+__|>>\w+<<")


def choose_languages(
    tokeniser: Any, config: Any, settings: dict[str, Any], options: GraftOptions
) -> tuple[str, list[int]]:
    """Set the tokeniser's source language. Give the source's prefix and the decoder's first ids."""
    _check_pair(tokeniser, config, options)
    prefix = settings.get("prefix", "") if options.task_prefix is None else options.task_prefix
    first = settings.get("decoder_start_token_id", getattr(config, "decoder_start_token_id", None))
    tokens = tokeniser.get_vocab() | getattr(tokeniser, "lang_token_to_id", {})  # M2M-100's
    codes = list(filter(LANGUAGE_TOKEN.fullmatch, tokens))
    if config.model_type in ("m2m_100", "mbart"):
        source = _code(options.source_code or options.source_lang, codes, "source", options)
        target = _code(options.target_code or options.target_lang, codes, "target", options)
        tokeniser.src_lang = source.strip("_")
        language = tokeniser.convert_tokens_to_ids(target)
        # The first mBART puts the language last in the source, and starts its output with it.
        if tokeniser("")["input_ids"][-1] != tokeniser.eos_token_id:
            return prefix, [language]
        return prefix, [tokeniser.eos_token_id if first is None else first, language]
    if config.model_type == "marian" and codes and options.task_prefix is None:
        prefix = _code(options.target_code or options.target_lang, codes, "target", options) + " "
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
    def name(code: str) -> str:
        return code.strip("_<>")

    spellings = {language, THREE_LETTERS.get(language)}
    found = [code for code in codes if language in (code, name(code))]
    found = found or [code for code in codes if name(code).split("_")[0] in spellings]
    if len(found) != 1:
        hint = " ".join(map(name, found)) or nearest(language, map(name, codes))
        raise InputError(
            f"{options.base}: has no single language {language}; give --{side}-code, such as {hint}"
        )
    return found[0]
