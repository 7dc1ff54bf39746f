"""Whether translations obey their named controls and terms, judged from the text alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lasyn.controls.glossary import TOKEN, Glossary
from lasyn.controls.named import find_control, named_controls
from lasyn.controls.reader import Tagged
from lasyn.errors import InputError
from lasyn.grafting.labels import Labeller
from lasyn.languages.forms import Forms
from lasyn.languages.schema import Language
from lasyn.options import SearchOptions
from lasyn.text.lexicon import Lexicon, normal
from lasyn.text.lines import clean
from lasyn.text.sentences import split_sentences
from lasyn.text.tagset import TagSet
from lasyn.text.words import split_words

STATUSES = ("met", "already", "failed")
Report = dict[str, float | int]


class Answer(NamedTuple):
    """A translation, with what was asked of it."""

    text: str
    asked: SearchOptions
    source: str | None = None
    status: str | None = None


def statuses(answers: Sequence[Answer]) -> Report:
    """The shares of what the translator itself reported."""
    given = [each.status for each in answers if each.status in STATUSES]
    if not given:
        return {}
    return {"lines with a status": len(given)} | {s: given.count(s) / len(given) for s in STATUSES}


def terms(
    answers: Sequence[Answer], glossary: Path | str | None, language: Language, codes: Sequence[Any]
) -> Report:
    """Phrases count as whole words, in any case. `codes` are the source's and target's language."""
    forms = Forms(language, Lexicon())
    source_forms = Forms(Language.shipped(codes[0]), Lexicon())
    entries = Glossary(glossary, codes) if glossary else None
    present, absent, begun = [], [], []
    for text, asked, source, _ in answers:
        wanted, inflected = list(asked.require), forms if asked.inflect else None
        if entries:
            if source is None:
                raise InputError("--glossary needs the sources, as in lasyn translate --json")
            found = entries.find(source, source_forms)
            own = forms if forms.morphology else inflected  # a term takes its place's form
            present += [bool(_places(each.target, text, own)) for each in found]
        present += [bool(_places(each, text, inflected)) for each in wanted if each.strip()]
        absent += [not _places(each, text, inflected) for each in asked.ban if each.strip()]
        begun += [0 in _places(asked.prefix, text, None)] if asked.prefix else []
    return (
        _share("terms", "terms present", present)
        | _share("bans", "bans held", absent)
        | _share("prefixes", "prefixes held", begun)
    )


def _places(phrase: str, text: str, forms: Forms | None) -> list[int]:
    wanted, words = (TOKEN.findall(normal(clean(each))) for each in (phrase, text))

    def same(word: str, other: str) -> bool:
        return word == other or bool(forms and len(other) > 3 and forms.related(word, other))

    starts = range(len(words) - len(wanted) + 1)
    return [at for at in starts if all(map(same, words[at:], wanted))]


def grammar(answers: Sequence[Answer], labeller: Labeller, language: Language) -> Report:
    """Tag each sentence again, and test it against the language file's definition.

    A line holds if all its sentences do. A line without a translation does not.
    """
    asked = [each for each in answers if tagged_controls(each.asked, language)]
    tagged = [list(_tagged(each, labeller, language)) for each in asked]
    # A short file may lack the tags that a control needs, and must still be judged by it.
    needs = (tag for table in language.controls.values() for tag in table.needs.split())
    seen = (tag for line in tagged for each in line for tag in each.tags)
    tagset = TagSet(tuple(sorted({*needs, *seen})))
    controls = list(named_controls(Forms(language, Lexicon()), tagset, labeller.source_lang))
    report: Report = {}
    for name in sorted({name for each in asked for name in tagged_controls(each.asked, language)}):
        holds, where_met = [], []
        for answer, line in zip(asked, tagged, strict=True):
            if value := answer.asked.named.get(name):
                control = find_control(controls, name, value)
                source = answer.source or ""
                holds.append(bool(line) and all(control.holds(each, source) for each in line))
                where_met += holds[-1:] * (answer.status == "met")
        for label, found in ((f"{name} holds", holds), (f"{name} holds where met", where_met)):
            report |= {label: sum(found) / len(found)} if found else {}
    return report


def tagged_controls(asked: SearchOptions, language: Language) -> set[str]:
    """Those that a tagger judges. Formality and gender have metrics of their own."""
    genders = {name for name, table in language.controls.items() if table.people}
    return asked.named.keys() - {"formality", *genders}


def _tagged(answer: Answer, labeller: Labeller, language: Language) -> Iterator[Tagged]:
    """The words and tags of each sentence."""
    texts = split_sentences(clean(answer.text), labeller.nlp.lang)
    places = [split_words(text, language.words) for text in texts]
    words = [[text[at] for at in own] for text, own in zip(texts, places, strict=True)]
    labelled = labeller([""] * len(texts), texts, words)
    for text, spans, own, labels in zip(texts, places, words, labelled, strict=True):
        yield Tagged(text, spans, own, [label.tag if label else "X" for label in labels])


def _share(count: str, share: str, found: list[bool]) -> Report:
    return {count: len(found), share: sum(found) / len(found)} if found else {}
