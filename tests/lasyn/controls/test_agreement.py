"""Gender and terms with the shipped models, on drafts written for these tests."""

# ruff: noqa: E501

from functools import cache

import pytest

import lasyn
from lasyn.controls.glossary import Glossary
from lasyn.errors import InputError
from lasyn.languages.forms import Forms
from lasyn.languages.schema import Language
from lasyn.text.lexicon import Lexicon

# Source | masculine | feminine. Each is revised into the other.
PAIRS = {
    "de": """
The teacher is tired. | Der Lehrer ist müde. | Die Lehrerin ist müde.
I help my new colleague. | Ich helfe meinem neuen Kollegen. | Ich helfe meiner neuen Kollegin.
We are going to the doctor. | Wir gehen zum Arzt. | Wir gehen zur Ärztin.
The letter is from the lawyer. | Der Brief ist vom Anwalt. | Der Brief ist von der Anwältin.
The pilot's bag is heavy. | Die Tasche des Piloten ist schwer. | Die Tasche der Pilotin ist schwer.
I know a baker who sings. | Ich kenne einen Bäcker, der singt. | Ich kenne eine Bäckerin, die singt.
Berg was an employee. | Berg war ein Angestellter. | Berg war eine Angestellte.
Berg worked as a painter and writer. | Berg arbeitete als Maler und Schriftsteller. | Berg arbeitete als Malerin und Schriftstellerin.
As a student, Berg lived here. | Als er Student war, lebte Berg hier. | Als sie Studentin war, lebte Berg hier.
My sister met the director. | Meine Schwester traf den Direktor. | Meine Schwester traf die Direktorin.
The printer is on the engineer's desk. | Der Drucker steht auf dem Tisch des Ingenieurs. | Der Drucker steht auf dem Tisch der Ingenieurin.
He thanked the driver. | Er dankte dem Fahrer. | Er dankte der Fahrerin.
The teachers are here. | Die Lehrer sind hier. | Die Lehrerinnen sind hier.
Dear customer, thank you! | Lieber Kunde,  vielen Dank! | Liebe Kundin,  vielen Dank!
""",
    "fr": """
The director is tired. | Le directeur est fatigué. | La directrice est fatiguée.
I am talking to the new nurse. | Je parle au nouvel infirmier. | Je parle à la nouvelle infirmière.
This student has left. | Cet étudiant est parti. | Cette étudiante est partie.
My friend is Italian. | Mon ami est italien. | Mon amie est italienne.
It is the journalist's book. | C’est le livre du journaliste. | C’est le livre de la journaliste.
Berg was born in Paris and became a singer. | Berg est né à Paris et est devenu chanteur. | Berg est née à Paris et est devenue chanteuse.
The lawyer that I saw is happy. | L'avocat que j'ai vu est heureux. | L'avocate que j'ai vue est heureuse.
Berg is one of the best dancers. | Berg est l'un des meilleurs danseurs. | Berg est l'une des meilleures danseuses.
My brother met the president. | Mon frère a rencontré le président. | Mon frère a rencontré la présidente.
There is a worker here. | Il y a un ouvrier ici. | Il y a une ouvrière ici.
The computer of the pharmacist is old. | L'ordinateur du pharmacien est vieux. | L'ordinateur de la pharmacienne est vieux.
Are you ready? | Êtes-vous prêt ? | Êtes-vous prête ?
I got up and I washed my hands. | Je me suis levé et je me suis lavé les mains. | Je me suis levée et je me suis lavé les mains.
I am all alone. | Je suis tout seul. | Je suis toute seule.
""",
}
# Neither gender changes these.
GIVEN = {
    "de": """
She is a teacher. | Sie ist Lehrerin.
Her brother is a teacher. | Ihr Bruder ist Lehrer.
Mr Lee is a good doctor. | Herr Lee ist ein guter Arzt.
The actress is famous. | Die Schauspielerin ist berühmt.
The doctor said that he was tired. | Der Arzt sagte, dass er müde sei.
The teacher lost her keys. | Die Lehrerin verlor ihre Schlüssel.
I met a female pilot. | Ich traf eine Pilotin.
The policeman is here. | Der Polizist ist hier.
The computer is old, but it works. | Der Rechner ist alt, aber er funktioniert.
""",
    "fr": """
He is a singer. | Il est chanteur.
My sister is a nurse. | Ma sœur est infirmière.
Mr Lee is happy. | M. Lee est content.
The waitress has left. | La serveuse est partie.
The server is slow. | Le serveur est lent.
Paris is located in France. | Paris est situé en France.
It is important. | Il est important.
""",
}
# Glossary | source | draft | result
TERMS = {
    "de": """
invoice=Beleg | You can find the amount on the invoices. | Sie finden den Betrag auf den Rechnungen. | Sie finden den Betrag auf den Belegen.
invoice=Beleg | We sent the invoice yesterday. | Wir haben die Rechnung gestern gesendet. | Wir haben den Beleg gestern gesendet.
user=Benutzer,account=Konto | We deleted your user account. | Wir haben Ihren Nutzeraccount gelöscht. | Wir haben Ihr Benutzerkonto gelöscht.
invoice=Zahlung | Enter the invoice number. | Geben Sie die Belegnummer ein. | Geben Sie die Zahlungsnummer ein.
report=Auswertung | The error is in the new report, which I read. | Der Fehler ist im neuen Bericht, den ich las. | Der Fehler ist in der neuen Auswertung, die ich las.
file=Dokument | Open the file and save it. | Öffnen Sie die Datei und speichern Sie sie. | Öffnen Sie das Dokument und speichern Sie es.
signature=digitale Signatur | Sign with your signature. | Unterschreiben Sie mit Ihrem Namenszug. | Unterschreiben Sie mit Ihrer digitalen Signatur.
workspace=der Workspace | Open a workspace. | Öffnen Sie eine Arbeitsfläche. | Öffnen Sie einen Workspace.
child=Sprössling | I play with the children. | Ich spiele mit den Kindern. | Ich spiele mit den Sprösslingen.
delete=entfernen | We deleted the file. | Wir haben die Datei gelöscht. | Wir haben die Datei entfernt.
fast=zügig | We need a fast answer. | Wir brauchen eine schnelle Antwort. | Wir brauchen eine zügige Antwort.
""",
    "fr": """
report=synthèse | I have read the reports. | J'ai lu les rapports. | J'ai lu les synthèses.
plan=offre | We offer three plans. | Nous offrons trois plans. | Nous offrons trois offres.
plan=offre | The price of the new plan is low. | Le prix du nouveau plan est bas. | Le prix de la nouvelle offre est bas.
invoice=relevé | The invoice that I sent is lost. | La facture que j'ai envoyée est perdue. | Le relevé que j'ai envoyé est perdu.
car=automobile | This is my car. | C'est ma voiture. | C'est mon automobile.
password=clé secrète | Your password is too short. | Ton mot de passe est trop court. | Ta clé secrète est trop courte.
tool=logiciel | We need many tools. | Nous avons besoin de beaucoup d'outils. | Nous avons besoin de beaucoup de logiciels.
""",
}


@cache
def load(language):
    return lasyn.load(f"t5-small-en-{language}")


def columns(table):
    rows = [row.split(" | ") for row in table.strip().splitlines()]
    return map(list, zip(*rows, strict=True))


def shown(results):
    return [(each.text, each.status) for each in results]


@pytest.mark.parametrize("language", PAIRS)
def test_one_gender_becomes_the_other(language):
    sources, masculine, feminine = columns(PAIRS[language])
    for gender, old, new in (("feminine", masculine, feminine), ("masculine", feminine, masculine)):
        found = load(language).revise(old + new, sources * 2, gender=gender)
        assert shown(found) == [(x, status) for status in ("met", "already") for x in new]


@pytest.mark.parametrize("language", GIVEN)
@pytest.mark.parametrize("gender", ["feminine", "masculine"])
def test_a_gender_that_the_source_gives_stays(language, gender):
    sources, drafts = columns(GIVEN[language])
    found = load(language).revise(drafts, sources, gender=gender)
    assert shown(found) == [(draft, "already") for draft in drafts]


def test_the_speaker_and_the_addressee_are_set_apart():
    draft, source = (
        "Je suis content que tu sois venu avec le voisin.",
        "I am glad you came with the neighbour.",
    )
    requests = [
        {"speaker_gender": "feminine"},
        {"addressee_gender": "feminine"},
        {"gender": "feminine", "speaker_gender": "masculine"},
    ]
    assert shown(load("fr").revise([draft] * 3, [source] * 3, requests=requests)) == [
        ("Je suis contente que tu sois venu avec le voisin.", "met"),
        ("Je suis content que tu sois venue avec le voisin.", "met"),
        ("Je suis content que tu sois venue avec la voisine.", "met"),
    ]
    drafts = ["Ich bin Lehrer, und Sie sind ein guter Arzt."] * 2
    assert shown(load("de").revise(drafts, requests=requests[:2])) == [
        ("Ich bin Lehrerin, und Sie sind ein guter Arzt.", "met"),
        ("Ich bin Lehrer, und Sie sind eine gute Ärztin.", "met"),
    ]


def test_without_a_source_a_lone_pronoun_is_not_guessed():
    found = load("de").revise(["Er ist Lehrer.", "Er ist leer."], gender="feminine")
    assert shown(found) == [("Sie ist Lehrerin.", "met"), ("Er ist leer.", "failed")]


@pytest.mark.parametrize("language", TERMS)
def test_a_term_replaces_its_word(language):
    found, (glossaries, sources, drafts, wanted) = [], columns(TERMS[language])
    for text, source, draft, new in zip(glossaries, sources, drafts, wanted, strict=True):
        glossary = dict(each.split("=") for each in text.split(","))
        found += load(language).revise([draft, new], [source] * 2, glossary=glossary)
    assert shown(found) == [(x, status) for x in wanted for status in ("met", "already")]


def test_terms_in_translations_combine_with_other_controls():
    glossary = {"invoice": "Beleg", "user": "Benutzer", "account": "Konto", "teacher": "Dozent"}
    sources = ["We deleted your user account.", "Do you have the invoices?", "The teacher is here."]
    options = {"glossary": glossary, "formality": "informal", "gender": "feminine"}
    assert shown(load("de").translate(sources, **options)) == [
        ("Wir haben dein Benutzerkonto gelöscht.", "met"),
        ("Hast du die Belege?", "met"),
        ("Die Dozentin ist hier.", "met"),
    ]


def test_what_is_not_surely_right_fails():
    sources = ["Open a workspace.", "I paid the invoice.", "We plan a trip."]
    drafts = ["Öffnen Sie eine Arbeitsfläche.", "Ich habe bezahlt.", "Wir planen eine Reise."]
    glossary = {"workspace": "Wörkspäjs", "invoice": "Beleg", "plan": "Tarif"}
    unknown, dropped, verb = load("de").revise(drafts, sources, glossary=glossary)
    assert (unknown.text, unknown.status) == ("Öffnen Sie eine Wörkspäjs.", "failed")
    assert "give its article" in unknown.outcomes[0].reason
    assert shown([dropped, verb]) == [(drafts[1], "failed"), (drafts[2], "already")]


def test_a_glossary_finds_inflected_terms():
    glossary = Glossary([(x, "X") for x in ("plan", "city", "setting", "credit card", "new")])
    forms = Forms(Language.shipped("en"), Lexicon())
    found = glossary.occurrences("Plans, planes, cities, settings and credit cards.", forms)
    assert [each.term.source for each in found] == ["plan", "city", "setting", "credit card"]


def test_a_model_without_a_parser_has_no_gender():
    with pytest.raises(InputError, match="has no --gender"):
        lasyn.load("multi30k-de-en").translate("Ein Lehrer.", gender="feminine")
