"""The models on offer, and which of them a request means."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from babel import Locale

from lasyn.languages.schema import short_code
from lasyn.options import control_flag
from lasyn.page import colour
from lasyn.server.limits import Refusal
from lasyn.translator import Translator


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
            "controls": [
                asdict(each) | {"flag": control_flag(each.name, each.value)}
                for each in translator.controls()
            ],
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


def controls(models: Sequence[Served]) -> dict[str, list[str]]:
    """The values of each control that any of the models has."""
    found: dict[str, list[str]] = {}
    for each in (control for model in models for control in model.translator.controls()):
        found[each.name] = list(dict.fromkeys([*found.get(each.name, ()), each.value]))
    return found


def languages(models: Sequence[Served]) -> list[dict[str, Any]]:
    targets: dict[str, set[str]] = {}
    for each in models:
        if each.source and each.target:
            targets.setdefault(each.source, set()).add(each.target)
            targets.setdefault(each.target, set())
    return [
        {"code": code, "name": _name(code), "targets": sorted(targets[code])}
        for code in sorted(targets)
    ]


def _fits(asked: str | None, known: str | None) -> bool:
    """en-US fits en, but pt-PT does not fit pt_BR."""
    if not asked or not known:
        return not asked
    parts = (re.split("[-_]", code.lower()) for code in (asked, known))
    return all(one == other for one, other in zip(*parts, strict=False))


def _name(code: str) -> str:
    return Locale("en").languages.get(short_code(code), code)
