"""Stock fairseq Transformer checkpoints as bases. They are read without fairseq."""

import os
import re
import zipfile
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lasyn.errors import InputError, flag_name
from lasyn.models.bases.card import Architecture, BaseCard, Opened, sha256
from lasyn.models.bases.stock_text import describe_text, open_text, read_dictionary
from lasyn.models.checkpoints import allow_fairseq_types, reading
from lasyn.models.latent.body import sinusoids
from lasyn.settings import GraftOptions
from lasyn.text.subwords import BOS, FAIRSEQ_SPECIALS, PAD

# fairseq-generate's defaults. Its limit of 200 pieces is left out, as it cuts long outputs short.
SEARCH = {"beam": 5, "lenpen": 1.0, "no_early_stop": False, "min_len": 1, "unkpen": 0.0}
ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "gelu_fast": "gelu_new", "gelu_accurate": "gelu_new"}
# Options that change the network without adding a weight.
UNSUPPORTED = ("cross_self_attention", "no_cross_attention", "no_token_positional_embeddings")
KNOWN_WEIGHT = re.compile(
    r"(en|de)coder\.(embed_tokens|embed_positions|layernorm_embedding|layer_norm|output_projection"
    r"|layers\.\d+\.(fc[12]|\w+_layer_norm|(self|encoder)_attn\.(q|k|v|out)_proj))\.(weight|bias)"
)
# Classes that older checkpoints hold besides their tensors: meters, and options as OmegaConf trees.
OLD_CLASSES = {
    "fairseq.meters": "AverageMeter StopwatchMeter TimeMeter",
    "fairseq.logging.meters": "AverageMeter StopwatchMeter TimeMeter",
    "omegaconf.base": "ContainerMetadata Metadata",
    "omegaconf.dictconfig": "DictConfig",
    "omegaconf.listconfig": "ListConfig",
    "omegaconf.nodes": "AnyNode BooleanNode FloatNode IntegerNode StringNode",
    "builtins": "dict int list",
    "collections": "defaultdict",
    "typing": "Any",
}


class Record:
    """Stands in for one of `OLD_CLASSES`: it keeps the stored attributes, and runs no code."""

    def __init__(self, *_: object) -> None:
        pass


def claims(base: str) -> bool:
    return Path(base).is_file() or base.endswith(".pt")


def describe(options: GraftOptions) -> BaseCard:
    path = Path(options.base).absolute()
    weights, settings = _read_checkpoint(path)
    _check_network(path, weights, settings)
    folder = (options.data_bin or path.parent).absolute()
    languages = _stored_languages(path, settings, options)
    dictionaries = [folder / f"dict.{language}.txt" for language in languages]
    pieces = [read_dictionary(each) for each in dictionaries]
    for side, file, found in zip(("encoder", "decoder"), dictionaries, pieces, strict=True):
        if len(found) != (rows := len(weights[f"{side}.embed_tokens.weight"])):
            raise InputError(
                f"{file}: has {len(found)} pieces with the markers, but the checkpoint was "
                f"trained with {rows}"
            )
    sides = describe_text(options, dictionaries, pieces, [folder, path.parent])
    files = [str(path), *(side[key] for side in sides for key in ("dictionary", "subwords"))]
    padding = [i for i, piece in enumerate(pieces[1]) if re.fullmatch(r"madeupword\d+", piece)]
    return BaseCard(
        "fairseq",
        *(str(path), None, {file: sha256(Path(file)) for file in dict.fromkeys(files)}),
        _architecture(weights, settings),
        FAIRSEQ_SPECIALS._replace(never=(BOS, PAD, *padding)),
        {"sides": sides},
        dict(SEARCH),
    )


def open_base(card: BaseCard, place: Path | None) -> Opened:
    """`place` is the checkpoint, or the folder that holds it."""
    place = place or Path(card.name)
    checkpoint = place / Path(card.name).name if place.is_dir() else place
    found = {name: _find(card, name, checkpoint) for name in card.files}
    weights, _ = _read_checkpoint(checkpoint)
    architecture = card.architecture
    if architecture.positions == "learned":  # perhaps on one side only
        length = max(architecture.max_source, architecture.max_target)
        for side in ("encoder", "decoder"):
            dim = weights[f"{side}.embed_tokens.weight"].size(1)
            table = sinusoids(length, dim, torch.device("cpu"))
            weights.setdefault(f"{side}.embed_positions.weight", table)
    return Opened(weights.get, open_text(card.text["sides"], found, card.specials))


def _find(card: BaseCard, name: str, checkpoint: Path) -> Path:
    """One of the card's files: moved with the checkpoint, put beside it, or where it first was."""
    moved = checkpoint.parent / os.path.relpath(name, Path(card.name).parent)
    places = [checkpoint.parent / Path(name).name, moved, Path(name)]
    places = [checkpoint] if name == card.name else places
    present = [place for place in places if place.is_file()]
    for place in present:
        if sha256(place) == card.files[name]:
            return place
    if present:
        raise InputError(
            f"{present[0]}: has another SHA-256 than the file that the head was fitted with, {name}"
        )
    raise InputError(
        f"{places[0]}: no such file; give the checkpoint as --base, with its dictionaries and "
        "subword model beside it"
    )


def _read_checkpoint(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The weights under today's names, and the options of the task and the model by flag."""
    allow_fairseq_types()
    stand_ins: list[Any] = [
        (Record, f"{module}.{name}")
        for module, names in OLD_CLASSES.items()
        for name in names.split()
    ]
    with reading(path), torch.serialization.safe_globals(stand_ins):
        # Mapped, the optimiser's state is never read. Files from before torch 1.6 cannot be.
        state = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
        cfg = _plain(state.get("cfg") if isinstance(state, dict) else None)
        if cfg:
            task, model = cfg["task"], cfg["model"]
            nested = {
                f"{side}_{name}": value
                for side in ("encoder", "decoder")
                for name, value in (model.get(side) or {}).items()
            }
            languages = {name: task.get(name) for name in ("source_lang", "target_lang")}
            named = {"arch": model.get("arch", model.get("_name")), "task": task.get("_name")}
            settings = {**task, **model, **nested, **languages, **named}
        else:
            settings = dict(_plain(state["args"]))
        return _renamed(state["model"]), settings


def _plain(value: Any) -> Any:
    """Stored options as dictionaries."""
    if isinstance(value, Record):
        return _plain(vars(value).get("_content", vars(value).get("_val")))
    if isinstance(value, Namespace):
        return vars(value)
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return value


def _renamed(stored: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Weights under the names of today's fairseq."""
    norms = {"encoder": ("self_attn", "final"), "decoder": ("self_attn", "encoder_attn", "final")}
    weights = {}
    for name, weight in stored.items():
        if old := re.fullmatch(r"((encoder|decoder)\..*)layer_norms\.(\d)(.*)", name):
            weights[f"{old[1]}{norms[old[2]][int(old[3])]}_layer_norm{old[4]}"] = weight
        elif old := re.fullmatch(r"(.*)in_proj_(weight|bias)", name):
            for part, chunk in zip("qkv", weight.chunk(3), strict=True):
                weights[f"{old[1]}{part}_proj.{old[2]}"] = chunk
        elif name == "decoder.embed_out":
            weights["decoder.output_projection.weight"] = weight
        elif not name.endswith((".version", "._float_tensor", ".embed_positions.weights")):
            weights[name] = weight
    return weights


def _check_network(path: Path, weights: Mapping[str, Tensor], settings: Mapping[str, Any]) -> None:
    if any(name.startswith("decoder.latent.") for name in weights):
        raise InputError(f"{path}: is a LaSyn checkpoint, which has tags already; use lasyn export")
    if not all(f"{side}.layers.0.fc1.weight" in weights for side in ("encoder", "decoder")):
        raise InputError(
            f"{path}: the architecture {settings.get('arch')} is not supported; "
            "a fairseq base is an encoder-decoder Transformer"
        )
    for name in ("adaptive_softmax_cutoff", "adaptive_input", *UNSUPPORTED):
        if settings.get(name):
            raise InputError(f"{path}: a Transformer with {flag_name(name)} is not supported")
    for name in weights:
        if not KNOWN_WEIGHT.fullmatch(name):
            raise InputError(f"{path}: a Transformer with the weight {name} is not supported")
    if (activation := settings.get("activation_fn") or "relu") not in ACTIVATIONS:
        raise InputError(f"{path}: the activation {activation} is not supported")
    if (task := settings.get("task") or "translation") not in ("translation", "lasyn"):
        raise InputError(f"{path}: was trained with --task {task}; a base needs --task translation")


def _stored_languages(path: Path, settings: Mapping[str, Any], options: GraftOptions) -> list[str]:
    """The names of the checkpoint's two sides, which may also be such as `src` and `tgt`."""
    given = [options.source_lang, options.target_lang]
    stored = [settings.get("source_lang") or given[0], settings.get("target_lang") or given[1]]
    if stored != given and all(len(name) == 2 for name in stored):
        raise InputError(f"{path}: translates {' to '.join(stored)}, not {' to '.join(given)}")
    return stored


def _architecture(weights: Mapping[str, Tensor], settings: Mapping[str, Any]) -> Architecture:
    def limit(side: str, name: str) -> int:
        table = weights.get(f"{side}.embed_positions.weight")
        return (settings.get(name) or 1024) if table is None else len(table) - PAD - 1

    learned = any(".embed_positions." in name for name in weights)
    return Architecture(
        layout="fairseq",
        encoder_heads=settings.get("encoder_attention_heads", 8),
        decoder_heads=settings.get("decoder_attention_heads", 8),
        activation=ACTIVATIONS[settings.get("activation_fn") or "relu"],
        max_source=limit("encoder", "max_source_positions"),
        max_target=limit("decoder", "max_target_positions"),
        encoder_pre_norm=bool(settings.get("encoder_normalize_before")),
        decoder_pre_norm=bool(settings.get("decoder_normalize_before")),
        scale=not settings.get("no_scale_embedding"),
        positions="learned" if learned else "fairseq",
        first_position=PAD + 1,
    )
