"""Training the head on stored examples, and measuring it on the held-out ones."""

from collections import Counter
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from lasyn.grafting.examples import Batch
from lasyn.grafting.reading import CorpusReader
from lasyn.models.grafted.tag_head import HeadSizes, TagHead
from lasyn.text.tagset import is_finite

BATCH_SENTENCES = 32
FEWEST_STEPS = 300  # a small text is read more often, so that the head still converges
LEARNING_RATE = 4e-3
MOST_OWN_PIECES = 10_000
FEWEST_USES = 3  # a rarer tag is left out
ADDRESS = ("/formal", "/informal")


@dataclass(frozen=True)
class Accuracy:
    """The share of held-out words that get the right tag."""

    words: float
    finite_verbs: float | None  # None if there were none


def fit(reader: CorpusReader, epochs: int, seed: int) -> tuple[TagHead, list[str]]:
    """The head, and the names of its tags."""
    names = sorted(tag for tag, uses in reader.tag_counts.items() if uses >= FEWEST_USES)
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        head = _new_head(reader, len(names))
        _train(head, reader, names, epochs)
    return head.eval().requires_grad_(False), names


def _new_head(reader: CorpusReader, tags: int) -> TagHead:
    embeddings = reader.base.model.embeddings
    own = [piece for piece, _ in reader.piece_counts.most_common(MOST_OWN_PIECES)]
    head = TagHead(HeadSizes(embeddings.size(1), tags, len(own) + 1)).to(embeddings.device)
    assert reader.standard
    head.mean, head.spread = reader.standard
    head.own_pieces = head.own_pieces.new_tensor(own)
    head.embedding_scale = 1 / embeddings[head.own_pieces].float().std()
    return head


def _train(head: TagHead, reader: CorpusReader, names: list[str], epochs: int) -> None:
    examples, embeddings = reader.train, reader.base.model.embeddings
    entries, device = head.entries(len(embeddings)), embeddings.device
    # From the order in which tags were met to the head's. The last place serves the id -1.
    ids = {name: index for index, name in enumerate(names)}
    renumber = entries.new_tensor([*(ids.get(tag, -1) for tag in reader.tag_ids), -1])
    each_epoch = -(-len(examples) // BATCH_SENTENCES)
    epochs = max(epochs, FEWEST_STEPS // each_epoch)
    optimiser = torch.optim.AdamW(head.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, epochs * each_epoch, pct_start=0.05, anneal_strategy="linear"
    )
    with tqdm(desc="fitting", total=epochs * each_epoch, unit=" steps", mininterval=1) as bar:
        for _ in range(epochs):
            for numbers in torch.randperm(len(examples)).split(BATCH_SENTENCES):
                batch = examples.read(numbers.tolist(), device)
                with torch.enable_grad():
                    _loss(head, batch, renumber[batch.tags], embeddings, entries).backward()
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
                bar.update()


def _loss(head: TagHead, batch: Batch, tags: Tensor, embeddings: Tensor, entries: Tensor) -> Tensor:
    x = head.word_vectors(batch.states[batch.starts], batch.states[batch.ends], batch.features)
    # The early head learns from one piece of each word, drawn anew in each epoch.
    lengths = batch.ends - batch.starts
    rows = batch.starts + (torch.rand(len(lengths), device=x.device) * lengths).long()
    pieces = batch.pieces[rows]
    early = head.early_state(batch.states[rows])
    early = early + head.piece_logits(embeddings[pieces], entries[pieces])
    estimates = torch.cat([early, head.closing(x), head.final_logits(x, batch.sentence)])
    return F.cross_entropy(estimates, tags.repeat(3), ignore_index=-1)


@torch.no_grad()
def measure(head: TagHead, names: list[str], reader: CorpusReader) -> dict[str, Accuracy]:
    """The head and a baseline, against the tags that it learnt and against spaCy's own."""
    guessed: list[str] = []
    for numbers in torch.arange(len(reader.held_out)).split(4 * BATCH_SENTENCES):
        batch = reader.held_out.read(numbers.tolist(), head.mean.device)
        x = head.word_vectors(batch.states[batch.starts], batch.states[batch.ends], batch.features)
        guessed += [names[tag] for tag in head.final_logits(x, batch.sentence).argmax(1).tolist()]
    words = [pair for sentence in reader.held_out_words for pair in sentence]
    usual = [_commonest(reader.word_tags.get(word) or reader.tag_counts) for word, _ in words]
    report = {}
    for system, tags in (("head", guessed), ("commonest tag", usual)):
        pairs = [(tag, label) for tag, (_, label) in zip(tags, words, strict=True) if label]
        report[system] = _accuracy([(tag, label.tag) for tag, label in pairs])
        plain = [(_without_address(tag), label.spacy) for tag, label in pairs]
        report[f"{system}, against spaCy alone"] = _accuracy(plain)
    return report


def _commonest(counts: Counter[str]) -> str:
    return counts.most_common(1)[0][0]


def _without_address(tag: str) -> str:
    return tag.rpartition("/")[0] if tag.endswith(ADDRESS) else tag


def _accuracy(pairs: list[tuple[str, str]]) -> Accuracy:
    verbs = [tag == right for tag, right in pairs if is_finite(right)]
    share = sum(tag == right for tag, right in pairs) / len(pairs)
    return Accuracy(round(share, 4), round(sum(verbs) / len(verbs), 4) if verbs else None)
