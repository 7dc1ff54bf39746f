"""Hugging Face encoder-decoders as bases.

transformers reads a model's settings once, when it is grafted. The card keeps the result, so that
translating need not import transformers, which takes longer than a sentence does.
"""

import json
import logging
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from lasyn.errors import InputError
from lasyn.models.bases import hub
from lasyn.models.bases.card import Architecture, BaseCard, Opened, sha256
from lasyn.models.bases.language_tokens import choose_languages
from lasyn.models.bases.layouts import ACTIVATIONS
from lasyn.models.bases.tokenisers import describe_tokeniser, open_tokeniser, transformers_tokeniser
from lasyn.settings import GraftOptions
from lasyn.text.vocabulary import Specials

logger = logging.getLogger("lasyn")
# Generation settings that change a beam search, and that ours lacks; with their neutral values.
UNSUPPORTED = {"repetition_penalty": 1.0, "do_sample": False, "encoder_no_repeat_ngram_size": 0}


def _t5(config: Any) -> Architecture:
    # The length that T5 was trained with; its relative positions set no limit of their own.
    limit = getattr(config, "n_positions", 512)
    return Architecture(
        "t5",
        *(config.num_heads, config.num_heads, config.dense_act_fn, limit, limit),
        scale=getattr(config, "scale_decoder_outputs", config.model_type == "t5"),
        norm_epsilon=config.layer_norm_epsilon,
        max_distance=config.relative_attention_max_distance,
    )


def _like_fairseq(config: Any, positions: str, first: int, pre_norm: bool) -> Architecture:
    heads = config.encoder_attention_heads, config.decoder_attention_heads
    limit = config.max_position_embeddings
    return Architecture(
        "fairseq",
        *(*heads, config.activation_function, limit, limit, pre_norm, pre_norm),
        scale=config.scale_embedding,
        positions=positions,
        first_position=first,
    )


# By `model_type`. NLLB's is m2m_100.
FAMILIES: dict[str, Callable[[Any], Architecture]] = {
    "t5": _t5,
    "mt5": _t5,
    "marian": lambda config: _like_fairseq(config, "marian", 0, False),
    "mbart": lambda config: _like_fairseq(config, "learned", 2, True),
    "m2m_100": lambda config: _like_fairseq(config, "fairseq", config.pad_token_id + 1, True),
    "fsmt": lambda config: _like_fairseq(config, "fairseq", config.pad_token_id + 1, False),
}


def claims(base: str) -> bool:
    return True


def describe(options: GraftOptions) -> BaseCard:
    from transformers import AutoConfig

    name, revision, folder, files = _locate(options.base)
    config: Any = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    architecture = FAMILIES[config.model_type](config)
    if architecture.activation not in ACTIVATIONS:
        raise InputError(f"{name}: the activation {architecture.activation} is not supported")
    tokeniser = transformers_tokeniser(folder)
    settings = _generation_settings(folder, config, options)
    prefix, start = choose_languages(tokeniser, config, settings, options)
    banned = [words[0] for words in settings.get("bad_words_ids", []) if len(words) == 1]
    eos = config.eos_token_id if tokeniser.eos_token_id is None else tokeniser.eos_token_id  # FSMT
    never = tuple(sorted({*banned, *settings.get("suppress_tokens", [])} - {eos}))
    specials = Specials(
        tokeniser.pad_token_id, eos, tokeniser.unk_token_id, start[-1], never, tuple(start[:-1])
    )
    search = {
        "beam": settings.get("num_beams", 1),
        "lenpen": float(settings.get("length_penalty", 1.0)),
        "no_early_stop": settings.get("early_stopping") is not True,
        "min_len": max(0, settings.get("min_length", 0) - len(start)),
        "no_repeat_ngram_size": settings.get("no_repeat_ngram_size", 0),
        "unkpen": 0.0,
    }
    renormalise = bool(settings.get("renormalize_logits"))
    if renormalise and (search["min_len"] or search["no_repeat_ngram_size"]):
        logger.warning("%s: renormalize_logits is applied to its banned pieces only", options.base)
    tied = architecture.layout == "fairseq" and _is_tied(config, folder, files, options.base)
    architecture = replace(architecture, tied=tied, renormalise=renormalise)
    hashes = {file: sha256(folder / file) for file in files}
    text = describe_tokeniser(tokeniser, folder, prefix, specials)
    return BaseCard("transformers", name, revision, hashes, architecture, specials, text, search)


def open_base(card: BaseCard, place: Path | None) -> Opened:
    folder = place or hub.download(card.name, str(card.revision), card.files)
    for name, expected in card.files.items():
        if not (folder / name).is_file():
            raise InputError(f"{folder / name}: no such file; give the base's folder as --base")
        if sha256(folder / name) != expected:
            raise InputError(
                f"{folder / name}: has another SHA-256 than the base that the head was fitted on, "
                f"{card.name}{f' at {card.revision}' * bool(card.revision)}"
            )
    vocabulary = open_tokeniser(folder, card.text, card.specials)
    return Opened(hub.read_weights(folder, card.files), vocabulary)


def _is_tied(config: Any, folder: Path, files: list[str], name: str) -> bool:
    """Some converted OPUS-MT models store an output layer that was never trained."""
    if not getattr(config, "tie_word_embeddings", False):
        return False
    find = hub.read_weights(folder, files)
    own, *tables = (find(f"{x}.weight") for x in ("lm_head", "decoder.embed_tokens", "shared"))
    table = next((each for each in tables if each is not None), None)
    if own is not None and table is not None and not own.equal(table):
        logger.warning("%s: its lm_head differs from its tied embeddings, which are used", name)
    return True


def _locate(base: str) -> tuple[str, str | None, Path, list[str]]:
    """The base's name, revision, folder and files. A wrong family is refused before its weights."""
    if Path(base).is_dir():
        folder = Path(base).resolve()
        files = hub.needed_files(path.name for path in folder.iterdir())
        _check_family(base, folder, files)
        return str(folder), None, folder, files
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", base):
        raise InputError(f"{base}: no such model folder or checkpoint")
    revision, files = hub.latest(base)
    _check_family(base, hub.download(base, revision, ["config.json"]), files)
    return base, revision, hub.download(base, revision, files), files


def _check_family(base: str, folder: Path, files: list[str]) -> None:
    try:
        family = dict(json.loads((folder / "config.json").read_bytes())).get("model_type")
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{base}: has no readable config.json of a Hugging Face model") from error
    if family not in FAMILIES:
        raise InputError(
            f"{base}: the architecture {family} is not supported; "
            "a base is T5, Marian, NLLB, M2M-100, mBART, FSMT or a fairseq Transformer"
        )
    if not any(name.endswith((".safetensors", ".bin")) for name in files):
        raise InputError(f"{base}: has no model.safetensors or pytorch_model.bin")


def _generation_settings(folder: Path, config: Any, options: GraftOptions) -> dict[str, Any]:
    """What `generate` would use, with the model's settings for this language pair on top."""
    # Older models keep their generation settings in config.json.
    settings = json.loads((folder / "config.json").read_bytes())
    if (folder / "generation_config.json").is_file():
        settings = json.loads((folder / "generation_config.json").read_bytes())
    tasks = getattr(config, "task_specific_params", None) or {}
    settings |= tasks.get(f"translation_{options.source_lang}_to_{options.target_lang}", {})
    settings = {name: value for name, value in settings.items() if value is not None}
    for name, neutral in UNSUPPORTED.items():
        if settings.get(name, neutral) != neutral:
            logger.warning("%s: its generation setting %s is not applied", options.base, name)
    return settings
