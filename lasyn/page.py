"""One self-contained HTML page of translations."""

import zlib
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

from lasyn.files import staged_file
from lasyn.results import Hypothesis, Translation

# Hues by the start of a Penn, STTS or universal tag, so that related tags look alike.
HUES = {
    ("NN", "NE", "NOUN", "PROPN"): 210,
    ("V", "MD", "AUX"): 5,
    ("JJ", "ADJ"): 130,
    ("DT", "DET", "ART", "PDT"): 50,
    ("IN", "ADP", "AP", "TO", "RP"): 280,
    ("PRP", "PRON", "PP", "W", "EX"): 175,
    ("RB", "ADV"): 90,
    ("CC", "KO", "SCONJ"): 320,
    ("CD", "NUM", "CARD"): 30,
}


def write_page(translations: Sequence[Translation], path: Path | str) -> None:
    """Hovering shows probabilities if the translations were made with `posteriors=True`."""
    rows = [(each, list(_lines(each))) for each in translations]
    environment = Environment(loader=PackageLoader("lasyn", "."), autoescape=True, trim_blocks=True)
    with staged_file(Path(path)) as file:
        file.write(environment.get_template("page.html.j2").render(rows=rows).encode())


def colour(tag: str) -> str:
    if not tag[0].isalpha():
        return "hsl(0 0% 90%)"
    hue = next((hue for starts, hue in HUES.items() if tag.startswith(starts)), None)
    number = zlib.crc32(tag.encode())
    return f"hsl({number % 360 if hue is None else hue} 75% {80 + number % 10}%)"


def changed(items: Sequence[Hashable], before: Sequence[Hashable]) -> list[int]:
    """The places in `items` that are new since `before`."""
    blocks = SequenceMatcher(None, before, items, autojunk=False).get_matching_blocks()
    kept = {index for _, start, size in blocks for index in range(start, start + size)}
    return [index for index in range(len(items)) if index not in kept]


def _lines(translation: Translation) -> Iterator[dict[str, Any]]:
    """The free translation if a control changed it, then each hypothesis."""
    free, hypotheses = translation.free, translation.hypotheses
    if free and hypotheses:
        lost = changed(free.words, hypotheses[0].words)
        yield {"label": "free", "words": list(_words(free, lost, "lost"))}
    for each in hypotheses:
        if free:
            new = changed(each.words, free.words)
        else:
            new = changed(*(list(zip(h.words, h.tags, strict=True)) for h in (each, hypotheses[0])))
        yield {"label": f"{each.score:.2f}", "words": list(_words(each, new, "new"))}


def _words(hypothesis: Hypothesis, marked: list[int], mark: str) -> Iterator[dict[str, Any]]:
    for index, (word, tag) in enumerate(zip(hypothesis.words, hypothesis.tags, strict=True)):
        hover = tag
        if hypothesis.posteriors:
            likeliest = sorted(hypothesis.posteriors[index].items(), key=lambda pair: -pair[1])[:3]
            shares = ", ".join(f"{name} {share:.0%}" for name, share in likeliest if share >= 0.005)
            hover = f"P(word) {hypothesis.probabilities[index]:.1%}; {shares}"
        yield {
            "text": word,
            "tag": tag,
            "colour": colour(tag),
            "hover": hover,
            "mark": mark if index in marked else "",
        }
