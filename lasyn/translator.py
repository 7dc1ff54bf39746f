"""The Python API: raw text in, tagged translations out. Needs neither fairseq nor spaCy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import torch

from lasyn.backbones.linear import Precision, checked_device
from lasyn.constraints.language import Language
from lasyn.constraints.named import check_controls
from lasyn.engines.grafted import open_grafted
from lasyn.engines.interface import Engine, Templates
from lasyn.engines.latent import LatentEngine
from lasyn.engines.lines import Line, describe
from lasyn.engines.pipeline import translate_lines
from lasyn.errors import InputError, nearest, over_limit
from lasyn.grafting import folder as grafted
from lasyn.results import Control, Hypothesis, Tag, Translation
from lasyn.search.options import NAMED_CONTROLS, SearchOptions, public_options
from lasyn.storage import model_folder
from lasyn.text.lines import clean

PER_LINE = [each.name for each in public_options() if each.per_line]


def load(
    model: Path | str,
    device: str = "cpu",
    *,
    precision: Precision = "fp32",
    base: Path | str | None = None,
    language_file: Path | str | None = None,
) -> "Translator":
    """Open an exported or grafted model by its folder, or a shipped one by its name.

    `base` is where a grafted model's base now lies. `language_file` defines the named controls.
    """
    if precision not in get_args(Precision):
        raise InputError(f"precision must be one of {', '.join(get_args(Precision))}")
    place, language = checked_device(device), None
    if language_file:
        check_controls(language := Language.read(Path(language_file)))
    folder = model_folder.find_model(model, [grafted.MANIFEST, model_folder.MANIFEST])
    if (folder / grafted.MANIFEST).is_file():
        return Translator(
            open_grafted(folder, place, precision, Path(base) if base else None, language)
        )
    if base or precision != "fp32":
        raise InputError(f"{model}: is not a grafted model, so it takes no --base or --precision")
    return Translator(LatentEngine(model_folder.StoredModel.open(folder), place, language))


class Translator:
    """A loaded model. Made by `load`, and for one thread at a time."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self.tagset = engine, engine.editor.model.tagset
        self.source_lang, self.target_lang = engine.editor.languages

    @property
    def _network(self) -> Any:
        return vars(self._engine)["network"]

    @torch.inference_mode()
    def translate(
        self,
        sentences: str | Sequence[str],
        *,
        tag_templates: Sequence[Templates] | None = None,
        requests: Sequence[Mapping[str, Any]] | None = None,
        posteriors: bool = False,
        **options: Any,
    ) -> list[Translation]:
        """One result for each line, in order. A string is one line.

        `options` are the search flags of `lasyn translate`. `requests` has a mapping for each line,
        with that line's own controls; a bad one gives only its line an error.
        """
        texts = [clean(text) for text in ([sentences] if isinstance(sentences, str) else sentences)]
        templated, shared = (
            tag_templates is not None,
            self._options(options, tag_templates is not None),
        )
        templates = _one_each("templates", tag_templates, str, len(texts))
        self._engine.check(shared, templates if templated else ())
        lines = [Line(text, shared, each) for text, each in zip(texts, templates, strict=True)]
        for line, request in zip(
            lines, _one_each("requests", requests, Mapping, len(texts)), strict=True
        ):
            try:
                if request:
                    line.options = self._options(options | _per_line(request), templated)
                line.encode(self._engine)
            except InputError as error:
                line.error = str(error)
            if line.options.careful:
                line.status = "failed" if line.error else "already"
        free = self._options({k: v for k, v in options.items() if k not in (*PER_LINE, "glossary")})
        translate_lines(self._engine, lines, free)
        return [line.result(self._engine, posteriors) for line in lines]

    @torch.inference_mode()
    def score(
        self,
        source: str,
        translation: str,
        *,
        latent_score: str = "marginal",
        lenpen: float | None = None,
    ) -> Hypothesis:
        """A given translation's score, with each word's probability and posterior over tags."""
        model = self._engine.editor.model
        ids = model.vocabulary.encode_source(clean(source))
        target = [*model.vocabulary.encode(clean(translation)), model.specials.eos]
        for side, limit in ((ids, model.backbone.max_source), (target, model.backbone.max_target)):
            if len(side) > limit:
                raise InputError(over_limit(len(side), limit))
        options = self._options({"latent_score": latent_score, "lenpen": lenpen})
        return describe(self._engine, [ids], [self._engine.score(ids, target, options)], True)

    def tags(self, words: int = 8) -> list[Tag]:
        """The tags that patterns and templates may name, commonest first."""
        tags = (replace(tag, words=tag.words[:words]) for tag in self._engine.tags())
        return sorted(tags, key=lambda tag: -tag.share)

    def controls(self) -> list[Control]:
        """The named controls that this model's language and tags allow."""
        own = (each for each in self._engine.editor.controls if each.name in NAMED_CONTROLS)
        return [Control(each.name, each.value, each.definition.meaning) for each in own]

    def _options(self, keywords: Mapping[str, Any], templated: bool = False) -> SearchOptions:
        options = SearchOptions.from_keywords(keywords, self._engine.defaults)
        if templated and (options.patterned or options.variants):
            raise InputError("tag templates exclude a pattern, forbidden tags and variants")
        if templated and options.careful:
            raise InputError("tag templates exclude named controls and terms")
        self._engine.check(options)
        if options.careful:
            self._engine.editor.request(options)
        return options


def _one_each(name: str, given: Any, single: type, count: int) -> list[Any]:
    if given is None:
        return [None] * count
    found = [given] if isinstance(given, single) else list(given)
    if len(found) != count:
        raise InputError(f"{count} sentences but {name} for {len(found)}")
    return found


def _per_line(request: Any) -> dict[str, Any]:
    if not isinstance(request, Mapping):
        raise InputError(f"a request must be a mapping, not {type(request).__name__}")
    for name in request.keys() - set(PER_LINE):
        raise InputError(
            f"a line cannot have its own {name}; the nearest are {nearest(str(name), PER_LINE)}"
        )
    return dict(request)
