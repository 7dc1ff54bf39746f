"""The models on offer, and which of them a request means."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from lasyn.page import colour
from lasyn.server.limits import Refusal
from lasyn.translator import Translator

# For LibreTranslate's list of languages. Any other goes by its code.
NAMES = dict(
    pair.split(":")
    for pair in """ar:Arabic bg:Bulgarian ca:Catalan cs:Czech da:Danish de:German el:Greek
    en:English es:Spanish et:Estonian fa:Persian fi:Finnish fr:French he:Hebrew hi:Hindi
    hu:Hungarian id:Indonesian it:Italian ja:Japanese ko:Korean lt:Lithuanian lv:Latvian
    nb:Norwegian nl:Dutch pl:Polish pt:Portuguese ro:Romanian ru:Russian sk:Slovak sl:Slovenian
    sv:Swedish th:Thai tr:Turkish uk:Ukrainian vi:Vietnamese zh:Chinese""".split()  # noqa: SIM905
)


class Served:
    """A model under its name. Once the server runs, only its worker may call the translator."""

    def __init__(self, name: str, translator: Translator, command: str) -> None:
        self.name, self.translator = name, translator
        self.source, self.target = translator.source_lang, translator.target_lang
        self.description = {
            "name": name,
            "source": self.source,
            "target": self.target,
            "command": command,
            "controls": [asdict(each) for each in translator.controls()],
            "tags": [
                {"name": tag.name, "meaning": tag.meaning, "colour": colour(tag.name)}
                for tag in translator.tags()
            ],
        }


def choose(
    models: Sequence[Served], name: str | None, source: str | None, target: str | None
) -> Served:
    """The first model that fits all that is given."""
    named = [each for each in models if name in (None, each.name)]
    if not named:
        raise Refusal(400, f"no model {name}; there are: {', '.join(m.name for m in models)}")
    if len(named) == 1 and not named[0].target:  # it does not know its languages
        return named[0]
    source = None if source == "auto" else source
    fitting = [m for m in named if _fits(source, m.source) and _fits(target, m.target)]
    if not fitting:
        pairs = ", ".join(dict.fromkeys(f"{m.source} to {m.target}" for m in named if m.target))
        asked = f"{source or 'auto'} to {target or 'any language'}"
        raise Refusal(400, f"{asked} is not supported; there is: {pairs or 'no known pair'}")
    if target and len(sources := {str(each.source) for each in fitting}) > 1:
        raise Refusal(400, f"no language is detected; give source: {' or '.join(sorted(sources))}")
    return fitting[0]


def languages(models: Sequence[Served]) -> list[dict[str, Any]]:
    targets: dict[str, set[str]] = {}
    for each in models:
        if each.source and each.target:
            targets.setdefault(each.source, set()).add(each.target)
            targets.setdefault(each.target, set())
    return [
        {"code": code, "name": NAMES.get(_language(code), code), "targets": sorted(targets[code])}
        for code in sorted(targets)
    ]


def _fits(asked: str | None, known: str | None) -> bool:
    """en-US fits en, but pt-PT does not fit pt_BR."""
    if not asked or not known:
        return not asked
    parts = (re.split("[-_]", code.lower()) for code in (asked, known))
    return all(one == other for one, other in zip(*parts, strict=False))


def _language(code: str) -> str:
    return re.split("[-_]", code)[0].lower()
