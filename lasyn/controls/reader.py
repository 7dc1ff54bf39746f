"""Reading a draft from its string: its words and tags, and how likely the model finds it."""

import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any, NamedTuple, cast

from lasyn.models.batches import by_length, padded, room
from lasyn.models.interface import Model, Reading, Source
from lasyn.models.recorder import EncoderCache, Recorder
from lasyn.supervision import check_in
from lasyn.text.lines import clean
from lasyn.text.syntax import Node, Parse
from lasyn.text.vocabulary import Vocabulary
from lasyn.text.words import split_words

ROOM = 15  # a pass has the pieces of a search with this beam: few, so that little is padding
ALL, NONE = slice(None), slice(0)


class Sentence(NamedTuple):
    """A sentence with its translation so far."""

    text: str  # the source; empty if there is none
    source: Source
    draft: str


class Tagged(NamedTuple):
    """A draft's words. Each has the draft's own letters, without invisible characters."""

    draft: str
    places: list[slice]
    words: list[str]
    tags: list[str]  # such as VVFIN/Past/Ind/3


class Reader:
    """Reads drafts with one model, and remembers what it has read. Made for one call."""

    def __init__(self, model: Model, cache: EncoderCache | None = None) -> None:
        self.model, self.cache = model, {} if cache is None else cache
        self._readings: dict[tuple[tuple[int, ...], str], tuple[Reading, bool]] = {}
        self._splits, self._parsed = dict[str, Tagged](), dict[str, Tagged]()
        self.parses: dict[str, Parse] = {}  # of the drafts that the parser has tagged

    def remember(self, sentence: Sentence, reading: Reading, scored: bool = True) -> None:
        self._readings[tuple(sentence.source), sentence.draft] = reading, scored

    def split(self, draft: str) -> Tagged:
        """Without tags."""
        if draft not in self._splits:
            places = split_words(draft, self.model.boundaries.joiners)
            words = [clean(draft[at]) or draft[at] for at in places]
            self._splits[draft] = Tagged(draft, places, words, [])
        return self._splits[draft]

    def pieces(self, draft: str) -> list[int]:
        """With the end marker, and with a stand-in for each character that the model lacks."""
        vocabulary = self.model.vocabulary
        return [*vocabulary.encode(legible(draft, vocabulary)), self.model.specials.eos]

    def fits(self, draft: str) -> bool:
        most = self.model.backbone.max_target
        return 2 * len(draft) < most or len(self.pieces(draft)) <= most

    def tagged(self, sentences: Sequence[Sentence], parsed: bool = False) -> list[Tagged]:
        """By the model's tag head. With `parsed`, by its parser if it has one."""
        if parsed and (parser := getattr(self.model, "parser", None)):
            new = list(dict.fromkeys(x.draft for x in sentences if x.draft not in self._parsed))
            splits = list(map(self.split, new))
            for each, parse in zip(splits, parser.parse(new) if new else (), strict=True):
                self.parses[each.draft] = parse
                self._parsed[each.draft] = each._replace(tags=list(map(_tag, parse)))
            return [self._parsed[each.draft] for each in sentences]
        found, names = [], self.model.tagset.names
        for sentence, reading in zip(sentences, self.read(sentences), strict=True):
            own = self.split(sentence.draft)
            tags = [reading.tags[at] if reading.tags else 0 for at in owners(own, reading.words)]
            found.append(own._replace(tags=[names[tag] for tag in tags]))
        return found

    def read(self, sentences: Sequence[Sentence], scored: bool = False) -> list[Reading]:
        """In the model's own words. Step scores are zero unless `scored`."""
        keys = [(tuple(each.source), each.draft) for each in sentences]
        known = self._readings
        new = {
            key: each
            for key, each in zip(keys, sentences, strict=True)
            if key not in known or scored > known[key][1]
        }
        rows = [(x.source, self.pieces(x.draft), ALL if scored else NONE) for x in new.values()]
        for each, reading in zip(new.values(), self.force(rows), strict=True):
            self.remember(each, reading, scored)
        return [known[key][0] for key in keys]

    def read_edited(self, edits: Sequence[tuple[Sentence, Reading]]) -> None:
        """Remember sentences that were edited from these drafts, as far as those have a trace."""
        traced = {
            at: self.pieces(x.draft)
            for at, (x, draft) in enumerate(edits)
            if draft.trace and draft.trace.source == x.source
        }
        lengths = {at: len(pieces) for at, pieces in traced.items()}
        for batch in by_length(lengths, room(ROOM, self.model.device)):
            found = self.model.read_edited([edits[x][1] for x in batch], [traced[x] for x in batch])
            for at, reading in zip(batch, found, strict=True):
                self.remember(edits[at][0], reading)

    def spelled(self, draft: str, reading: Reading) -> Reading:
        """The reading with the draft's own letters, where the model has read stand-ins."""
        if "".join(reading.words) == "".join(draft.split()):
            return reading
        return replace(reading, words=[draft[at] for at in locate(reading.words, draft)])

    def force(self, rows: Sequence[tuple[Source, list[int], slice]]) -> list[Reading]:
        """One teacher-forced pass over each row: a source, pieces, and those to be scored."""
        model, results = self.model, dict[int, Reading]()
        recorder = Recorder(model.backbone, self.cache)
        self._encode((source for source, _, _ in rows), recorder)
        for batch in by_length(
            {at: len(row[1]) for at, row in enumerate(rows)}, room(ROOM, model.device)
        ):
            check_in()
            sources, pieces, scored = map(list, zip(*(rows[at] for at in batch), strict=True))
            found = model.force(padded(sources, model), pieces, scored, recorder)
            results |= zip(batch, found, strict=True)
        return [results[at] for at in range(len(rows))]

    def _encode(self, sources: Iterable[Source], recorder: Recorder) -> None:
        """Fill the cache, so that a source with several candidates is encoded once."""
        new = {key: len(key) for key in map(tuple, sources) if key not in self.cache}
        for batch in by_length(new, room(ROOM, self.model.device)):
            check_in()
            recorder.encode(padded(batch, self.model))


def legible(text: str, vocabulary: Vocabulary) -> str:
    """An unknown piece would join the words around it, and confuse the model."""
    return "".join(_stand_in(each, cast(Hashable, vocabulary)) for each in clean(text))


@lru_cache(1 << 12)
def _stand_in(character: str, vocabulary: Any) -> str:
    options = (character, _plain(character), "x" if character.isalnum() else '"')
    unknown = vocabulary.specials.unk
    return next((each for each in options if unknown not in vocabulary.encode(each)), character)


def _plain(text: str) -> str:
    return "".join(x for x in unicodedata.normalize("NFKD", text) if not unicodedata.combining(x))


def locate(words: Sequence[str], text: str) -> list[slice]:
    """Where in `text` each of the model's words stands, though it may spell them otherwise."""
    own = [(x, at) for at, each in enumerate(text) for x in _plain(each).lower() if x.strip()]
    read = [(x, at) for at, word in enumerate(words) for x in _plain(word).lower()]
    sides = "".join(x for x, _ in own), "".join(x for x, _ in read)
    blocks = [("", 0, len(own), 0, len(read))]
    if len(own) != len(read):
        blocks = [*SequenceMatcher(None, *sides, autojunk=False).get_opcodes()]
    starts, stops = dict[int, int](), dict[int, int]()
    for _, begin, end, first, last in blocks:
        for (_, at), (_, word) in zip(own[begin:end], read[first:last], strict=False):
            starts.setdefault(word, at)
            stops[word] = at + 1
    places, stop = [], 0
    for word in range(len(words)):
        start, stop = max(stop, starts.get(word, stop)), stops.get(word, stop)
        places.append(slice(start, stop))
    return places


def owners(own: Tagged, words: Sequence[str]) -> list[int]:
    """For each of a draft's words, the one of the model's `words` in which it starts."""
    if list(words) == own.words:
        return list(range(len(words)))
    stops, found, at = [each.stop for each in locate(words, own.draft)], [], 0
    for place in own.places:
        while at < len(stops) - 1 and stops[at] <= place.start:
            at += 1
        found.append(at)
    return found


def _tag(node: Node) -> str:
    """As the tag head names it, and with the word's other features and its relation."""
    features = dict(node.features)
    if node.pos not in ("VERB", "AUX"):  # a person in a tag marks a finite verb
        features.pop("Person", None)
    if features.get("VerbForm", "Fin") != "Fin":
        features.pop("Tense", None)
    elif features.get("Tense") == "Imp":  # the imperative mood has the same name
        features["Tense"] = "Impf"
    return "/".join([node.tag or node.pos, *features.values(), node.relation])
