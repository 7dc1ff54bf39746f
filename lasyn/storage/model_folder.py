"""The exported model's folder: weights, settings and sentencepiece model."""

from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from lasyn.errors import InputError
from lasyn.files import Manifest, staged
from lasyn.models.latent.config import ModelConfig
from lasyn.schemas import Schema, read_manifest, write_manifest
from lasyn.text.subwords import Subwords, fingerprint

VERSION = 1
MANIFEST = "config.json"
WEIGHTS = "model.safetensors"
SUBWORDS = "sentencepiece.model"
SHIPPED = Path(__file__).parents[1] / "shipped"
FILES = (WEIGHTS, SUBWORDS)
EXPORTED = Manifest(MANIFEST, "lasyn export", ("model", "lowercase", "shared"), lambda _: FILES)


def find_model(name: Path | str, manifests: list[str]) -> Path:
    """A folder that has one of `manifests`, or else the shipped model of that name."""
    shipped = sorted(path.parent.name for each in manifests for path in SHIPPED.glob(f"*/{each}"))
    if any((Path(name) / each).is_file() for each in manifests):
        return Path(name)
    if str(name) not in shipped:
        raise InputError(
            f"{name}: not a model folder from lasyn export or lasyn graft, "
            f"nor one of: {' '.join(shipped)}"
        )
    return SHIPPED / name


class PieceUsage(Schema):
    share: float  # of target positions
    pieces: list[str]  # the commonest


class ExportFields(Schema):
    """config.json"""

    # Release 0.1 did not store the languages.
    source_lang: str | None = None
    target_lang: str | None = None
    model: ModelConfig
    lowercase: bool
    shared: dict[str, str] = {}  # a tied embedding is stored once, under its twin's name
    usage: dict[str, PieceUsage]  # for each tag


@dataclass
class StoredModel:
    """The contents of an exported model's folder."""

    fields: ExportFields
    weights: dict[str, Tensor]
    subwords: Subwords

    def save(self, folder: Path, overwrite: bool = False) -> None:
        unique: dict[str, Tensor] = {}
        shared = {}
        for name, weight in self.weights.items():
            embeddings = (n for n in unique if "embed_tokens" in n and unique[n].equal(weight))
            if twin := next(embeddings, None):
                shared[name] = twin
            else:
                unique[name] = weight.contiguous().clone()
        fields = self.fields.model_copy(update={"shared": shared})
        with staged(folder, EXPORTED, FILES, overwrite) as scratch:
            (scratch / WEIGHTS).write_bytes(save(unique))
            (scratch / SUBWORDS).write_bytes(self.subwords.model)
            write_manifest(scratch / MANIFEST, VERSION, fields)

    @classmethod
    def open(cls, name: Path | str) -> "StoredModel":
        folder = find_model(name, [MANIFEST])
        fields = read_manifest(folder / MANIFEST, VERSION, ExportFields)
        try:
            weights = load_file(folder / WEIGHTS)
            weights |= {alias: weights[twin] for alias, twin in fields.shared.items()}
            model = (folder / SUBWORDS).read_bytes()
            subwords = Subwords(model, fields.lowercase, folder / SUBWORDS)
            marks = weights["decoder.latent.fingerprints"].tolist()
        except (SafetensorError, OSError, KeyError) as error:
            raise InputError(f"{folder}: the model is damaged or incomplete ({error})") from error
        if marks != [fingerprint(subwords.pieces), fingerprint(fields.model.tags)]:
            raise InputError(f"{folder}: its weights belong to another vocabulary or tag set")
        return cls(fields, weights, subwords)
