"""The package's own language files. Quick to import, since the commands' flags come from them."""

import tomllib
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent
# The tables of a language file that are not controls. `build` has constructions for variants.
GENERAL = (
    *("version", "words", "tags", "forms", "dictionary", "orthography", "agreement"),
    *("inflections", "build"),
)


@cache
def shipped_controls() -> dict[str, list[str]]:
    """The values of each control that some shipped language defines."""
    found: dict[str, list[str]] = {}
    for path in sorted(FOLDER.glob("*.toml")):
        for name, table in tomllib.loads(path.read_text("utf-8")).items():
            if name not in GENERAL:
                values = (k for k, v in table.items() if isinstance(v, dict) and "meaning" in v)
                found[name] = list(dict.fromkeys([*found.get(name, ()), *values]))
    return found
