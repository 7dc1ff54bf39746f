"""`imagetrans paint`."""

from dataclasses import asdict, dataclass
from pathlib import Path

from tyro.conf import Positional

import imagetrans
from imagetrans.commands.translate import Rendering, summarise


@dataclass(kw_only=True)
class Paint(Rendering):
    """Paint pictures and clips like one painting or a folder of them, with no training."""

    inputs: Positional[tuple[Path, ...]]
    """Files or folders."""
    like: Path
    """A painting, or a folder of paintings."""
    strength: float = 1.0
    """From 0, a light touch, to 2, a bold sketch."""

    def execute(self) -> int:
        return summarise(imagetrans.paint(**asdict(self)), self.out)
