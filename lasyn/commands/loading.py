"""What the commands that open a model share."""

import gc
import shlex
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from lasyn.errors import flag_name

if TYPE_CHECKING:
    from lasyn.translator import Translator


def open_model(model: str, **settings: Any) -> "Translator":
    # The garbage collector would spend a second on torch's modules, at import and at exit.
    gc.disable()
    try:
        from lasyn.translator import load

        return load(model, **{k: v for k, v in settings.items() if v is not None})
    finally:
        gc.freeze()
        gc.enable()


@dataclass(frozen=True, kw_only=True)
class ModelFlags:
    """The keywords of `lasyn.load`."""

    device: str = "cpu"
    """cpu, or a GPU such as cuda."""
    precision: Literal["fp32", "int8", "bf16", "fp16"] = "fp32"
    """Of a grafted base. int8 on a CPU, and bf16 or fp16 on a GPU, are faster and less exact."""
    base: str | None = None
    """Where a grafted model's base now lies."""
    language_file: Path | None = None
    """Your own definitions of the named controls."""

    def open(self, model: str) -> "Translator":
        return open_model(model, **self._given(), workers=getattr(self, "workers", 1))

    def commands(self, model: str) -> tuple[str, str]:
        """The starts of shell commands that translate and that revise with this model."""
        flags = {name: f"{flag_name(name)}={value}" for name, value in self._given().items()}
        translate = shlex.join(["lasyn", "translate", model, *flags.values()])
        flags.pop("draft_model", None)
        return translate, shlex.join(["lasyn", "revise", model, *flags.values()])

    def _given(self) -> dict[str, Any]:
        values = ((x, getattr(self, x.name, x.default)) for x in fields(DraftFlags))
        return {each.name: value for each, value in values if value != each.default}


@dataclass(frozen=True, kw_only=True)
class DraftFlags(ModelFlags):
    """The same, for the commands that translate."""

    draft_model: str | None = None
    """A Hugging Face translation or chat model that writes the drafts, which are then revised."""


@dataclass(frozen=True, kw_only=True)
class WorkerFlags:
    """For the commands that do bulk work."""

    workers: int = 1
    """Processes that share a long input. Each has its own copy of the model."""
