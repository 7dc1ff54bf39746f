"""The bodies that the server answers with."""

from typing import Literal

from pydantic import BaseModel, Field

Status = Literal["met", "already", "failed"]


class HypothesisBody(BaseModel):
    """One translation of a line."""

    text: str
    score: float
    words: list[str]
    tags: list[str]
    changed: list[int] = Field(
        description="The places of the words that the free translation, or else the first, lacks."
    )


class OutcomeBody(BaseModel):
    """What became of one control in one sentence."""

    sentence: int = Field(description="From 0.")
    control: str
    status: Status
    reason: str | None = None
    text: str = Field(description="The sentence as it stands in the output.")


class LineBody(BaseModel):
    """What became of one line, as in lasyn translate --json."""

    source: str
    hypotheses: list[HypothesisBody]
    error: str | None = None
    status: Status | None = None
    outcomes: list[OutcomeBody] | None = None
    free: HypothesisBody | None = Field(None, description="Given if a control changed it.")
    warnings: list[str] | None = None


class DetectedLanguage(BaseModel):
    """A language's code, and how sure it is that the text is in it."""

    language: str
    confidence: float = Field(description="From 0 to 100.")


class TextResponse(BaseModel):
    """The result for each text, and the details of each line."""

    translatedText: str | list[str]
    alternatives: list[str] | list[list[str]] | None = None
    detectedLanguage: DetectedLanguage | list[DetectedLanguage] | None = None
    model: str
    translations: list[LineBody]
    error: str | None = Field(None, description="With status 422: the first line that failed.")


class FindingBody(BaseModel):
    """A segment of a file that needs a look, or that revising changed."""

    place: str
    kind: Literal["error", "failed", "warning", "change"]
    text: str = Field(description="As the file had it.")
    message: str = Field(description="Why; for a change, the new text.")


class DocumentResponse(BaseModel):
    """Where to fetch the new file, and what became of it."""

    translatedFileUrl: str
    name: str
    model: str
    segments: int
    kept: int = Field(description="Translations that the file had already.")
    findings: list[FindingBody]
    error: str | None = Field(None, description="With status 422: the first segment that failed.")


class Error(BaseModel):
    """Why a request was refused."""

    error: str
