"""The Python API: raw text in, tagged translations out. Needs neither fairseq nor spaCy."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, get_args
from uuid import uuid4

import torch

from lasyn.controls.named import check_controls
from lasyn.documents.run import OnProgress, Paths, convert_files
from lasyn.errors import InputError, nearest, over_limit
from lasyn.languages.features import check_features
from lasyn.languages.schema import Language
from lasyn.languages.shipped import GENERAL
from lasyn.models.batches import batch_factor
from lasyn.models.interface import Model
from lasyn.models.linear import Precision, checked_device
from lasyn.options import SearchOptions, Templates, public_options
from lasyn.pipeline.join import join
from lasyn.pipeline.outside import Writes, check_options
from lasyn.pipeline.run import Pipeline
from lasyn.pipeline.segment import Segment
from lasyn.pipeline.shares import MAX_WORKERS, SHARE, Run, in_shares
from lasyn.results import Control, DocumentReport, Hypothesis, Tag, Translation
from lasyn.storage.loading import open_model
from lasyn.supervision import check_in
from lasyn.text.lines import clean


def load(
    model: Path | str,
    device: str = "cpu",
    *,
    precision: Precision = "fp32",
    base: Path | str | None = None,
    language_file: Path | str | None = None,
    workers: int = 1,
    draft_model: Path | str | None = None,
) -> "Translator":
    """Open an exported or grafted model by its folder, or a shipped one by its name.

    `base` is where a grafted model's base now lies. `language_file` defines the named controls.
    `workers` processes share the lines of a long call. `draft_model` is a Hugging Face translation
    or chat model that writes the drafts.
    """
    arguments = {name: _absolute(name, value) for name, value in locals().items()}
    if not isinstance(workers, int) or not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"--workers must be a whole number between 1 and {MAX_WORKERS}")
    if workers > 1 and device != "cpu":
        raise InputError("--workers is for a CPU's cores, so it excludes --device")
    if precision not in get_args(Precision):
        raise InputError(f"precision must be one of {', '.join(get_args(Precision))}")
    place, language = checked_device(device), None
    if language_file:
        check_controls(language := Language.read(Path(language_file)))
    opened = open_model(model, place, precision, Path(base) if base else None, language)
    if language:
        check_features(language, opened.tagset.names)
    translator = Translator(opened, _writer(str(draft_model), opened) if draft_model else None)
    translator.workers, translator._origin = workers, (uuid4().hex, tuple(arguments.items()))
    return translator


def _writer(name: str, model: Model) -> Writes:
    from lasyn.models.bases.writer import Writer

    if not (model.source_lang and model.target_lang):
        raise InputError("--draft-model needs a model that knows its languages; export it again")
    return Writer(name, model.source_lang, model.target_lang, model.device)


def _absolute(name: str, value: Any) -> Any:
    """An argument of `load` that means the same in a process with another working folder."""
    is_path = name not in ("device", "precision") and isinstance(value, Path | str)
    return Path(value).resolve() if is_path and value and Path(value).exists() else value


@lru_cache(4)
def _unpickled(token: str, arguments: tuple[tuple[str, Any], ...]) -> "Translator":
    """A process loads each pickled translator once, however many tasks bring it along."""
    translator = load(**{name: value for name, value in arguments if name != "workers"})
    translator._origin = token, arguments
    return translator


class Translator:
    """A loaded model. Made by `load`, and for one thread at a time."""

    workers = 1
    _origin: tuple[str, tuple[tuple[str, Any], ...]]  # a token for this load, and its arguments

    def __init__(self, model: Model, writer: Writes | None = None) -> None:
        self._model, self._pipeline, self.tagset = model, Pipeline(model, writer), model.tagset
        self.source_lang, self.target_lang = model.source_lang, model.target_lang
        self._names = [name for name in model.language.controls if name not in GENERAL]
        self._per_line = [*self._names, *(each.name for each in public_options() if each.per_line)]

    def __reduce__(self) -> tuple[Any, ...]:
        """It pickles as the arguments of `load`, without its weights."""
        return _unpickled, self._origin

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

        `options` are the search flags of `lasyn translate`, and the model's controls. `requests`
        has a mapping for each line, with its own controls; a bad one gives only its line an error.
        """
        segments = self._segments(_lines(sentences), tag_templates, requests, options)
        if self._pipeline.writer:
            for each in {self._options(options), *(each.options for each in segments)}:
                check_options(each, tag_templates is not None)
        return self._in_shares(partial(self._translated, posteriors), segments)

    def revise(
        self,
        drafts: str | Sequence[str],
        sources: str | Sequence[str] | None = None,
        *,
        requests: Sequence[Mapping[str, Any]] | None = None,
        tags: bool = False,
        posteriors: bool = False,
        **options: Any,
    ) -> list[Translation]:
        """Apply controls to finished translations. Only the words that must change do.

        `options` and `requests` are those of `translate`. The model reads no more than the
        controls need, so a hypothesis has a score, words and tags only with `tags`.
        """
        lines = _lines(drafts)
        texts = [each or "" for each in _one_each("sources", sources, str, len(lines))]
        shared = self._options(options)
        if shared.variants or shared.nbest > 1:
            raise InputError(
                "revising gives one translation, so --variants and --nbest do not apply"
            )
        if shared.glossary and sources is None:
            raise InputError("a glossary needs the sources, in which its terms are looked up")
        segments = self._segments(texts, None, requests, options | {"keep_meaning": True})
        segments = [replace(x, given=y) for x, y in zip(segments, lines, strict=True)]
        return self._in_shares(partial(self._revised, tags, posteriors), segments)

    def translate_document(
        self,
        paths: Paths,
        out: Path | str,
        *,
        overwrite: bool = False,
        progress: OnProgress | None = None,
        **options: Any,
    ) -> list[DocumentReport]:
        """Translate files and folders into `out`, as `lasyn document` does. A report for each file.

        `progress` is called with a file's name, its segments so far, and their number.
        """
        return convert_files(self, paths, out, options, False, overwrite, progress)

    def revise_document(
        self,
        paths: Paths,
        out: Path | str | None = None,
        *,
        overwrite: bool = False,
        progress: OnProgress | None = None,
        **options: Any,
    ) -> list[DocumentReport]:
        """The same for files that are translations. Without `out` it only reports the changes."""
        return convert_files(self, paths, out, options, True, overwrite, progress)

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
        model = self._model
        ids = model.vocabulary.encode_source(clean(source))
        target = [*model.vocabulary.encode(clean(translation)), model.specials.eos]
        for side, limit in ((ids, model.backbone.max_source), (target, model.backbone.max_target)):
            if len(side) > limit:
                raise InputError(over_limit(len(side), limit))
        options = self._options({"latent_score": latent_score, "lenpen": lenpen})
        output = (self._pipeline.write(model.score(ids, target, options)),)
        segment = Segment(source, options, options, sources=(ids,), outputs=(output,))
        return join(segment, model, True).hypotheses[0]

    def tags(self, words: int = 8) -> list[Tag]:
        """The tags that patterns and templates may name, commonest first."""
        tags = (replace(tag, words=tag.words[:words]) for tag in self._model.tags)
        return sorted(tags, key=lambda tag: -tag.share)

    def controls(self) -> list[Control]:
        """The named controls that this model's language and tags allow."""
        own = (each for each in self._pipeline.editor.controls if each.name in self._names)
        return [Control(each.name, each.value, each.definition.meaning) for each in own]

    def _in_shares(self, run: Run, segments: list[Segment]) -> list[Translation]:
        size = SHARE * batch_factor(self._model.device, self._model.width)
        return in_shares(run, segments, size, self.workers)

    @torch.inference_mode()
    def _translated(self, posteriors: bool, segments: list[Segment]) -> list[Translation]:
        return [join(each, self._model, posteriors) for each in self._pipeline.run(segments)]

    @torch.inference_mode()
    def _revised(self, tags: bool, posteriors: bool, segments: list[Segment]) -> list[Translation]:
        found = self._pipeline.run_given(segments, tags or posteriors)
        return [join(each, self._model, posteriors) for each in found]

    @torch.inference_mode()
    def _segments(
        self,
        texts: list[str],
        tag_templates: Sequence[Templates] | None,
        requests: Sequence[Mapping[str, Any]] | None,
        options: Mapping[str, Any],
    ) -> list[Segment]:
        templated = tag_templates is not None
        shared = self._options(options, templated)
        templates = _one_each("templates", tag_templates, str, len(texts))
        self._pipeline.drafter.check(shared, templates if templated else ())
        controls = (*self._per_line, "glossary")
        free = self._options({k: v for k, v in options.items() if k not in controls})
        segments, wishes = [], _one_each("requests", requests, Mapping, len(texts))
        for line, template, request in zip(texts, templates, wishes, strict=True):
            try:
                own = self._options(options, templated, request) if request else shared
                segments.append(Segment(clean(line), own, free, template, line=line))
            except InputError as error:
                segments.append(Segment(clean(line), shared, free, template, error=str(error)))
        return segments

    def _options(
        self, keywords: Mapping[str, Any], templated: bool = False, own: Any = None
    ) -> SearchOptions:
        check_in()
        if own and not isinstance(own, Mapping):
            raise InputError(f"a request must be a mapping, not {type(own).__name__}")
        for name in set(own or ()) - set(self._per_line):
            near = nearest(str(name), self._per_line)
            raise InputError(f"a line cannot have its own {name}; the nearest are {near}")
        options = SearchOptions.from_keywords(keywords, self._model.defaults, self._names, own)
        if templated and (options.patterned or options.variants):
            raise InputError("tag templates exclude a pattern, forbidden tags and variants")
        if templated and options.careful:
            raise InputError("tag templates exclude named controls and terms")
        self._pipeline.drafter.check(options)
        if options.careful:
            self._pipeline.editor.request(options)
        return options


def _lines(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def _one_each(name: str, given: Any, single: type, count: int) -> list[Any]:
    if given is None:
        return [None] * count
    found = [given] if isinstance(given, single) else list(given)
    if len(found) != count:
        raise InputError(f"{count} sentences but {name} for {len(found)}")
    return found
