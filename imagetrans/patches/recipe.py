"""What `paint --strength` sets."""

from dataclasses import astuple, dataclass

import numpy as np


@dataclass(frozen=True)
class Recipe:
    """How far the paintings may take over. From `grain` on, the fields are shares."""

    octaves: float  # below a side of 256, where the synthesis starts
    loyalty: float  # how much worse a patch may fit if it keeps a stroke whole
    daring: float  # the strokes' greatest strength in a plain area, over that in a calm painted one
    grain: float  # of the photo's finest detail, which is restored
    detail: float  # of its coarser detail, likewise
    shading: float  # of its broad light and colour, likewise
    quiet: float  # of the strokes, which is removed where the photo has detail
    tones: float  # of the way to the paintings' tones and contrast
    hues: float  # of the way to their colours

    @classmethod
    def at(cls, strength: float) -> "Recipe":
        """From 0, a light touch, to 2, a bold sketch."""
        fields = zip(*map(astuple, (LIGHT, USUAL, BOLD)), strict=True)
        return cls(*(float(np.interp(strength, (0, 1, 2), values)) for values in fields))


LIGHT = Recipe(0.5, 0.1, 0.6, 1.0, 1.0, 0.9, 0.8, 0.1, 0.0)
USUAL = Recipe(2.5, 0.9, 1.8, 0.95, 1.2, 0.55, 0.55, 1.0, 0.55)
BOLD = Recipe(2.7, 0.4, 3.5, 0.0, 0.6, 0.4, 0.0, 1.0, 0.85)
