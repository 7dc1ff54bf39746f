import pytest

from lasyn.controls.reader import Tagged
from lasyn.controls.writing import carried_over
from lasyn.text.words import Joiners, split_words


def tagged(text):
    places = split_words(text, Joiners())
    return Tagged(text, places, [text[at] for at in places], [])


@pytest.mark.parametrize("new", ["Neu Ol fließt", "Ol hier fließt", "Ol fließt heute", "Ol"])
def test_a_word_may_come_or_go_anywhere_and_the_others_keep_their_letters(new):
    found = carried_over(tagged("Öl fließt"), ["Ol", "fließt"], tagged(new))
    assert found == new.replace("Ol", "Öl")
