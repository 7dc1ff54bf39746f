"""Fitting the parser on spaCy's reading of the target text."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from lasyn.data.tagging import load_pipeline
from lasyn.models.grafted.parser import POS, RELATION, TAG, Parser, ParserSizes, spelling_keys
from lasyn.text.syntax import PART, Node, Parse
from lasyn.text.words import Joiners, split_words

FEATURES = ("Case", "Number", "Gender", "Person", "VerbForm", "Mood", "Tense", "PronType", "Poss")
LONGEST = 80  # words
MOST_SPELLINGS = 24_000
BATCH_WORDS = 500
FEWEST_STEPS = 100
LEARNING_RATE = 6e-3
HELD_OUT = 40  # one sentence in so many


def can_parse(tagger: str) -> bool:
    """Whether a spaCy pipeline has the labels that a parser learns from."""
    from spacy import info

    meta: Any = info(tagger, silent=True)
    return {"parser", "morphologizer"} <= set(meta.get("components", ()))


def spacy_parses(tagger: str, texts: Sequence[str], joiners: Joiners) -> Iterator[Parse]:
    """spaCy's reading of each text that is not too long, over our words."""
    nlp = load_pipeline(tagger, exclude=["ner", "lemmatizer", "senter"])
    usable = [text for text in texts if 0 < len(split_words(text, joiners)) <= LONGEST]
    docs = nlp.pipe(usable, batch_size=64)
    for doc in tqdm(docs, "parsing", len(usable), unit=" sentences", mininterval=1):
        yield _over_words(doc, split_words(doc.text, joiners))


def _over_words(doc: Any, places: list[slice]) -> Parse:
    text, ends = doc.text, [token.idx + len(token) for token in doc]
    starts = [place.start for place in places]
    # A clitic's hyphen may be a token of its own.
    tokens = [
        doc[bisect_right(ends, place.stop - len(text[place].lstrip("-") or text[place]))]
        for place in places
    ]
    first = {token.i: at for at, token in reversed(list(enumerate(tokens)))}
    nodes = []
    for at, (place, token) in enumerate(zip(places, tokens, strict=True)):
        above = (first.get(up.i, bisect_right(starts, up.idx) - 1) for up in token.ancestors)
        head, relation = next((word for word in above if word not in (at, -1)), None), token.dep_
        if first[token.i] != at:
            head, relation = first[token.i], PART
        morph = token.morph.to_dict()
        features = {name: morph[name] for name in FEATURES if name in morph}
        labels = token.pos_, token.tag_, features, head, relation
        nodes.append(Node(text[place], place.start, place.stop, *labels))
    return nodes


def fit_parser(
    parses: Iterable[Parse], joiners: Joiners, epochs: int, seed: int
) -> tuple[Parser, dict[str, float]]:
    """The parser, and its record: the share of held-out words that get spaCy's head and labels."""
    train = list(parses)
    held_out = train[::HELD_OUT]
    del train[::HELD_OUT]
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        parser = _new_parser(train, joiners)
        _train(parser, _by_length(parser, train), epochs)
    parser.eval().requires_grad_(False)
    return parser, {"sentences": len(train), "epochs": epochs, **_accuracy(parser, held_out)}


def _labels(node: Node) -> dict[str, str]:
    features = {name: node.features.get(name, "") for name in FEATURES}
    return {POS: node.pos, TAG: node.tag, **features, RELATION: node.relation}


def _new_parser(train: list[Parse], joiners: Joiners) -> Parser:
    uses: Counter[int] = Counter()
    for word, count in Counter(node.text for parse in train for node in parse).items():
        uses.update(dict.fromkeys(spelling_keys(word), count))
    keys = sorted(key for key, _ in uses.most_common(MOST_SPELLINGS))
    seen = {pair for parse in train for node in parse for pair in _labels(node).items()}
    names = (POS, TAG, *FEATURES, RELATION)
    labels = {name: sorted(value for of, value in seen if of == name) for name in names}
    parser = Parser(ParserSizes(len(keys), labels), joiners)
    parser.keys = torch.tensor(keys)
    return parser


def _by_length(parser: Parser, train: list[Parse]) -> list[tuple[Tensor, Tensor]]:
    """Sentences of one length need no padding: rows (B, n, K), and labels then heads (B, n, L)."""
    ids = [{value: at for at, value in enumerate(each)} for each in parser.sizes.labels.values()]
    groups = defaultdict(list)
    for parse in train:
        groups[len(parse)].append(parse)

    def answers(at: int, node: Node) -> list[int]:
        labels = map(dict.__getitem__, ids, _labels(node).values())
        return [*labels, at if node.head is None else node.head]

    return [
        (
            parser.rows(torch.tensor([[spelling_keys(n.text) for n in parse] for parse in group])),
            torch.tensor([[answers(*each) for each in enumerate(parse)] for parse in group]),
        )
        for group in groups.values()
    ]


def _batches(groups: list[tuple[Tensor, Tensor]]) -> list[tuple[Tensor, Tensor]]:
    batches = [
        (rows[chosen], answers[chosen])
        for rows, answers in groups
        for chosen in torch.randperm(len(rows)).chunk(-(-rows[..., 0].numel() // BATCH_WORDS))
    ]
    return [batches[at] for at in torch.randperm(len(batches))]


def _train(parser: Parser, groups: list[tuple[Tensor, Tensor]], epochs: int) -> None:
    each_epoch = len(_batches(groups))
    epochs = max(epochs, FEWEST_STEPS // each_epoch)
    steps = epochs * each_epoch
    optimiser = torch.optim.AdamW(
        parser.parameters(), betas=(0.9, 0.98), weight_decay=0.03, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, steps, pct_start=0.04, anneal_strategy="linear",
        cycle_momentum=False,
    )  # fmt: skip
    with tqdm(desc="fitting the parser", total=steps, unit=" steps", mininterval=1) as bar:
        for _ in range(epochs):
            for rows, answers in _batches(groups):
                with torch.enable_grad():
                    _loss(parser, rows, answers).backward()
                torch.nn.utils.clip_grad_norm_(parser.parameters(), 2.0, foreach=True)
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
                bar.update()


def _loss(parser: Parser, rows: Tensor, answers: Tensor) -> Tensor:
    # Features are hidden at random, so that unseen words are read by their others.
    logits, arcs, roles = parser(rows * (torch.rand(rows.shape) > 0.15))
    estimates = [*logits.values(), parser.relations(roles, answers[..., -1]), arcs]
    losses = [
        F.cross_entropy(each.flatten(0, 1), right.flatten(), reduction="sum")
        for each, right in zip(estimates, answers.unbind(-1), strict=True)
    ]
    return (0.5 * torch.stack(losses[:-1]).sum() + losses[-1]) / BATCH_WORDS


def _accuracy(parser: Parser, held_out: list[Parse]) -> dict[str, float]:
    right: Counter[str] = Counter()
    for parse in held_out:
        (found,) = parser.parse([" ".join(node.text for node in parse)])
        for ours, theirs in zip(found, parse, strict=True):
            right.update(name for name, _ in _labels(ours).items() & _labels(theirs).items())
            right["head"] += ours.head == theirs.head
    words = sum(map(len, held_out))
    names = ("head", RELATION, POS, "Case", "Number", "Gender")
    return {name.lower(): round(right[name] / words, 4) for name in names}
