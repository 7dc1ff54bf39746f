"""What the Python API returns."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Hypothesis:
    """One translation of a line, with a tag for each word."""

    text: str
    score: float  # natural log, over the number of pieces to the power `lenpen`
    words: list[str]
    tags: list[str]
    # One for each word. Filled by `score`, and by `translate(posteriors=True)`.
    probabilities: list[float] = field(default_factory=list)
    posteriors: list[dict[str, float]] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """What became of one control in one sentence of a line."""

    sentence: int  # from 0
    control: str  # such as tense=past or require=Wort
    status: str  # met, already or failed
    reason: str | None  # why it failed
    text: str  # the sentence as it stands in the output


@dataclass(frozen=True)
class Translation:
    """What became of one line of input."""

    source: str
    hypotheses: list[Hypothesis]  # empty for a blank source, and with an error
    error: str | None = None
    # Under a named control or terms: met, already, or failed if any of `outcomes` is.
    status: str | None = None
    free: Hypothesis | None = None  # the free translation, if a control changed it
    warnings: list[str] = field(default_factory=list)  # among them, why a control failed
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The first hypothesis, or nothing."""
        return self.hypotheses[0].text if self.hypotheses else ""


@dataclass(frozen=True)
class Control:
    """One value of a named control, such as tense: past."""

    name: str
    value: str
    meaning: str


@dataclass(frozen=True)
class Tag:
    """A tag of a model, with its commonest words."""

    name: str
    meaning: str
    share: float  # of target positions, late in training
    words: list[str]


@dataclass(frozen=True)
class Finding:
    """A segment of a document that needs a look, or that revising changed."""

    place: str  # its line, or its paragraph in a DOCX
    kind: str  # error: it stays as it was; failed: a control was not met; warning; change
    text: str  # as the file had it
    message: str  # why; for a change, the new text


@dataclass(frozen=True)
class DocumentReport:
    """What became of one file."""

    name: str
    segments: int = 0
    kept: int = 0  # translations that the file had already
    findings: list[Finding] = field(default_factory=list)
    out: Path | None = None  # where it was written
    error: str | None = None  # why nothing was written
    skipped: bool = False  # it lies in a folder, and is not a document
