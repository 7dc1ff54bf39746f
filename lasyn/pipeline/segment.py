"""The value that passes through the steps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from lasyn.models.interface import Reading, Source
from lasyn.options import SearchOptions, Templates
from lasyn.pipeline.frame import Frame
from lasyn.results import Outcome


class Draft(NamedTuple):
    """One sentence's translation."""

    text: str
    reading: Reading | None  # its pieces, words and tags, once the model has read it


Output = tuple[Draft, ...]  # one for each of a segment's sentences


def distinct(old: Sequence[Draft], new: list[Draft]) -> list[Draft]:
    """One sentence's drafts after a change, without those that it has made the same as another."""
    changed = {after.text for before, after in zip(old, new, strict=True) if after is not before}
    firsts = {each.text: each for each in reversed(new)}
    return [each for each in new if each.text not in changed or firsts[each.text] is each]


@dataclass(frozen=True)
class Segment:
    """A line of input with its request, and what the steps so far have found for it."""

    text: str
    options: SearchOptions
    free_options: SearchOptions  # the same without any control that may fail
    templates: Templates | None = None
    sentences: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()
    outputs: tuple[Output, ...] = ()  # best first
    free: Output | None = None  # the first output before a control changed it
    status: str | None = None
    error: str | None = None
    warnings: tuple[str, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    given: str | None = None  # a translation to revise, in place of the model's own
    gaps: tuple[str, ...] = ()  # what stands before, between and after its sentences
    line: str = ""  # `text` before it was cleaned
    frames: tuple[Frame, ...] = ()  # for each sentence, what was taken out of it
    copied: tuple[int, ...] = ()  # the sentences whose best draft is mostly copied, or invented

    @property
    def has_template(self) -> bool:
        return any(each.strip() for each in self.templates or ())

    @property
    def whole(self) -> bool:
        """Whether the line stays unsplit. A template speaks for its whole line."""
        return self.options.no_split or self.has_template

    def failed(self, error: str) -> "Segment":
        status = "failed" if self.options.careful else None
        return replace(self, error=error, outputs=(), free=None, status=status, outcomes=())

    def warned(self, *warnings: str) -> "Segment":
        return replace(self, warnings=tuple(dict.fromkeys((*self.warnings, *warnings))))
