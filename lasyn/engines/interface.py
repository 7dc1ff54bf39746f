"""What a `Translator` needs of either kind of model."""

from collections.abc import Sequence
from typing import Any, Protocol

from lasyn.guided.editor import Editor
from lasyn.guided.interface import Reading
from lasyn.guided.recorder import EncoderCache
from lasyn.results import Tag
from lasyn.search.options import SearchOptions

Source = list[int]
Templates = str | Sequence[str]  # one sentence's


class Engine(Protocol):
    """Searches, scores and describes sentences that are already encoded."""

    editor: Editor  # has the model and its languages
    defaults: dict[str, Any]  # for `SearchOptions`

    def check(self, options: SearchOptions, templates: Sequence[Templates] = ()) -> None:
        """Raise if the model cannot search like this."""

    def search(
        self,
        texts: list[str],
        sources: list[Source],
        options: SearchOptions,
        templates: list[Templates] | None,
        cache: EncoderCache | None,
    ) -> list[list[Reading]]:
        """Each sentence's translations: free, under a raw pattern, or by its templates."""

    def for_editing(self, sources: list[Source], readings: list[Reading]) -> list[Reading]:
        """Translations from `search`, split and tagged as the guided search does it."""

    def with_posteriors(self, source: Source, readings: list[Reading]) -> list[Reading]:
        """The same, with `log_posteriors` and with log P(y) as each step's score."""

    def score(self, source: Source, target: list[int], options: SearchOptions) -> Reading: ...

    def tags(self) -> list[Tag]: ...
