"""Running the base and the tagger over the training text, once."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import torch
from torch import Tensor

from lasyn.errors import over_limit
from lasyn.grafting.examples import Examples
from lasyn.grafting.labels import Label, Labeller
from lasyn.grafting.shortlist import PieceCounts
from lasyn.memory import release_memory
from lasyn.models.bases.registry import Base
from lasyn.models.batches import by_length, padded
from lasyn.models.grafted.tag_head import HeadSizes, spelling_features
from lasyn.models.latent.network import teacher_forced
from lasyn.options import SearchOptions
from lasyn.search.pieces.beam import run_beam
from lasyn.search.pieces.softmax import SoftmaxProposer
from lasyn.text.words import Boundaries

logger = logging.getLogger("lasyn")
CHUNK = 1000  # sentences that are sorted by length together
HELD_OUT_EVERY, MOST_HELD_OUT = 10, 2000
MOST_WORDS = 100_000  # whose commonest tag the baseline knows
Sentence = list[tuple[str, Label | None]]


class CorpusReader:
    """Fills the training and held-out examples, and counts what it sees."""

    def __init__(
        self, base: Base, labeller: Labeller, boundaries: Boundaries, sets: Iterable[Examples]
    ) -> None:
        self.base, self.labeller, self.boundaries = base, labeller, boundaries
        self.train, self.held_out = sets
        self.held_out_words: list[Sentence] = []
        self.tag_ids: dict[str, int] = {}
        self.word_tags: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.tag_counts: Counter[str] = Counter()
        self.piece_counts: Counter[int] = Counter()
        self.written = PieceCounts(base.vocabulary, len(base.model.embeddings))
        self.standard: tuple[Tensor, Tensor] | None = None  # the states' mean and spread

    @torch.no_grad()
    def read(self, rows: Iterable[tuple[str, ...]], total: int, name: object) -> Iterator[int]:
        """Yields how many more rows are done. A row is a source, with or without its target."""
        numbered = enumerate(rows, 1)
        every = max(HELD_OUT_EVERY, total // MOST_HELD_OUT)
        while chunk := list(islice(numbered, CHUNK)):
            usable = [each for n, row in chunk if (each := self._encode(row, n, name))]
            yield len(chunk) - len(usable)
            lengths = {at: len(each[2]) + len(each[3]) for at, each in enumerate(usable)}
            for batch in by_length(lengths, 2000):
                numbers, texts, sources, targets = zip(*(usable[at] for at in batch), strict=True)
                source = padded(sources, self.base.model)
                targets = targets if targets[0] else self._translate(source)
                self.written.add(zip(sources, targets, strict=True))
                self._add([n % every == 0 for n in numbers], texts, source, targets)
                release_memory()
                yield len(batch)

    def _encode(
        self, row: tuple[str, ...], number: int, name: object
    ) -> tuple[int, str, list[int], list[int]] | None:
        if not all(row):
            return None
        model, vocabulary = self.base.model, self.base.vocabulary
        source = vocabulary.encode_source(row[0])
        target = [*vocabulary.encode(row[1]), model.specials.eos] if row[1:] else []
        for ids, limit in ((source, model.max_source), (target, model.max_target)):
            if len(ids) > limit:
                logger.warning("%s:%d: left out: %s", name, number, over_limit(len(ids), limit))
                return None
        return number, row[0], source, target

    def _translate(self, source: Tensor) -> tuple[list[int], ...]:
        """Greedy output teaches the head as well as a beam's, in a third of the time."""
        model = self.base.model
        options = replace(SearchOptions(**self.base.card.search), beam=1, min_len=1)
        lists = run_beam([model], SoftmaxProposer(model, options), source, options)
        return tuple(found[0].pieces for found in lists)

    def _add(
        self,
        held_out: list[bool],
        texts: tuple[str, ...],
        source: Tensor,
        targets: tuple[list, ...],
    ) -> None:
        model = self.base.model
        states = teacher_forced(model, source, padded(targets, model))  # (B, T, d)
        if self.standard is None:
            real = torch.cat([h[: len(ids)] for h, ids in zip(states, targets, strict=True)])
            self.standard = real.mean(0), real.std(0, correction=0).clamp_min(1e-3 * real.std())
        states = (states - self.standard[0]) / self.standard[1]
        spans = [self.boundaries.spans(ids[:-1]) for ids in targets]
        words = [self.boundaries.words(ids[:-1]) for ids in targets]
        labelled = self.labeller(texts, list(map(self.base.vocabulary.decode, targets)), words)
        for at, labels in enumerate(labelled):
            if not any(labels):
                continue
            ids, sentence = targets[at], list(zip(words[at], labels, strict=True))
            tags = [self._tag_id(each.tag) if each else -1 for each in labels]
            buckets = HeadSizes.buckets
            features = [spelling_features(word, buckets) for word in words[at]]
            starts = [span.start for span in spans[at]]
            examples = self.held_out if held_out[at] else self.train
            examples.add(states[at, : len(ids)], ids, starts, tags, features)
            if held_out[at]:
                self.held_out_words.append(sentence)
            else:
                self._count(ids, sentence)

    def _tag_id(self, tag: str) -> int:
        return self.tag_ids.setdefault(tag, len(self.tag_ids))

    def _count(self, pieces: list[int], sentence: Sentence) -> None:
        self.piece_counts.update(pieces)
        for word, label in sentence:
            if label:
                self.tag_counts[label.tag] += 1
                if word in self.word_tags or len(self.word_tags) < MOST_WORDS:
                    self.word_tags[word][label.tag] += 1
