"""Letters, spelling, capitals and untranslated sentences, with a scripted model."""

import pytest

from scripted import scripted

GERMAN, FRENCH = ("en", "de"), ("en", "fr")


@pytest.mark.parametrize(
    ("languages", "written", "expected"),
    [
        (GERMAN, "Öffnen Sie die Ölpreisbremsen-Änderung (Ägypten).", None),
        (
            FRENCH,
            "À Noël, l'œuvre a du cœur : Ça va, ma soeur.",
            "À Noël, l'œuvre a du cœur : Ça va, ma sœur.",
        ),
        (
            GERMAN,
            "Daß der Ausschuß im übrigen wußte, läßt Rußland bißchenweise blaß.",
            "Dass der Ausschuss im Übrigen wusste, lässt Russland bisschenweise blass.",
        ),
        (GERMAN, "Der große Spaß heißt Fußball: Maße, Floß, Schoß, Gefäß, saß, müßig.", None),
    ],
)
def test_letters_and_todays_spelling(languages, written, expected):
    (result,) = scripted(lambda _: written, languages).translate(
        "Something that is long enough to say this."
    )
    assert (result.text, result.warnings) == (expected or written, [])
    assert "".join(result.hypotheses[0].words) == result.text.replace(" ", "")


def test_a_name_keeps_its_spelling_and_a_word_that_stays_broken_is_named():
    book = {"Mr Keßler came.": ["Herr Keßler muß fort.", "Herr Keßler muss fort."], "No.": "XÖqq."}
    name, broken = scripted(book, GERMAN).translate(list(book), nbest=2)
    assert [each.text for each in name.hypotheses] == ["Herr Keßler muss fort."]
    assert broken.warnings == ["the translation lacks a character that the model cannot write"]


def test_capitals_are_translated_in_sentence_case():
    book = {
        "Close the NASA gate, Obama": "Schließ das NASA-Tor, Obama",
        "Nokia left": "Nokia ging",
    }
    translator = scripted(book, GERMAN)
    whole, held = translator.translate(["CLOSE THE NASA GATE, OBAMA", "{name} LEFT"])
    assert (whole.text, held.text) == ("SCHLIESS DAS NASA-TOR, OBAMA", "{name} GING")
    assert held.hypotheses[0].words == ["{name}", "GING"]
    partly = scripted(lambda text: " ".join(reversed(text.split())))
    assert partly.translate("us KEEP GOING by")[0].text == "by GOING KEEP us"
    assert partly.script.asked == ["us keep going by"]


@pytest.mark.parametrize(
    ("line", "works", "answer", "expected"),
    [
        (
            '"Come with me," she said.',
            "Come with me, she said.",
            "Come mit, sagte sie.",
            "„Come mit“, sagte sie.",
        ),
        ("Stable Content", "Stable content", "Fester Inhalt", "Fester Inhalt"),
        ("Uploaded to :page", "Uploaded to Nokia.", "Auf Nokia geladen.", "Auf :page geladen"),
        ("YES", "Yes", "Ja", "JA"),
    ],
)
def test_an_untranslated_sentence_is_tried_in_other_words(line, works, answer, expected):
    (result,) = scripted({works: answer}, GERMAN).translate(line)
    assert (result.text, result.warnings) == (expected, [])


def test_what_stays_untranslated_is_named_but_names_and_loans_are_not():
    book = {"Hello.": "Hallo.", "He said we are cold today.": "Er sagte heute, we are cold."}
    lines = ["Hello. Shut the door.", "He said we are cold today.", "Barack Obama", "Status", "PDF"]
    assert [each.warnings for each in scripted(book, GERMAN).translate(lines)] == [
        ["the translation of sentence 2 leaves 'Shut the door' untranslated"],
        ["the translation leaves 'we are cold' untranslated"],
        *[[]] * 3,
    ]


def test_other_text_in_the_sources_language_is_named_but_a_title_is_not():
    book = {
        "The lift broke.": "The hotel is a bit quiet.",
        "It was small.": "It was small and it was small.",
        "He read The Lord of the Rings.": "Er las The Lord of the Rings.",
        "What does he want?": "Was will er?",
    }
    translator = scripted(lambda x: book.get(x, "The staff is very friendly."), GERMAN)
    assert [each.warnings for each in translator.translate(list(book)[:2])] == [
        ["the translation seems to be invented"]
    ] * 2
    for result in translator.translate(list(book)[2:]):
        assert result.text == book[result.source] and "invented" not in str(result.warnings)


def test_shared_words_in_a_run_load_no_list_of_the_sources_language():
    book = {"Sie hält heute eine orange Rose in der Hand.": "She holds an orange rose in her hand."}
    translator = scripted(book, ("de", "en"))
    assert translator.translate(list(book))[0].warnings == []
    assert "words" not in vars(translator._pipeline.literacy.source)


def test_a_clean_sentence_is_searched_once():
    translator = scripted({"The dog barks.": "Der Hund bellt."}, GERMAN)
    assert translator.translate("The dog barks.")[0].text == "Der Hund bellt."
    assert translator.script.asked == ["The dog barks."]
    assert "words" not in vars(translator._pipeline.masker.literacy.source)  # no list was loaded


def test_a_label_gets_no_full_stop_and_no_untranslated_alternative():
    book = {
        "Shut the door": ["Tür zu.", "Shut the door", "Tür zu"],
        "and so on": "und usw.",
        "Crop": "- -",
    }
    label, short, empty = scripted(book, GERMAN).translate(list(book), nbest=3)
    assert [(each.text, each.words) for each in label.hypotheses] == [("Tür zu", ["Tür", "zu"])]
    assert short.text == "und usw."
    assert empty.warnings == ["the translation leaves 'Crop' untranslated"]
