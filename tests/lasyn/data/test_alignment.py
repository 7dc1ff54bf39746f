import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lasyn import InputError
from lasyn.data.tagging import Tagger, align, given_words
from lasyn.text.lines import clean
from lasyn.text.subwords import UNK, Subwords
from lasyn.text.tagset import CONTINUE, END

TEXT = ["She won't go, it's fine.", "The cat in Istanbul <unk> </s> #fairseq:overwrite"] * 5
CASED, LOWERED = (Subwords.learn(TEXT, 60, lowercase) for lowercase in (False, True))


def owners(subwords, text):
    """The pieces of each word that has any, by the word's number."""
    words = given_words(text, " ".join(map(str, range(len(text.split())))))
    ids, spans = subwords.encode_with_spans(text)
    *tags, last = align(text, words, spans)
    assert last == END
    assert ids == subwords.encode(text)
    found = {}
    for piece, tag in zip(ids, tags, strict=True):
        if tag != CONTINUE:
            assert int(tag) > max(found, default=-1)
            found[int(tag)] = []
        found[max(found)].append(piece)
    return found


@given(st.lists(st.text(min_size=1), max_size=8).map(" ".join).map(clean), st.booleans())
@example("She won’t go. it´s … ﬁne İstanbul İİ 👩‍👩‍👧 a▁b ▁ ▁c end", True)
@example("She won’t go. it´s … ﬁne İstanbul İİ 👩‍👩‍👧 a▁b ▁ ▁c end", False)
@example("\u200b a \x01 b \u00ad \u0301c ¨ ▁", True)
def test_each_word_owns_the_pieces_that_it_has_alone(text, lowercase):
    subwords = LOWERED if lowercase else CASED
    alone = {n: ids for n, word in enumerate(text.split()) if (ids := subwords.encode(word))}
    assert owners(subwords, text) == alone


def test_fairseqs_special_words_are_ordinary_text():
    line = "<unk> </s> #fairseq:overwrite"
    assert min(CASED.encode(line)) > UNK
    assert CASED.decode(CASED.encode(line)) == line


def test_a_missing_spacy_model_gives_the_command():
    with pytest.raises(InputError, match="python -m spacy download xx_core_web_sm"):
        Tagger("xx_core_web_sm")


@pytest.mark.parametrize(
    ("kind", "expected"),
    [("fine", "PRP MD RB VB ."), ("universal", "PRON AUX PART VERB PUNCT")],
)
def test_a_real_spacy_model(spacy_model, kind, expected):
    text = "She won’t go."
    (words,) = Tagger(spacy_model, kind)([text])
    _, spans = LOWERED.encode_with_spans(text)
    assert [tag for tag in align(text, words, spans) if tag != CONTINUE] == [*expected.split(), END]
