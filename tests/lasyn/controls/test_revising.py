"""`Translator.revise` on the shipped models, with sentences written for these tests."""

import csv
from functools import cache
from pathlib import Path

import pytest
import torch

import lasyn
from lasyn.errors import InputError
from lasyn.models.grafted.frozen import FrozenModel
from lasyn.models.kernels.library import suits
from lasyn.records import to_record

DU, SIE = {"formality": "informal"}, {"formality": "formal"}
PAST, FUTURE, PASSIVE = {"tense": "past"}, {"tense": "future"}, {"voice": "passive"}
SEVERAL, ONE = {"addressees": "several"}, {"addressees": "one"}
INFINITIVE, IMPERATIVE = {"instructions": "infinitive"}, {"instructions": "imperative"}
# Each pair holds in both directions.
ADDRESS = {
    "de": """
        Öffnen Sie die Datei. | Öffne die Datei.
        Lassen Sie mich das wissen. | Lass mich das wissen.
        Essen Sie Ihre Suppe. | Iss deine Suppe.
        Haben Sie einen schönen Tag! | Hab einen schönen Tag!
        Stellen Sie sicher, dass Sie angemeldet sind. | Stell sicher, dass du angemeldet bist.
        Bitte versuchen Sie es erneut. | Bitte versuche es erneut.
        Bestätigen Sie Ihre Adresse. | Bestätige deine Adresse.
        Melden Sie sich an und wählen Sie ein Buch. | Melde dich an und wähle ein Buch.
        Erstellen und verwalten Sie Ihre Listen. | Erstelle und verwalte deine Listen.
        Geben Sie Ihr Passwort nicht weiter. | Gib dein Passwort nicht weiter.
        Seien Sie vorsichtig! | Sei vorsichtig!
        Merken Sie sich das Wort. | Merke dir das Wort.
        Wenn Sie fertig sind, klicken Sie auf Weiter. | Wenn du fertig bist, klicke auf Weiter.
        Wenn Sie zustimmen, erhalten Sie Post. | Wenn du zustimmst, erhältst du Post.
        Wir rufen Sie an, sobald Sie Zeit haben. | Wir rufen dich an, sobald du Zeit hast.
        Sie können tun und lassen, was Sie wollen. | Du kannst tun und lassen, was du willst.
        Sie gehen nach Hause und kochen das Essen. | Du gehst nach Hause und kochst das Essen.
        Sie und Ihre Schwester sind eingeladen. | Du und deine Schwester seid eingeladen.
    """,
    "fr": """
        Ne partagez pas votre mot de passe. | Ne partage pas ton mot de passe.
        N'hésitez pas à m'appeler. | N'hésite pas à m'appeler.
        Quel est votre genre ? | Quel est ton genre ?
        Votre sœur aime votre idée. | Ta sœur aime ton idée.
        Connectez-vous et choisissez une langue. | Connecte-toi et choisis une langue.
        Ne vous inquiétez pas. | Ne t'inquiète pas.
        Allez-y ! | Vas-y !
        Avez-vous pris rendez-vous ? | As-tu pris rendez-vous ?
        Il faut que vous veniez, s’il vous plaît. | Il faut que tu viennes, s’il te plaît.
        Je vous attends chez vous. | Je t'attends chez toi.
        Vous et votre sœur êtes invités. | Toi et ta sœur êtes invités.
    """,
}
CASES = {
    "de": [
        ("Er weiß, dass sie es wahrnimmt.", PAST, "Er wusste, dass sie es wahrnahm."),
        ("Der Bus bremst, und Tom angelt.", PAST, "Der Bus bremste, und Tom angelte."),
        ("Er läßt das Buch hier.", PAST, "Er ließ das Buch hier."),
        ("Sie möchte nach Hause gehen.", PAST, "Sie wollte nach Hause gehen."),
        ("Er wird uns anrufen.", PAST, "Er rief uns an."),
        ("Ich rufe dich an, wenn er kommt.", FUTURE, "Ich werde dich anrufen, wenn er kommt."),
        (
            "Der junge Student liest einen Brief.",
            PASSIVE,
            "Ein Brief wird vom jungen Studenten gelesen.",
        ),
        ("Sie kauft ein Haus.", PASSIVE, "Ein Haus wird von ihr gekauft."),
        ("Die Kinder haben mich gesehen.", PASSIVE, "Ich wurde von den Kindern gesehen."),
        ("Hallo zusammen, sind Sie alle bereit?", DU, "Hallo zusammen, seid ihr alle bereit?"),
        ("Nimm deinen Mantel, wenn du gehst.", SEVERAL, "Nehmt euren Mantel, wenn ihr geht."),
        ("Setzen Sie sich bitte.", DU | SEVERAL, "Setzt euch bitte."),
        ("Habt ihr eure Karten?", ONE, "Hast du deine Karten?"),
        ("Habt ihr eure Karten?", SIE, "Haben Sie Ihre Karten?"),
        ("Öffnen Sie die Datei", INFINITIVE, "Datei öffnen"),
        ("Bitte wähle einen Ordner aus.", INFINITIVE, "Bitte einen Ordner auswählen."),
        ("Datei öffnen", IMPERATIVE, "Öffnen Sie die Datei"),
        ("Ordner auswählen", IMPERATIVE | DU, "Wähle den Ordner aus"),
    ],
    "fr": [
        ("Ils font du bruit.", PAST, "Ils faisaient du bruit."),
        ("Pouvez-vous m'aider ?", PAST, "Pouviez-vous m'aider ?"),
        ("Est-il là ? Je l'espère.", FUTURE, "Sera-t-il là ? Je l'espérerai."),
        ("Le chat a mangé les fraises.", PASSIVE, "Les fraises ont été mangées par le chat."),
        ("Veuillez redémarrer l'ordinateur.", DU, "Redémarre l'ordinateur."),
        ("Veuillez vous connecter.", DU, "Connecte-toi."),
        ("Tu es prêt ? Prends ton sac.", SEVERAL, "Vous êtes prêts ? Prenez votre sac."),
        ("Vous êtes fatigués.", ONE, "Vous êtes fatigué."),
        ("Ne fermez pas la fenêtre", INFINITIVE, "Ne pas fermer la fenêtre"),
        ("Se connecter", IMPERATIVE, "Connectez-vous"),
    ],
}


@cache
def shipped(language):
    return lasyn.load(f"t5-small-en-{language}")


@pytest.mark.parametrize("language", CASES)
def test_each_draft_gets_its_change(language):
    pairs = [line.strip().split(" | ") for line in ADDRESS[language].strip().splitlines()]
    cases = [*CASES[language], *((x, DU, y) for x, y in pairs), *((y, SIE, x) for x, y in pairs)]
    drafts, requests, wanted = zip(*cases, strict=True)
    results = shipped(language).revise(drafts, requests=requests)
    assert [(each.status, each.text) for each in results] == [("met", text) for text in wanted]
    assert [each.free.text for each in results] == list(drafts)
    again = shipped(language).revise(wanted, requests=requests)
    assert [(x.status, x.text) for x in again if x.status != "already"] == []


@pytest.mark.parametrize("language", CASES)
def test_outputs_that_were_labelled_good_stay(language):
    with Path(__file__).with_name("good.tsv").open(encoding="utf-8") as file:
        table = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        rows = [row[1:] for row in table if row[0] == language]
    controls, drafts, wanted = zip(*rows, strict=True)
    results = shipped(language).revise(drafts, requests=[{"control": x} for x in controls])
    assert [each.text for each in results] == list(wanted)


def test_all_else_comes_back_byte_for_byte():
    draft = (
        " \t„Ärger“\u00a0… ﬁx 猫 e\u0301\u200b.  Öffnen  Sie\u00a0Ihre {x}-Datei --force 'a'!\r\n"
    )
    drafts = [draft, "  ", "", "Nichts zu tun. "]
    wanted = [draft.replace("Öffnen  Sie\u00a0Ihre", "Öffne deine"), *drafts[1:]]
    assert [each.text for each in shipped("de").revise(drafts, **DU)] == wanted


def test_what_addresses_nobody_stays():
    drafts = ["Sie liest ihr Buch.", "Suche", "Liste der Bücher", "Lade Daten …", "Ich danke ihr."]
    drafts += ["Ordner nicht gefunden", "Teil danach einfügen", "Der „Weiter“-Link"]
    drafts += ["Sie werden später gelöscht.", "Ihre Kinder schlafen."]
    sources = [""] * 8 + ["They will be deleted later.", "Her children are asleep."]
    for request in (DU, SIE):
        results = shipped("de").revise(drafts, sources, **request)
        assert [(x.status, x.text) for x in results] == [("already", each) for each in drafts]


def test_a_group_in_the_source_keeps_the_french_vous():
    draft, source = "Êtes-vous prêts ?", "Hello everyone, are you all ready?"
    assert shipped("fr").revise(draft, source, **DU)[0].text == draft
    assert shipped("fr").revise(draft, source, **DU | ONE)[0].text == "Es-tu prêt ?"


def test_one_failure_cancels_nothing_else():
    draft = "Meine Schwester liest Ihren Brief. Können Sie morgen kommen?"
    (result,) = shipped("de").revise(draft, **DU | PASSIVE)
    first, second = "Dein Brief wird von meiner Schwester gelesen.", "Kannst du morgen kommen?"
    assert (result.status, result.text) == ("failed", f"{first} {second}")
    rows = to_record(result)["outcomes"]
    assert sorted((x["sentence"], x["control"], x["status"], x["text"]) for x in rows) == [
        (0, "formality=informal", "met", first),
        (0, "voice=passive", "met", first),
        (1, "formality=informal", "met", second),
        (1, "voice=passive", "failed", second),
    ]
    assert [bool(each["reason"]) for each in rows] == [each["status"] == "failed" for each in rows]
    assert [each.split(":")[0] for each in result.warnings] == [
        "could not meet --voice passive in sentence 2"
    ]


def test_what_cannot_be_right_fails_and_is_left():
    drafts = [
        "Vous schmurblez bien.",
        "Il vient demain.",
        "Il a un chien.",
        "Tu es " + "très " * 600,
    ]
    results = shipped("fr").revise(drafts, requests=[DU, PAST, PASSIVE, SIE])
    assert [(x.status, x.text) for x in results] == [("failed", each) for each in drafts]


def test_a_sentence_with_too_many_readings_is_given_up():
    draft = "Er hat es gemacht gesagt gefragt, " * 40 + "sie flurbelt."
    (result,) = shipped("de").revise(draft, **PAST)
    assert (result.status, result.text) == ("failed", draft)


def test_a_sentence_that_needs_no_choice_costs_no_pass_of_the_base(monkeypatch):
    monkeypatch.setattr(shipped("de")._model, "force", None)
    results = shipped("de").revise(["Es regnet.", "Kommen Sie mit?"], **DU)
    assert [each.text for each in results] == ["Es regnet.", "Kommst du mit?"]


def test_a_revision_with_tags_has_the_score_of_its_text():
    source = "Do you see Austria?"
    (result,) = shipped("de").revise("Sehen Sie Österreich?", source, tags=True, **DU)
    assert result.hypotheses[0].words == ["Siehst", "du", "Österreich", "?"]
    (result,) = shipped("de").revise("Sehen Sie Wien?", source, tags=True, **DU)
    scored = shipped("de").score(source, "Siehst du Wien?")
    assert result.hypotheses[0].score == pytest.approx(scored.score, abs=1e-4)
    assert result.hypotheses[0].tags == scored.tags


def test_what_revising_cannot_do_is_refused():
    for options in ({"variants": 2}, {"glossary": {"a": "b"}}, {"sources": ["a", "b"]}):
        with pytest.raises(InputError):
            shipped("de").revise("Hallo.", **options)


def test_a_changed_translation_is_scored_without_a_second_whole_pass(monkeypatch):
    """Its score is over the shortlist, like its draft's, so it is a little above the exact one."""
    model, lines = shipped("de"), ["We thank you for your patience.", "Can you see your sister?"]
    with monkeypatch.context() as patch:
        if suits(torch.ones(1)):
            patch.delattr(FrozenModel, "decode")
        results = model.translate(lines, **DU)
    for line, result in zip(lines, results, strict=True):
        found, exact = result.hypotheses[0], model.score(line, result.text)
        assert result.status == "met" and (found.words, found.tags) == (exact.words, exact.tags)
        assert -1e-4 < found.score - exact.score < 0.02


def test_a_cut_translation_keeps_its_warning_when_a_control_shortens_it():
    line = "Go to the station and buy a ticket for the train."
    (result,) = shipped("de").translate(line, formality="informal", max_len_a=0, max_len_b=5)
    assert result.text == "Geh zum Bahnhof" and "cut short" in result.warnings[0]
