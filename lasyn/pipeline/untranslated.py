"""Telling when the model has copied its source, or written something else in its language."""

from itertools import groupby

from lasyn.pipeline.frame import Frame, prose_words
from lasyn.pipeline.literacy import Literacy

RUN = 3  # copied words in a row that are suspect in any sentence
COMMON_SHARE = 0.1  # of a text's words, from which its language is looked into


def left_over(frame: Frame, text: str, literacy: Literacy) -> list[str]:
    """The sentence's words that `text` has not translated.

    Names and loans are copied too, so a word counts only if the source language alone has it, and
    if most of the sentence or a run of lowercase words was copied.
    """
    sentence = [each for each in prose_words(frame.text) if len(each) > 1]
    source, stand_ins = {x.lower() for x in sentence}, {x.text.lower() for x in frame.stand_ins}
    words = [x for x in prose_words(text) if len(x) > 1 and x.lower() not in stand_ins]
    if in_source_language(frame.plain, text, literacy):
        return sentence
    if not any(map(str.isalnum, text)):
        return sentence  # it wrote nothing, or only punctuation
    runs = [list(run) for copied, run in groupby(words, lambda x: x.lower() in source) if copied]
    copied = [each for run in runs for each in run]
    lowercase = set(filter(str.islower, sentence))
    # The word lists take a second to load, so the counts come first.
    mostly = copied and 2 * len({each.lower() for each in copied}) > len(source)
    runs = [run for run in runs if len(run) >= RUN and len(lowercase.intersection(run)) > 1]
    if literacy.source.code == literacy.target.code:
        return []

    def shared(word: str) -> bool:
        return word in literacy.target.words or word.lower() in literacy.target.words

    runs = [run for run in runs if not all(map(shared, lowercase.intersection(run)))]
    if not (mostly or runs):
        return []
    if not literacy.source.words:
        return copied if len(copied) == len(words) >= RUN and lowercase else []

    def foreign(word: str) -> bool:
        if word.lower() not in literacy.source.words:
            return False
        is_name = (
            word.lower() not in lowercase and not word.islower() and word in literacy.source.words
        )
        return not (is_name or shared(word))

    unchanged = words == sentence and len(words) > 1 and any(map(literacy.source.knows, lowercase))
    if mostly and (unchanged or any(map(foreign, copied))):
        return copied
    return [x for run in runs if any(foreign(x) for x in run if x in lowercase) for x in run]


def in_source_language(sentence: str, text: str, literacy: Literacy) -> bool:
    """Whether `text` is in the source's language, with words that the sentence does not have."""
    source, target, words = literacy.source, literacy.target, prose_words(text.lower())
    common = set(source.orthography.common.split())
    share = sum(each in common for each in words) / max(1, len(words))
    if source.code == target.code or share < COMMON_SHARE:
        return False
    given = set(prose_words(sentence.lower()))
    if given.issuperset(words) or not target.words:
        return False
    # A word list may have the other language's commonest words, from titles.
    foreign = [x for x in words if x in common or (x in source.words and x not in target.words)]
    native = [x for x in words if target.knows(x) and not source.knows(x)]
    return len(foreign) > 2 * len(native) and len(foreign) > 1 and not given.issuperset(foreign)
