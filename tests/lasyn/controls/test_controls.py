"""The controls on the shipped models, with sentences written for these tests."""

from functools import cache

import pytest

import lasyn
from lasyn.errors import InputError

load = cache(lasyn.load)
GERMAN, FRENCH, CAPTIONS = "t5-small-en-de", "t5-small-en-fr", "multi30k-de-en"
PAPER, BUDGET = "My sister reads the newspaper.", "The committee approved the budget."
CASES = {
    GERMAN: [
        (PAPER, {"tense": "past"}, "Meine Schwester las die Zeitung."),
        (PAPER, {"tense": "future"}, "Meine Schwester wird die Zeitung lesen."),
        (BUDGET, {"tense": "present"}, "Der Ausschuss nimmt den Haushalt an."),
        (
            PAPER,
            {"voice": "passive", "tense": "past"},
            "Die Zeitung wurde von meiner Schwester gelesen.",
        ),
        ("The book is read by the children.", {"voice": "active"}, "Die Kinder lesen das Buch."),
        ("Can you help me?", {"formality": "informal"}, "Kannst du mir helfen?"),
        (
            "If you want, you can take my bike.",
            {"formality": "formal"},
            "Wenn Sie wollen, können Sie mein Fahrrad nehmen.",
        ),
        (PAPER, {"ban": "Zeitung"}, "Meine Schwester liest die Tageszeitung."),
        (BUDGET, {"require": "gebilligt"}, "Der Ausschuss hat den Haushalt gebilligt."),
    ],
    FRENCH: [
        ("Do you like cats?", {"formality": "informal"}, "Tu aimes les chats?"),
        ("We defend democracy.", {"tense": "future"}, "Nous défendrons la démocratie."),
        ("Tom bought a dog.", {"voice": "passive"}, "Un chien a été acheté par Tom."),
    ],
    CAPTIONS: [
        ("Ein Hund läuft.", {"tense": "past"}, "a dog ran."),
        ("Ein Mann schläft.", {"tense": "future"}, "a man will be sleeping."),
        ("Ein Mann trägt einen Hut.", {"voice": "passive"}, "a hat is being worn by a man."),
    ],
}


@pytest.mark.parametrize("name", CASES)
def test_each_line_gets_its_own_request(name):
    sources, requests, wanted = zip(*CASES[name], strict=True)
    results = load(name).translate(sources, requests=requests)
    assert [(each.status, each.text) for each in results] == [("met", text) for text in wanted]
    assert all(each.free.text != each.text for each in results)


def test_what_needs_no_change_or_cannot_have_it_stays_free():
    sources = [BUDGET, BUDGET, "He is tired.", PAPER]
    requests = [{"tense": "past"}, {"formality": "informal"}, {"voice": "passive"}]
    results = load(GERMAN).translate(sources, requests=[*requests, {"require": "猫"}])
    assert [each.status for each in results] == ["already", "already", "failed", "failed"]
    assert [each.text for each in results] == [r.text for r in load(GERMAN).translate(sources)]
    assert "could not meet --voice passive" in results[2].warnings[0]
    assert "cannot write '猫'" in results[3].warnings[0]


def test_a_wish_that_would_cost_the_meaning_fails():
    cases = [
        ("My sister bought a car.", {"ban": "Schwester"}),
        ("My brother lives here.", {"ban": "Bruder"}),
        ("He lives in Austria.", {"ban": "Österreich"}),
        ("You have messages.", {"require": "{count}"}),
        ("You have messages.", {"require": "<extra_id_0>"}),
    ]
    sources, requests = zip(*cases, strict=True)
    results = load(GERMAN).translate(sources, requests=requests)
    free = load(GERMAN).translate(sources)
    assert [(x.status, x.text) for x in results] == [("failed", each.text) for each in free]
    (result,) = load(GERMAN).translate("Delivery terms", prefix="Heute")
    assert (result.status, result.text) == ("met", f"Heute {result.free.text}")
    assert load(GERMAN).translate("It rains.", ban="▁")[0].status == "already"


def test_a_glossary_a_prefix_and_an_inflected_term(tmp_path):
    (tmp_path / "terms.tsv").write_text("budget\tEtat\nnewspaper\tIllustrierte\n")
    (result,) = load(GERMAN).translate(BUDGET, glossary=tmp_path / "terms.tsv")
    assert result.text == "Der Ausschuss hat den Etat angenommen."
    (result,) = load(GERMAN).translate("We will meet tomorrow.", prefix="Morgen")
    assert result.text.startswith("Morgen werden wir ")
    (result,) = load(GERMAN).translate(BUDGET, require="billigen", inflect=True)
    assert result.text == "Der Ausschuss hat den Haushalt gebilligt."


def test_a_pattern_with_care_adds_no_sentence_and_keeps_names_and_numbers():
    options = {"tag_pattern": "_* _/Past _*", "keep_meaning": True}
    (result,) = load(GERMAN).translate("Tom has 3 dogs.", **options)
    assert (result.status, result.text) == ("met", "Tom hatte 3 Hunde.")


def test_variants_differ_in_construction():
    (result,) = load(GERMAN).translate(BUDGET, variants=5)
    texts = {each.text for each in result.hypotheses}
    assert len(texts) == 5
    assert "Der Ausschuss nahm den Haushalt an." in texts
    assert "Der Haushalt wurde vom Ausschuss angenommen." in texts


def test_a_request_that_cannot_be_made_is_refused():
    with pytest.raises(InputError, match="has no --formality"):
        load(CAPTIONS).translate("Hallo.", formality="formal")
    with pytest.raises(InputError, match="is asked for, but 'dog' is banned"):
        load(CAPTIONS).translate("Hallo.", require="a dog", ban="dog")
