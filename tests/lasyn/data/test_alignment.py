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


@pytest.mark.parametrize(
    "line",
    ["10⁶ m² or 1½ kg… ™ ﬁne", "你好，世界？（是）", "می\u200cخواهم بروم", "👩\u200d👧 ＜unk＞ №5"],
)
def test_learnt_pieces_give_the_text_back(line):
    subwords = Subwords.learn([line] * 3, 60, lowercase=False)
    assert subwords.decode(subwords.encode(clean(line))) == line


def test_unseen_characters_are_respelt_or_named():
    assert CASED.encode("ﬁne ｃａｔ") == CASED.encode("fine cat")
    assert LOWERED.encode("ＣＡＴ") == LOWERED.encode("cat")
    assert CASED.unknown("ﬁne cat") == ""
    assert LOWERED.unknown("Cat 你好你 Привет 🙂") == "你好Привет🙂"


@pytest.mark.parametrize("kind", ["universal", "morph"])
def test_universal_tags_are_those_of_spacys_whole_pipeline(spacy_model, kind):
    import spacy

    lines = ["A man has a dog that is running.", "A teenage boy on a bicycle does tricks."]
    whole = [[token.pos_ for token in doc] for doc in spacy.load(spacy_model).pipe(lines)]
    found = Tagger(spacy_model, kind)(lines)
    assert [[word.tag.split("/")[0] for word in words] for words in found] == whole


def test_a_long_line_is_tagged_in_parts(spacy_model):
    line = " ".join(["The dog runs ."] * 400)
    first, words, last = Tagger(spacy_model)(["Go", line, "x" * 6000])
    assert [word.end for word in words] == [word.end for word in given_words(line, "X " * 1600)]
    assert [word.tag for word in words[-4:]] == ["DT", "NN", "VBZ", "."]
    assert (first[-1].end, last[-1].end) == (2, 6000)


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
