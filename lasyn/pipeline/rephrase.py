"""Other ways to show a sentence to the model, which make no difference to its meaning."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from lasyn.pipeline.frame import CAPITALS, Frame, prose_words
from lasyn.pipeline.literacy import KnownLanguage
from lasyn.pipeline.segment import Draft
from lasyn.text.coded import CLOSE, OPEN, SLOT
from lasyn.text.sentences import split_sentences

MOST_RUNS = 20  # of words in capitals, in one sentence
LABEL = 8  # words, at most
ACRONYM = 3  # letters, up to which a word in capitals may well be one
LETTERS = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
CAPITAL_RUN = re.compile(r"(?<![\w'’-])[A-ZÀ-Þ][A-ZÀ-Þ'’-]*(?:,? [A-ZÀ-Þ][A-ZÀ-Þ'’-]*)+(?![\w-])")
QUOTED = re.compile(
    r"(?<!\w)(?:\"[^\"]+\"|“[^”]+”|„[^“”]+[“”]|«[^»]+»|»[^«]+«|['‘](?:[^'’]|['’](?=\w))+['’])(?!\w)"
)
QUOTE_MARKS = re.compile('["“”„«»]')


def without_capitals(frame: Frame, source: KnownLanguage, surely: bool = False) -> Frame:
    """In sentence case, noting what to write in capitals. A short word stays unless `surely`."""
    text = frame.text
    if text.isupper():
        if surely or sum(map(len, prose_words(text))) > ACRONYM:
            new = _sentence_case(text, source)
            return frame if new == text else replace(frame, text=new, capitals=True)
        return frame
    for run in reversed(list(islice(CAPITAL_RUN.finditer(text), MOST_RUNS))):
        known = [each for each in prose_words(run[0]) if each.lower() in source.words]
        if sum(len(each) >= ACRONYM for each in known) > 1:
            start, last = run.start(), run.end() - 1
            new = _sentence_case(run[0], source, starts=not prose_words(text[:start]))
            frame = replace(frame, text=frame.text[:start] + new + frame.text[run.end() :])
            opened = start, OPEN + new[0], (CAPITALS, new[0])
            frame = frame.rewritten([opened, (last, new[-1] + CLOSE, (new[-1], CAPITALS))])
    return frame


def _sentence_case(text: str, source: KnownLanguage, starts: bool = True) -> str:
    """A word that the language lacks is taken for an acronym, and stays."""
    first = re.search(rf"\w|{SLOT}", text) if starts else None

    def recased(match: re.Match[str]) -> str:
        word, stem = match[0], re.split("['’]", match[0])[0]
        low = not source.words or stem.lower() in source.words or word.lower() in source.words
        if word == "I" or not (low or stem.capitalize() in source.words):
            return word
        opens = first and match.start() == first.start()
        new = word.lower() if low and not opens and stem != "I" else word.capitalize()
        return new if len(new) == len(word) else word

    return LETTERS.sub(recased, text)


def rephrasings(frame: Frame, source: KnownLanguage, target: KnownLanguage) -> Iterator[Frame]:
    """For a sentence that came back untranslated, the mildest first."""
    for change in (
        lambda: without_capitals(frame, source, surely=True),
        lambda: unquoted(frame, target),
        lambda: _without_title_case(frame, source),
        lambda: replace(frame, stop="." * bool(re.search(rf"[\w{SLOT}]\Z", frame.plain))),
        lambda: _with_small_initial(frame, source),
    ):
        if (new := change()) != frame:
            yield (frame := new)


def unquoted(frame: Frame, target: KnownLanguage) -> Frame:
    """Quotations become elements. The model often copies speech that has its marks."""
    edits: list[tuple[int, str, tuple[str, ...]]] = []
    for match in QUOTED.finditer(frame.text):
        inside = re.sub(f"[^{OPEN}{CLOSE}]", "", match[0])
        while OPEN + CLOSE in inside:
            inside = inside.replace(OPEN + CLOSE, "")
        if not inside:
            left, right = target.orthography.quotes or (match[0][0], match[0][-1])
            last = match.end() - 1
            edits += (match.start(), OPEN, (left,)), (last, CLOSE, (right,))
            if match[0][-2] == ",":  # only English has the clause's comma inside
                edits[-1:] = (last - 1, CLOSE, (right,)), (last, ",", (",",))
    return frame.rewritten(edits) if edits else frame


def drops_a_quote(frame: Frame, text: str) -> bool:
    before, after = (len(QUOTE_MARKS.findall(each)) for each in (frame.text, text))
    return bool(before and not before % 2 and after % 2)


def _without_title_case(frame: Frame, source: KnownLanguage) -> Frame:
    """A word that is also a name keeps its capital."""
    first = re.search(rf"\w|{SLOT}", frame.text)

    def lowered(match: re.Match[str]) -> str:
        word, low = match[0], match[0].lower()
        common = word[1:].islower() and low in source.words and word not in source.words
        later = first and match.start() > first.start()
        return low if common and later and len(low) == len(word) else word

    return replace(frame, text=LETTERS.sub(lowered, frame.text))


def _with_small_initial(frame: Frame, source: KnownLanguage) -> Frame:
    first = LETTERS.match(frame.text)
    if not (first and first[0].istitle() and first[0].lower() in source.words):
        return frame
    return replace(frame, text=frame.text[0].lower()[0] + frame.text[1:], initial=True)


def with_capital(draft: Draft) -> Draft:
    reading = draft.reading
    if reading and reading.words:
        first = reading.words[0]
        reading = replace(reading, words=[first[:1].upper() + first[1:], *reading.words[1:]])
    return Draft(draft.text[:1].upper() + draft.text[1:], reading)


def without_stop(draft: Draft, frame: Frame, language: str) -> Draft:
    """A label or a message that has no full stop gets none, though models like to add one."""
    source, text = frame.plain.removesuffix(frame.stop), draft.text
    label = frame.stop or frame.stand_ins or len(source.split()) <= LABEL
    if not (label and source[-1:].isalnum() and (last := re.search(r"(\w+) ?\.\Z", text))):
        return draft
    if last[1].isalpha() and len(split_sentences(f"{last[1]}. Ab", language)) < 2:
        return draft  # an abbreviation
    if reading := draft.reading:
        words = [*reading.words[:-1], *filter(None, [reading.words[-1].removesuffix(".")])]
        reading = replace(reading.of_words(range(len(words))), words=words)
    return Draft(text[: last.end(1)], reading)
