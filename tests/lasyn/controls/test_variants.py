"""The picker and the screen without a model, and then the shipped German model's variants."""

import pytest

import lasyn
from lasyn.controls.reader import Tagged
from lasyn.controls.variants import only_inflected
from lasyn.search.variants import Member, pick_variants

CAR = "My sister bought a beautiful car."
FIRST = "Tom/NE kauft/VVFIN/3 ihr/PPER zwei/CARD rote/ADJA Autos/NN ./$."


@pytest.fixture(scope="module")
def german():
    return lasyn.load("t5-small-en-de")


def tagged(text):
    words, tags = zip(*(each.split("/", 1) for each in text.split()), strict=True)
    return Tagged(" ".join(words), [], list(words), list(tags))


def texts(result):
    return [each.text for each in result.hypotheses]


def test_new_constructions_come_first_and_punctuation_makes_no_variant():
    shapes = ["a/A b/B ./.", "a/A b/B", "c/A b/B ./.", "a/A ,/, b/B ./.", "b/B b/B", "b/B a/A ./."]
    pool = [Member.of(*tagged(each)[2:], -at) for at, each in enumerate(shapes)]
    assert pick_variants(pool, 9, 0.0) == [0, 5, 4, 2]
    assert pick_variants(pool, 2, 0.0, lambda at, picked: at != 5) == [0, 4]
    assert pick_variants(pool, 2, 0.0, alike=lambda at, other: at != 2) == [0, 2]
    assert pick_variants([], 2, 0.0) == []


def test_diversity_trades_score_for_fewer_shared_words():
    rows = [("a b c d", 0), ("a b c e", -0.1), ("e f g h", -0.2)]
    pool = [Member.of(words.split(), "XXXX", score) for words, score in rows]
    assert [pick_variants(pool, 2, each) for each in (0.0, 0.5)] == [[0, 1], [0, 2]]


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("Autos", "Wagen", None),
        ("kauft/VVFIN/3 ihr/PPER", "besorgt/VVFIN/3 ihr/PPER", None),
        ("Tom", "Tim", "a name"),
        ("zwei", "drei", "a number"),
        ("./$.", "?/$.", "the kind of sentence"),
        ("./$.", "nicht/PTKNEG ./$.", "a negation"),
        ("rote", "unrote", "a negation"),
        ("ihr", "ihm", "a pronoun"),
        ("ihr", "Ihr", "a pronoun"),
        ("kauft", "kaufen", "person or number"),
        ("./$.", "ab/PTKVZ ./$.", "a particle"),
        ("rote/ADJA ", "", "lose “rote”"),
        ("rote/ADJA", "neue/ADJA rote/ADJA", "“neue”"),
        ("rote/ADJA", "rote/ADJA rote/ADJA", "repeats"),
        ("kauft/VVFIN/3 ", "", "no verb"),
        ("./$.", "können/VMINF ./$.", "modal verb"),
        ("Autos", "Autrox", "not in the dictionary"),
    ],
)
def test_a_rewording_says_what_the_first_translation_says(german, old, new, fault):
    pair = tagged(FIRST), tagged(FIRST.replace(old, new))
    found = german._pipeline.varier.screen.fault("Tom buys her two red cars.", *pair)
    assert fault in found if fault else found is None


def test_a_rewording_may_add_only_what_the_source_has_room_for(german):
    fault = german._pipeline.varier.screen.fault
    short = tagged("Warte/VVIMP hier/ADV ./$.")
    long = tagged("Warte/VVIMP hier/ADV einen/ART Moment/NN ./$.")
    assert fault("Wait here a moment.", short, long) is None
    assert "Moment" in fault("Wait here.", short, long)
    assert "adverb" in fault("Wait here.", short, tagged("Warte/VVIMP ./$."))


def test_a_possessive_follows_its_noun_and_a_preposition_is_not_just_swapped(german):
    def fault(other):
        first = "Er/PPER sitzt/VVFIN in/APPR seinem/PPOSAT Auto/NN"
        pair = tagged(first), tagged(f"Er/PPER sitzt/VVFIN {other}")
        return german._pipeline.varier.screen.fault("He sits in his car", *pair)

    assert fault("in/APPR seiner/PPOSAT Limousine/NN") is None
    assert "a pronoun" in fault("in/APPR meinem/PPOSAT Wagen/NN")
    assert "a preposition" in fault("auf/APPR seinem/PPOSAT Auto/NN")


def test_other_forms_of_the_same_words_are_no_variant(german):
    forms, first = german._pipeline.editor.forms, ["ein", "rotes", "Auto"]
    assert only_inflected(first, ["eine", "rote", "Auto", "."], forms)
    assert not only_inflected(first, ["ein", "roter", "Wagen"], forms)


def test_no_variant_is_the_source_or_changes_a_number_or_a_placeholder(german):
    lines = [CAR, "12345", "We sent %d letters to {name} in 2019.", "You're on the wrong road."]
    car, number, letters, road = german.translate(lines, variants=5)
    assert len(texts(car)) >= 3 and not any("sister" in each for each in texts(car))
    assert len({tuple(each.tags) for each in car.hypotheses}) >= 3
    assert texts(number) == ["12345"]
    assert number.warnings == ["found only 1 of 5 variants that keep the meaning"]
    assert len(texts(letters)) > 1
    assert all(x.count(kept) == 1 for x in texts(letters) for kept in ("%d", "{name}", "2019"))
    assert not any(" sie" in each for each in texts(road))


def test_variants_survive_a_ban_a_term_and_a_control(german):
    requests = [{"ban": ["Auto"]}, {"require": ["Fahrzeug"]}, {"voice": "active"}]
    results = banned, required, active = german.translate([CAR] * 3, requests=requests, variants=3)
    for each in results:
        assert each.status != "failed" and len(set(texts(each))) == 3
        assert len({tuple(x.tags) for x in each.hypotheses}) == 3
    assert not any("Auto" in each.words for each in banned.hypotheses)
    assert all("Fahrzeug" in each.words for each in required.hypotheses)
    assert not any("wurde" in each.words for each in active.hypotheses)


def test_five_variants_are_built_in_five_ways_and_keep_the_polite_capital(german):
    car, password = german.translate([CAR, "You can change your password later."], variants=5)
    assert set(texts(car)) == {
        "Meine Schwester kaufte ein schönes Auto.",
        "Meine Schwester hat ein schönes Auto gekauft.",
        "Ein schönes Auto kaufte meine Schwester.",
        "Ein schönes Auto hat meine Schwester gekauft.",
        "Ein schönes Auto wurde von meiner Schwester gekauft.",
    }
    assert len(texts(password)) == 5 and not password.warnings
    assert all({"Sie", "Ihr"} <= set(each.words) for each in password.hypotheses)


def test_a_faulty_first_translation_is_not_rebuilt(german):
    (result,) = german.translate(["In the living room there was a huge spider."], variants=4)
    assert "eine riesige Spinnen" in result.text
    assert len(texts(result)) == 4 and not any("Spinnen" in each for each in texts(result)[1:])


def test_placeholders_without_numbers_keep_their_order(german):
    (result,) = german.translate(["We sent %s to %d people yesterday."], variants=8)
    assert len(texts(result)) > 3
    assert all(each.index("%s") < each.index("%d") for each in texts(result))
