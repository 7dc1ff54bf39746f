"""Telling when the model has copied its source instead of translating it."""

from itertools import groupby

from lasyn.pipeline.frame import Frame, prose_words
from lasyn.pipeline.literacy import Literacy

RUN = 3  # copied words in a row that are suspect in any sentence


def left_over(frame: Frame, text: str, literacy: Literacy) -> list[str]:
    """The sentence's words that `text` has not translated.

    Names and loans are copied too, so a word counts only if the source language alone has it, and
    if most of the sentence or a run of lowercase words was copied.
    """
    sentence = [each for each in prose_words(frame.text) if len(each) > 1]
    source, stand_ins = {x.lower() for x in sentence}, {x.text.lower() for x in frame.stand_ins}
    words = [x for x in prose_words(text) if len(x) > 1 and x.lower() not in stand_ins]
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
