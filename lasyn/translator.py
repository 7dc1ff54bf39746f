"""The Python API: raw text in, tagged translations out. Needs neither fairseq nor spaCy."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lasyn.backbones.transformer import lasyn_network
from lasyn.constraints.templates import parse_templates
from lasyn.errors import InputError, over_limit
from lasyn.results import Hypothesis, Tag, Translation
from lasyn.search.options import Finished, SearchOptions
from lasyn.search.rescoring import rescore
from lasyn.search.steering import Steering
from lasyn.search.words import word_spans
from lasyn.storage.model_folder import StoredModel
from lasyn.text.lines import clean
from lasyn.text.subwords import EOS, PAD, SPACE

BATCH_PIECES = 3000


def load(model: Path | str, device: str = "cpu") -> "Translator":
    """Open an exported model by its folder, or a shipped one by its name."""
    try:
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {device} is not available") from error
    return Translator(StoredModel.open(model), device)


class Translator:
    """Made by `load`."""

    def __init__(self, stored: StoredModel, device: str) -> None:
        weights = {
            name: weight.to(device, torch.float32 if weight.is_floating_point() else None)
            for name, weight in stored.weights.items()
        }
        self._network = lasyn_network(weights, stored.config)
        self._config = stored.config
        self._subwords, self._usage = stored.subwords, stored.usage
        self.tagset = self._network.tagset

    @torch.inference_mode()
    def translate(
        self,
        sentences: str | Sequence[str],
        *,
        tag_templates: Sequence[str | Sequence[str]] | None = None,
        posteriors: bool = False,
        **options: Any,
    ) -> list[Translation]:
        """One result for each sentence, in order. A string is one sentence.

        `options` are the search flags of `lasyn translate`.
        """
        lines = [clean(line) for line in ([sentences] if isinstance(sentences, str) else sentences)]
        search = SearchOptions.from_keywords(options)
        steering = Steering([self._network], search)
        templates = None
        if tag_templates is not None:
            if search.patterned or search.variants:
                raise InputError("tag templates exclude a pattern, forbidden tags and variants")
            given = [tag_templates] if isinstance(tag_templates, str) else tag_templates
            if len(given) != len(lines):
                raise InputError(f"{len(lines)} sentences but templates for {len(given)}")
            templates = [parse_templates(each, self.tagset) for each in given]

        sources = [[*self._subwords.encode(line), EOS] for line in lines]
        limit = self._config.max_source_positions
        results = [
            Translation(line, [], _too_long(ids, limit))
            for line, ids in zip(lines, sources, strict=True)
        ]
        wanted = [n for n, result in enumerate(results) if len(sources[n]) > 1 and not result.error]
        for rows in _batches(wanted, sources):
            source = self._pad([sources[row] for row in rows])
            if templates is None:
                lists = steering.search(source)
            else:
                lists = steering.follow(source, [templates[row] for row in rows])
            for row, found in zip(rows, lists, strict=True):
                hypotheses = self._describe(sources[row], found, posteriors)
                error = None if found else "nothing fits the control within the length limit"
                results[row] = Translation(lines[row], hypotheses, error)
        return results

    @torch.inference_mode()
    def score(
        self, source: str, translation: str, *, latent_score: str = "marginal", lenpen: float = 1.0
    ) -> Hypothesis:
        """A given translation's score, with each word's probability and posterior over tags."""
        config = self._config
        ids = [[*self._subwords.encode(clean(text)), EOS] for text in (source, translation)]
        limits = config.max_source_positions, config.max_target_positions
        for error in filter(None, map(_too_long, ids, limits)):
            raise InputError(error)
        options = SearchOptions.from_keywords({"latent_score": latent_score, "lenpen": lenpen})
        found, _ = rescore([self._network], self._pad(ids[:1]), self._pad(ids[1:]), options)
        return self._describe(ids[0], found, posteriors=True)[0]

    def tags(self, words: int = 8) -> list[Tag]:
        """The tags that controls may name, commonest first."""
        tags = []
        for name in self.tagset.word_tags:
            usage = self._usage.get(name, {"share": 0.0, "pieces": []})
            common = dict.fromkeys(filter(None, (piece.strip(SPACE) for piece in usage["pieces"])))
            meaning = self._config.meanings.get(name, "")
            tags.append(Tag(name, meaning, usage["share"], list(common)[:words]))
        return sorted(tags, key=lambda tag: -tag.share)

    def _pad(self, rows: list[list[int]]) -> Tensor:
        return pad_sequence([torch.tensor(row) for row in rows], True, PAD).to(self._network.device)

    def _describe(
        self, source: list[int], found: list[Finished], posteriors: bool
    ) -> list[Hypothesis]:
        decode, names = self._subwords.decode, self.tagset.names
        if posteriors and found:
            pairs = self._pad([source] * len(found)), self._pad([each.pieces for each in found])
            marginals, shares = rescore([self._network], *pairs, SearchOptions())
        hypotheses = []
        for index, each in enumerate(found):
            spans = word_spans(self._network, each.pieces, each.tags)
            words = [decode(each.pieces[span]) for span in spans]
            tags = [names[each.tags[span.start]] for span in spans]
            hypothesis = Hypothesis(decode(each.pieces), each.score, words, tags)
            for span in spans if posteriors else []:
                hypothesis.probabilities.append(math.exp(sum(marginals[index].step_scores[span])))
                row = shares[index, span.start].tolist()
                hypothesis.posteriors.append(dict(zip(names, row, strict=True)))
            hypotheses.append(hypothesis)
        return hypotheses


def _too_long(ids: list[int], limit: int) -> str | None:
    return over_limit(len(ids), limit) if len(ids) > limit else None


def _batches(rows: list[int], sources: list[list[int]]) -> Iterator[list[int]]:
    """Rows of like length, so that little is padding and a batch ends together."""
    rows = sorted(rows, key=lambda row: -len(sources[row]))
    while rows:
        size = max(1, BATCH_PIECES // len(sources[rows[0]]))
        yield rows[:size]
        rows = rows[size:]
