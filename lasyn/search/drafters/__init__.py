"""The search that writes first translations, for each kind of model."""

from collections.abc import Sequence
from typing import Protocol

from lasyn.models.grafted.model import GraftedModel
from lasyn.models.interface import Model, Reading, Source
from lasyn.models.latent.model import LatentModel
from lasyn.models.recorder import EncoderCache
from lasyn.options import SearchOptions, Templates
from lasyn.search.drafters.exact import ExactDrafter
from lasyn.search.drafters.frozen import FrozenDrafter


class Drafter(Protocol):
    variant_margin: float  # nats that a variant may be less likely than the first translation

    def check(self, options: SearchOptions, templates: Sequence[Templates] = ()) -> None:
        """Raise if the model cannot search like this."""

    def search(
        self,
        sources: list[Source],
        options: SearchOptions,
        templates: list[Templates] | None = None,
        cache: EncoderCache | None = None,
    ) -> list[list[Reading]]:
        """Each sentence's translations: free, under a raw pattern, or by its templates.

        For variants, they are a pool to pick from.
        """


def drafter_for(model: Model) -> Drafter:
    if isinstance(model, LatentModel):
        return ExactDrafter(model)
    assert isinstance(model, GraftedModel)
    return FrozenDrafter(model)
