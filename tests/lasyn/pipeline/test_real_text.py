"""Strings as people bring them, with the shipped models."""

import re

import pytest

import lasyn
from lasyn.pipeline.align import align


@pytest.fixture(scope="module")
def german():
    return lasyn.load("t5-small-en-de")


def texts(results):
    assert [(each.error, each.warnings) for each in results] == [(None, [])] * len(results)
    return [each.text for each in results]


def test_plain_strings(german):
    wanted = {
        "Your order {order_id} ships on {date}.": r"Ihre .*\{order_id\} .*\{date\}.*",
        "Add %(name)s": r"(Fügen Sie )?%\(name\)s hinzu(fügen)?",
        "The cake is ready 🎂 Come to the kitchen.": r"Der Kuchen ist \w+ 🎂 Komm.* Küche\.",
        "😀": "😀",
        "Open the window.": r"Öffnen Sie das Fenster\.",
        "Austria exports oil.": r"Österreich exportiert Öl\.",
        "The committee approved the budget.": r"Der Ausschuss .*",
        "KEEP THIS DOOR CLOSED AT NIGHT": "HALTEN SIE DIESE TÜR [^a-z]*GESCHLOSSEN",
        '"Take your coat with you," she said, "or you will be cold."': (
            "„Nehmen Sie .* mit“, sagte sie, „oder .* kalt .*“"
        ),
        "Uploaded to :pageLink": "Hochgeladen .*:pageLink",
    }
    results = german.translate(list(wanted), posteriors=True)
    for text, pattern, result in zip(texts(results), wanted.values(), results, strict=True):
        assert re.fullmatch(pattern, text)
        (best,) = result.hypotheses
        assert len(best.words) == len(best.tags) == len(best.probabilities) == len(best.posteriors)
        assert "".join(best.words) == re.sub("[ 🎂😀„“]", "", text)


def test_french_letters():
    lines = ["My sister has a big heart.", "From tomorrow, the office is closed."]
    heart, later = texts(lasyn.load("t5-small-en-fr").translate(lines))
    assert heart == "Ma sœur a un grand cœur."
    assert later.startswith("À ")


def test_markup(german):
    html = german.translate("<p>We have <b>not</b> received your payment.</p>", markup="html")
    markdown = german.translate("## Run `make clean` and read the **whole** log", markup="markdown")
    paragraph, heading = texts(html + markdown)
    assert paragraph == "<p>Wir haben Ihre Zahlung <b>nicht</b> erhalten.</p>"
    assert re.fullmatch(r"## \w+ Sie `make clean` .*lesen Sie das \*\*gesamte\*\* \w+", heading)
    source, target = "I have read the book.", "Ich habe das Buch gelesen."
    (found,) = align(german._model, [(source, target)])
    assert [target[slice(*found.run(*x))] for x in ((7, 11), (12, 20))] == ["gelesen", "das Buch"]


def test_no_control_looks_inside_protected_text(german):
    line = "Write to info@example.com."
    results = german.translate(line, ban="info") + german.translate(line, glossary={"info": "Rat"})
    assert texts(results) == ["Schreiben Sie an info@example.com."] * 2


def test_phrases_that_name_a_placeholder(german):
    cases = [
        ("You have {count} messages.", {"require": "{count}"}, "already"),
        ("You have {count} messages.", {"require": "{count} Mitteilungen"}, "met"),
        ("You have {count} messages.", {"ban": "{count}"}, "failed"),
        ("You have messages.", {"require": "{count}"}, "failed"),
        ("{count}", {"require": "{count}"}, "already"),
        ("{count}", {"require": "Wort"}, "failed"),
        ("git sparse-checkout set {count}", {"ban": "Wort"}, "failed"),  # it stays untranslated
    ]
    lines, requests, statuses = zip(*cases, strict=True)
    results = german.translate(lines, requests=requests)
    assert tuple(each.status for each in results) == statuses
    assert ["{count}" in each.text for each in results] == ["{count}" in each for each in lines]
    assert results[1].outcomes[0].control == "require={count} Mitteilungen"
    assert "{count} Mitteilungen" in results[1].outcomes[0].text
    assert "27" not in str([(each.warnings, each.outcomes) for each in results])


def test_controls_and_variants_keep_placeholders_letters_and_tags(german):
    line = "Please open <b>the file</b> {name} so that the committee can read it."
    (informal,) = german.translate(line, formality="informal", markup="html")
    assert informal.status == "met"
    assert re.search(r"öffne <b>die Datei</b> \{name\}.* Ausschuss", informal.text)
    assert "öffnen Sie <b>die Datei</b> {name}" in informal.free.text
    (varied,) = german.translate("The committee opened {name}.", variants=3)
    assert len(varied.hypotheses) == 3
    assert all("{name}" in x.words and "Ausschuß" not in x.text for x in varied.hypotheses)


def test_revising_keeps_all_but_the_changed_words(german):
    draft = "<p>Haben  Sie <b>Ihre&nbsp;Datei </b>{name} &amp; <code>Sie</code>? 🙂</p>\n"
    (result,) = german.revise(draft, formality="informal", markup="html", tags=True)
    assert result.text == draft.replace("Haben  Sie <b>Ihre", "Hast  du <b>deine")
    assert (result.status, result.free.text) == ("met", draft)
    assert "{name}" in result.hypotheses[0].words
    drafts = ["%s kauft %s.", "%1$s kauft das Buch von %2$s."]
    stuck, _ = results = german.revise(drafts, voice="passive")
    assert (stuck.status, stuck.text) == ("failed", drafts[0])
    assert "changes the order of %s and %s" in stuck.outcomes[0].reason
    assert sorted(re.findall(r"%\d\$s", results[1].text)) == ["%1$s", "%2$s"]


def test_a_small_model_that_lowercases():
    model = lasyn.load("multi30k-de-en")
    lines = ["Ein Mann spielt mit {name} im Park.", "%d Hunde rennen 🐕", "EIN MANN SCHLÄFT."]
    name, count, capitals = texts(model.translate(lines))
    assert re.fullmatch(r"a man .* \{name\} .*park.*", name)
    assert re.fullmatch(r"%d dogs .* 🐕", count)
    assert re.fullmatch(r"A MAN [A-Z ]*SLEEP[A-Z]*\.", capitals)
    (forced,) = model.translate("Eine Frau zeigt %s ein Bild von %s und %s.")
    assert forced.text.count("%s") == 3
    assert forced.warnings == ["%s had to be forced into the translation"]
    (steered,) = model.translate(lines[0], tag_pattern="_* VBZ VBG _*")
    assert "{name}" in steered.hypotheses[0].words


def test_a_reworded_sentence_keeps_its_letters_and_todays_spelling(german):
    (result,) = german.translate("The committee says that Austria must pay.", ban="sagt")
    assert result.status == "met"
    assert {"Ausschuss", "Österreich", "muss"} <= set(result.hypotheses[0].words)
    assert re.fullmatch(r"Der Ausschuss .* Österreich .*", result.text)


def test_a_review_that_the_base_invents_is_translated_again_or_named(german):
    lines = ["The bed was comfortable.", "The shower did not work.", "The price was fair."]
    words = ["Bett", "Dusche", "Preis"]
    raw = [each.text for each in german.translate(lines, raw=True)]
    assert not any(map(re.search, words, raw))
    results = german.translate(lines)
    assert all(map(re.search, words, texts(results)))
    for (found,) in (each.hypotheses for each in results):
        assert found.text[0].isupper() and "".join(found.words) == found.text.replace(" ", "")
    lines = ["Great location.", "The staff was very friendly.", "The room was not clean."]
    results = german.translate(lines, formality="informal")
    for result, word in zip(results, ["Lage", "Personal war", "sauber"], strict=True):
        assert word in result.text or (result.warnings and result.status == "failed")
