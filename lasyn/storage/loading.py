"""From a model's folder to a `Model`, of either kind."""

from pathlib import Path

import torch

from lasyn.errors import InputError
from lasyn.languages.schema import Language
from lasyn.models.bases.registry import load_base
from lasyn.models.grafted.model import GraftedModel
from lasyn.models.grafted.output import Shortlist
from lasyn.models.interface import Model, Profile
from lasyn.models.latent.model import LatentModel
from lasyn.models.latent.transformer import lasyn_network
from lasyn.models.linear import Precision
from lasyn.results import Tag
from lasyn.storage import graft_folder, model_folder
from lasyn.storage.shortlist_file import read_shortlist
from lasyn.text.subwords import SPACE
from lasyn.text.tagset import TagSet


def open_model(
    name: Path | str,
    device: torch.device,
    precision: Precision,
    place: Path | None,  # where a grafted model's base now lies, if the user says so
    language: Language | None,  # replaces the model's own definitions
) -> Model:
    folder = model_folder.find_model(name, [graft_folder.MANIFEST, model_folder.MANIFEST])
    if not (folder / graft_folder.MANIFEST).is_file():
        if place or precision != "fp32":
            raise InputError(
                f"{name}: is not a grafted model, so it takes no --base or --precision"
            )
        return _latent(model_folder.StoredModel.open(folder), device, language)
    stored = graft_folder.StoredGraft.open(folder)
    fields = stored.fields
    if place is None and fields.base.revision is None:
        place = folder / fields.base.name
    base = load_base(fields.base, place, precision, device)
    if not language and fields.own_language:
        language = Language.read(folder / graft_folder.LANGUAGE, stored=True)
    tags = [Tag(tag, x.meaning, x.share, x.words.split()) for tag, x in fields.tags.items()]
    profile = Profile(fields.source_lang, fields.target_lang, language, tags, fields.base.search)
    tagging = stored.head, TagSet(tuple(fields.tags)), fields.joiners, stored.lexicon
    model = GraftedModel(base.model, base.vocabulary, *tagging, profile, stored.parser)
    model.improvises = fields.base.architecture.layout == "t5"
    if pieces := read_shortlist(folder, len(base.model.embeddings)):
        model.shortlist = Shortlist(pieces, base.model.logits, base.vocabulary)
    return model


def _latent(
    stored: model_folder.StoredModel, device: torch.device, language: Language | None
) -> LatentModel:
    weights = {
        name: weight.to(device, torch.float32 if weight.is_floating_point() else None)
        for name, weight in stored.weights.items()
    }
    fields, tags = stored.fields, []
    for name in fields.model.tagset.word_tags:
        usage = fields.usage.get(name, model_folder.PieceUsage(share=0, pieces=[]))
        common = dict.fromkeys(filter(None, (piece.strip(SPACE) for piece in usage.pieces)))
        tags.append(Tag(name, fields.model.meanings.get(name, ""), usage.share, list(common)))
    profile = Profile(fields.source_lang, fields.target_lang, language, tags)
    return LatentModel(lasyn_network(weights, fields.model), stored.subwords, profile)
