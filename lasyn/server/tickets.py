"""What a request asks of the translator."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice
from typing import Any

from lasyn.documents.passage import Passage
from lasyn.results import Translation
from lasyn.translator import Translator

SHORT_CHARACTERS, SHORT_WORK = 1000, 100
# Any other option can make even one sentence's search long.
QUICK_OPTIONS = {"control", "beam", "nbest", "markup", "raw", "inflect", "tags"}


class Size(Enum):
    SHORT = auto()
    LONG = auto()
    FILE = auto()


@dataclass(eq=False, kw_only=True)
class Ticket:
    """One request's place in the queue."""

    answer: Future[Any] = field(default_factory=Future)
    withdrawn: bool = False  # nobody waits for its answer

    @property
    def size(self) -> Size:
        raise NotImplementedError

    @property
    def characters(self) -> int:
        return 0

    def joins(self, other: "Ticket") -> bool:
        """Whether it can share the other's call to the translator."""
        return False

    def run(self, batch: Sequence[Any]) -> list[Any]:
        """An answer for each of `batch`: this ticket, then those that join it."""
        raise NotImplementedError


@dataclass(eq=False)
class FileTicket(Ticket):
    """A file is also parsed in its turn, so that few are in memory at once."""

    task: Callable[[], Any]

    @property
    def size(self) -> Size:
        return Size.FILE

    def run(self, batch: Sequence[Any]) -> list[Any]:
        return [self.task()]


@dataclass(eq=False)
class TextTicket(Ticket):
    """Lines to translate or to revise."""

    translator: Translator
    method: str  # the translator's
    passages: list[Passage]
    # The method's keywords that have an entry for each line, such as `requests`.
    columns: dict[str, list[Any]]
    options: dict[str, Any]  # its other keywords
    work: int

    @property
    def size(self) -> Size:
        names = {*self.options, *(name for each in self.columns["requests"] for name in each)}
        quick = names <= QUICK_OPTIONS and "tag_templates" not in self.columns
        small = self.characters <= SHORT_CHARACTERS and self.work <= SHORT_WORK
        return Size.SHORT if quick and small else Size.LONG

    @property
    def characters(self) -> int:
        return sum(
            map(len, (*(each.text for each in self.passages), *self.columns.get("sources", ())))
        )

    def joins(self, other: Ticket) -> bool:
        return (
            isinstance(other, TextTicket)
            and self.size is other.size is Size.SHORT
            and self.translator is other.translator
            and (self.method, self.options) == (other.method, other.options)
            and self.columns.keys() == other.columns.keys()
        )

    def run(self, batch: Sequence["TextTicket"]) -> list[list[Translation]]:
        passages = [passage for each in batch for passage in each.passages]
        columns = {name: [x for each in batch for x in each.columns[name]] for name in self.columns}
        found: dict[int, Translation] = {}
        for markup in dict.fromkeys(each.markup for each in passages) or [None]:
            places = [at for at, each in enumerate(passages) if each.markup == markup]
            own = {name: [column[at] for at in places] for name, column in columns.items()}
            options = self.options | own | ({"markup": markup} if markup else {})
            texts = [passages[at].text for at in places]
            found |= zip(
                places, getattr(self.translator, self.method)(texts, **options), strict=True
            )
        results = (found[at] for at in range(len(passages)))
        return [list(islice(results, len(each.passages))) for each in batch]
