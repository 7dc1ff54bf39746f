"""`lasyn graft`."""

from dataclasses import dataclass

from tyro.conf import Positional

from lasyn.memory import bound_kernel_caches
from lasyn.settings import GraftOptions


@dataclass(frozen=True, kw_only=True)
class Graft(GraftOptions):
    """Fit a tag head on a frozen translation model, so that it can be steered."""

    base: Positional[str]
    """A Hugging Face model by name or folder, or a fairseq checkpoint."""

    def run(self) -> None:
        bound_kernel_caches()
        from lasyn.grafting.graft import graft

        result = graft(self)
        print(f"{f'Tag accuracy on {result.held_out} held-out sentences':44}   words  finite verbs")
        for system, accuracy in result.accuracy.items():
            verbs = "" if accuracy.finite_verbs is None else f"{accuracy.finite_verbs:14.1%}"
            print(f"  {system:42}{accuracy.words:8.1%}{verbs}")
        print(f"Wrote {result.folder}: {len(result.tags)} tags, from {result.sentences} sentences")
