"""The models on offer, and which of them a request means."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

from lasyn.languages.schema import language_name, short_code
from lasyn.options import control_flag
from lasyn.page import colour
from lasyn.server.detection import likely_languages
from lasyn.server.limits import Refusal
from lasyn.translator import Translator

SURE = 0.9  # the probability of a detected language at which a model for another is refused


class Served:
    """A model under its name. Once the server runs, only the batcher may call the translator."""

    def __init__(
        self, name: str, translator: Translator, command: str, revise_command: str = ""
    ) -> None:
        """The commands are the starts of shell commands that use the same model."""
        self.name, self.translator = name, translator
        self.source, self.target = translator.source_lang, translator.target_lang
        self.description = {
            "name": name,
            "source": self.source,
            "target": self.target,
            "command": command,
            "revise_command": revise_command,
            "controls": [
                asdict(each) | {"flag": control_flag(each.name, each.value)}
                for each in translator.controls()
            ],
            "tags": [
                {"name": tag.name, "meaning": tag.meaning, "colour": colour(tag.name)}
                for tag in translator.tags()
            ],
        }

    def warm_up(self) -> None:
        """Load the dictionary now. That takes seconds, in which no other request could pass."""
        words = [word for tag in self.translator.tags() for word in tag.words if word.isalpha()]
        self.translator.translate("27 times.", require=words[:1])


def choose(
    models: Sequence[Served],
    name: str | None,
    source: str | None,
    target: str | None,
    prose: Callable[[str | None], str],
) -> Served:
    """The first model that fits all that is given.

    Where the source must be detected, `prose` gives the text, as it is read for a target language.
    """
    named = [each for each in models if name in (None, each.name)]
    if not named:
        raise Refusal(400, f"no model {name}; there are: {', '.join(m.name for m in models)}")
    if len(named) == 1 and not named[0].target:  # it does not know its languages
        return named[0]
    known = None if source == "auto" else source
    fitting = [m for m in named if _fits(known, m.source) and _fits(target, m.target)]
    pairs = ", ".join(dict.fromkeys(f"{m.source} to {m.target}" for m in named if m.target))
    unsupported = f"to {target or 'any language'} is not supported; there is: "
    unsupported += pairs or "no known pair"
    if not fitting:
        raise Refusal(400, f"{source or 'auto'} {unsupported}")
    sources = {short_code(each.source) for each in fitting if each.source}
    several = bool(target) and len(sources) > 1
    if known or not sources or not (source or several):
        return fitting[0]
    shares = likely_languages(prose(fitting[0].target), sources)
    likeliest = next(iter(shares), "")
    if likeliest in sources:
        return next(each for each in fitting if short_code(each.source or "") == likeliest)
    if shares.get(likeliest, 0) > SURE:
        raise Refusal(
            400, f"the text is in {language_name(likeliest)}, and {likeliest} {unsupported}"
        )
    if several:
        raise Refusal(400, f"the language is unclear; give source: {' or '.join(sorted(sources))}")
    return fitting[0]


def detect(models: Sequence[Served], text: str) -> dict[str, float]:
    codes = (code for each in models for code in (each.source, each.target) if code)
    return likely_languages(text, set(map(short_code, codes)))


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
        {"code": code, "name": language_name(code), "targets": sorted(targets[code])}
        for code in sorted(targets)
    ]


def _fits(asked: str | None, known: str | None) -> bool:
    """en-US fits en, but pt-PT does not fit pt_BR."""
    if not asked or not known:
        return not asked
    parts = (re.split("[-_]", code.lower()) for code in (asked, known))
    return all(one == other for one, other in zip(*parts, strict=False))
