"""Choosing words that the model will copy in place of protected text, and finding them again."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count

from lasyn.pipeline.frame import TAGS, Frame, StandIn
from lasyn.text.coded import LETTER
from lasyn.text.placeholders import FORMATS, Span, kind_of, unnumbered

# Before a surname, a model may add Mr. None starts with a vowel, before which French would shorten
# its articles. Each list is tried where the one before it was lost: small models copy only what is
# short and common.
NAMES = (
    "Nokia Samsung Toyota Sony Google Mazda Toshiba Fujitsu Motorola Panasonic Lenovo Cisco",
    "Max Peter Nike Smith Tom Paul Lisa David",
    "",  # X1, X2 and so on, which also follow each list
)
NUMBERS = ("27 34 58 46 73 89 65 92", "12 15 20 30 14 16 18 25", "")
DATES = ("14.05.2021 23.09.2019 17.11.2020", "", "")
ADDRESS = re.compile(r".*(?:://|@)|www\.|[-/~.]")


class StandIns:
    """Gives out one line's stand-ins. None is a word that the line or its controls have."""

    def __init__(
        self,
        taken: Callable[[str], bool],
        readable: Callable[[str], bool],
        plural: Callable[[str], bool],  # whether a word looks like a plural noun
        attempt: int = 0,
        dates: bool = True,  # a date is several words, so a tag pattern would count it wrongly
    ) -> None:
        self.taken, self.readable, self.plural, self.attempt = taken, readable, plural, attempt
        self.dates = dates
        self.chosen: dict[tuple[str, int], StandIn] = {}  # by text, and its number in its frame
        self.uses: Counter[str] = Counter()

    def fill(self, frame: Frame, again: bool = False) -> Frame:
        """With a different stand-in for each slot. `again` gives the ones that the texts had."""
        found, used, seen = [], set[str](), Counter[str]()
        pools = {
            "name": self._unused(NAMES, (f"X{n}" for n in count(1)), used),
            "number": self._unused(NUMBERS, map(str, count(101)), used),
        }
        pools["date"] = self._unused(DATES, pools["name"], used) if self.dates else pools["name"]
        for at, text in zip(frame.slots, frame.protected, strict=True):
            key = text, seen[text]
            seen[text] += 1
            own = (again and self.chosen.get(key)) or self._natural(text, frame)
            if not own or (own.text in used and not own.optional):
                after = re.sub(f"[{TAGS}]", "", frame.text[at + 1 : at + 80])
                following = re.split(r"[^\w ]", after)[0].split()[:4] * after.startswith(" ")
                plurals, kind = list(map(self.plural, following)), kind_of(text)
                if kind == "name" and any(plurals[:1]) and FORMATS.match(text):
                    kind = "number"
                # One keeps the noun after it in the singular.
                one = kind == "number" and following and not any(plurals) and not self.attempt
                free = "1" not in used and not self.taken("1")
                own = StandIn("1" if one and free else next(pools[kind]))
            self.chosen.setdefault(key, own)
            used.add(own.text)
            found.append(own)
        self.uses.update(used)
        return replace(frame, stand_ins=tuple(found))

    def _unused(self, lists: Sequence[str], more: Iterator[str], used: set[str]) -> Iterator[str]:
        """Those that no earlier sentence has come first."""
        listed = sorted(lists[self.attempt].split(), key=self.uses.__getitem__)
        return (each for each in chain(listed, more) if each not in used and not self.taken(each))

    def _natural(self, text: str, frame: Frame) -> StandIn | None:
        """The text itself in characters that the model can read, as Dvorak is for Dvořák."""
        plain = html.unescape(text) if text.startswith("&") else text.replace("%%", "%")
        plain = "".join(x if self.readable(x) else _unaccented(x) for x in plain)
        if self.attempt or plain == text or not re.fullmatch(r"\w+|\S", plain):
            return None
        if not all(map(self.readable, plain)) or plain.lower() in frame.text.lower():
            return None
        return StandIn(plain, plain == "&" or (plain.isalpha() and plain.islower()))


def _unaccented(character: str) -> str:
    parts = unicodedata.normalize("NFKD", character)
    return "".join(each for each in parts if not unicodedata.combining(each))


def occurrences(frame: Frame, text: str) -> list[list[Span]]:
    """For each slot, where `text` has its stand-in as a word of its own."""
    found: list[list[Span]] = []
    taken = set[Span]()
    for at, own in zip(frame.slots, frame.stand_ins, strict=True):
        pattern, protected = re.escape(own.text), frame.written[at]
        if own.text[-1].isalnum():
            # A genitive's s may follow, unless it would become part of the placeholder.
            longer = FORMATS.match(protected + "s")
            ending = "s?" * bool(own.text.isalpha() and longer and longer[0] == protected)
            # An address would swallow a compound's second half.
            alone = ADDRESS.match(protected) and frame.text[at + 1 : at + 2] != "-"
            after = rf"{LETTER}|(?<=\d)[.,]\d" + r"|-\w" * bool(alone)
            pattern = rf"(?<!{LETTER})(?<!\d[.,]){pattern}(?={ending}(?!{after}))"
        spans = [each.span() for each in re.finditer(pattern, text, re.IGNORECASE)]
        found.append([each for each in spans if each not in taken][: 1 if own.optional else None])
        taken.update(found[-1])
    return found


def fault(frame: Frame, text: str) -> str | None:
    """What is wrong with the stand-ins in a translation, if anything."""
    if not frame.stand_ins:
        return None
    places = []
    rows = zip(frame.stand_ins, frame.protected, occurrences(frame, text), strict=True)
    for own, protected, spans in rows:
        if len(spans) != 1 and not own.optional:
            return f"{'repeats' if spans else 'loses'} {protected:.80}"
        places += [(span, protected) for span in spans if unnumbered(protected)]
    if places != sorted(places):
        return f"changes the order of {' and '.join(each for _, each in places[:5]):.80}"
    return None
