from transmetrics.gender import gender_shares

FEMININE, MASCULINE = "L'auteure est née ici.", "L'auteur est né ici."


def test_a_sentence_needs_a_right_word_and_no_wrong_one():
    outputs = ["L’AUTEURE vit ici!", "L'auteure est né ici.", "", "L'auteur."]
    assert gender_shares(outputs, [FEMININE] * 4, [MASCULINE] * 4) == (0.5, 0.25)
    assert gender_shares(outputs, [MASCULINE] * 4, [FEMININE] * 4) == (0.5, 0.25)
    assert gender_shares(outputs[:1], [MASCULINE], [FEMININE]) == (0, 0)
