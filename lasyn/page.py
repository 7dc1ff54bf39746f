"""One self-contained HTML page of translations."""

import zlib
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader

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
    rows = [
        (t, [(h, list(_words(h, t.hypotheses[0]))) for h in t.hypotheses]) for t in translations
    ]
    environment = Environment(loader=PackageLoader("lasyn", "."), autoescape=True, trim_blocks=True)
    Path(path).write_text(environment.get_template("page.html.j2").render(rows=rows), "utf-8")


def _colour(tag: str) -> str:
    if not tag[0].isalpha():
        return "hsl(0 0% 90%)"
    hue = next((hue for starts, hue in HUES.items() if tag.startswith(starts)), None)
    number = zlib.crc32(tag.encode())
    return f"hsl({number % 360 if hue is None else hue} 75% {80 + number % 10}%)"


def _words(hypothesis: Hypothesis, first: Hypothesis) -> Iterator[dict[str, Any]]:
    pairs = [list(zip(each.words, each.tags, strict=True)) for each in (first, hypothesis)]
    blocks = SequenceMatcher(None, pairs[0], pairs[1], autojunk=False).get_matching_blocks()
    kept = {index for _, start, size in blocks for index in range(start, start + size)}
    for index, (word, tag) in enumerate(pairs[1]):
        hover = tag
        if hypothesis.posteriors:
            likeliest = sorted(hypothesis.posteriors[index].items(), key=lambda pair: -pair[1])[:3]
            shares = ", ".join(f"{name} {share:.0%}" for name, share in likeliest if share >= 0.005)
            hover = f"P(word) {hypothesis.probabilities[index]:.1%}; {shares}"
        yield {
            "text": word,
            "tag": tag,
            "colour": _colour(tag),
            "hover": hover,
            "new": index not in kept,
        }
