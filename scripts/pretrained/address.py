"""Revising one form of address into the other, on references that come in both.

The folder controls, beside DATA, holds the address and interface sets.
"""

import re
from collections.abc import Iterator, Sequence

from trial import NAMES, Row, Trial, shipped

from lasyn.text.lines import read_lines
from transmetrics.formality import unmarked

LEVELS = ("formal", "informal")
# The cheapest trick: each pronoun for the other form's commonest one.
SWAPS = {
    ("de", "informal"): {r"\bSie\b": "du", r"\bIhnen\b": "dir", r"\bIhr": "dein"},
    ("de", "formal"): {r"\b[Dd](u|ich)\b": "Sie", r"\b[Dd]ir\b": "Ihnen", r"\b[Dd]ein": "Ihr"},
    ("fr", "informal"): {r"\b[Vv]ous\b": "tu", r"\b[Vv]otre\b": "ton", r"\b[Vv]os\b": "tes"},
    ("fr", "formal"): {
        r"\b[Tt](u|e|oi)\b": "vous",
        r"\b[Tt]['’]": "vous ",
        r"\b[Tt](on|a)\b": "votre",
        r"\b[Tt]es\b": "vos",
    },
}
ADDRESS = re.compile(r"\b(Sie|Ihnen|Ihr\w*|[Dd](u|ich|ir|ein\w*))\b")
SECOND_PERSON = re.compile(r"\b(your?|please)\b", re.IGNORECASE)


def same(text: str, reference: str, original: str, language: str) -> bool:
    """Without case and punctuation. A German verb that was changed may differ by a final e."""
    ours, wanted, old = (re.findall(r"\w+", each.lower()) for each in (text, reference, original))
    return len(ours) == len(wanted) and all(
        one == other
        or (language == "de" and other not in old and other + "e" == one)
        or (language == "de" and one not in old and one + "e" == other)
        for one, other in zip(ours, wanted, strict=True)
    )


def swapped(text: str, language: str, level: str) -> str:
    for old, new in SWAPS[language, level].items():
        text = re.sub(old, new, text)
    return text


def sets(trial: Trial) -> Iterator[tuple[str, str, list[str], dict[str, list[str]]]]:
    """Each set's name, language and sources, and its references by level."""
    for code in trial.languages:
        marked = {x: trial.lines(code, "formality", f"{x}.{code}") for x in LEVELS}
        references = {level: list(map(unmarked, lines)) for level, lines in marked.items()}
        yield "CoCoA-MT", code, trial.lines(code, "formality", "en"), references
    if "de" in trial.languages:
        yield "`address`", "de", *strings(trial, "address")


def strings(trial: Trial, name: str) -> tuple[list[str], dict[str, list[str]]]:
    def lines(suffix: str) -> list[str]:
        return list(read_lines(trial.data.parent / "controls" / name / f"{trial.split}.{suffix}"))

    return lines("en"), {level: lines(f"{level}.de") for level in LEVELS}


def exactness(trial: Trial, misses: list[str]) -> Iterator[Row]:
    for name, code, sources, references in sets(trial):
        for level, other in (LEVELS[::-1], LEVELS):
            drafts, wanted = references[other], references[level]
            found = shipped(code).revise(drafts, sources, formality=level)
            systems: dict[str, Sequence[str]] = {
                "`revise`": [each.text for each in found],
                "without the source": [
                    x.text for x in shipped(code).revise(drafts, formality=level)
                ],
                "pronouns swapped": [swapped(each, code, level) for each in drafts],
                "unchanged": drafts,
            }
            right = {
                system: [same(*each, code) for each in zip(texts, wanted, drafts, strict=True)]
                for system, texts in systems.items()
            }
            misses += [
                "\n".join([f"{level}: {each.status}", each.source, draft, each.text, reference, ""])
                for each, draft, reference, good in zip(
                    found, drafts, wanted, right["`revise`"], strict=True
                )
                if not good
            ]
            row = {"text": name, "language": NAMES[code], "to": level, "lines": len(drafts)}
            yield row | {system: sum(each) / len(each) for system, each in right.items()}


def checking(trial: Trial, misses: list[str]) -> Iterator[Row]:
    """The lines that `--check` lists are those whose status is not `already`."""
    sources, both = strings(trial, "interface")
    # Chosen without our rules: no pronoun of address on either side, and one text for both forms.
    rows = zip(sources, *both.values(), strict=True)
    nobody = [
        (x, y) for x, y, z in rows if y == z and not (ADDRESS.search(y) or SECOND_PERSON.search(x))
    ]
    sources, references = strings(trial, "address")
    for level, other in (LEVELS[::-1], LEVELS):
        row: dict[str, object] = {"to": level}
        for title, pairs in (
            ("addresses nobody", nobody),
            ("in the wrong form", list(zip(sources, references[other], strict=True))),
            ("in the right form", list(zip(sources, references[level], strict=True))),
        ):
            found = shipped("de").revise(
                [y for _, y in pairs], [x for x, _ in pairs], formality=level
            )
            listed = [each.status != "already" for each in found]
            row[title] = f"{sum(listed)} of {len(pairs)}"
            misses += [
                f"{title} {level}\n{each.source}\n{draft}\n{each.text}\n"
                for each, (_, draft), flag in zip(found, pairs, listed, strict=True)
                if flag != (title == "in the wrong form")
            ]
        yield row


if __name__ == "__main__":
    trial, misses = Trial(__doc__), list[str]()
    table = list(exactness(trial, misses))
    trial.table("address", table, dict.fromkeys(list(table[0])[4:], ".1%"))
    if "de" in trial.languages:
        trial.table("check", list(checking(trial, misses)), {})
    (trial.work / "address-misses.txt").write_text("\n".join(misses), "utf-8")
