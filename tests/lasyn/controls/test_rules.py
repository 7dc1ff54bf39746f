"""Language files: their rules and conjugations, without a model."""

import re
from pathlib import Path

import pytest

from lasyn.controls.named import check_controls, named_controls
from lasyn.controls.outline import slots_of
from lasyn.errors import InputError
from lasyn.languages.forms import Form, Forms
from lasyn.languages.schema import Language
from lasyn.text.lexicon import Lexicon
from lasyn.text.tagset import TagSet

MANUAL = (Path(__file__).parents[3] / "docs/languages.md").read_text("utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]


def outline(language, name, tagged):
    """Each slot's spellings, for text such as `dogs/NNS run/VBP`."""
    words, tags = zip(*(each.split("/", 1) for each in tagged.split()), strict=True)
    needs = [tag for table in language.controls.values() for tag in table.needs.split()]
    tagset = TagSet(tuple(sorted({*tags, *needs})))
    (control,) = (each for each in named_controls(language, tagset) if each.value == name)
    entries = control.rules.outline(words, control.classify(words, [tagset.ids[t] for t in tags]))
    slots = entries and slots_of(entries, words, set(), set(), Forms(language, Lexicon())) or []
    return " ".join("|".join(sorted(slot.choices)) + "?" * slot.optional for slot in slots)


@pytest.mark.parametrize(
    ("code", "form", "pairs"),
    [
        ("de", "PAST", "liest:las warten:warteten kauft:kaufte weiß:wusste verlangen:verlangten"),
        ("de", "SECOND", "fahren:fährst sind:bist sollten:solltest sitzen:sitzt reden:redest"),
        ("de", "INFINITIVE", "nimmt:nehmen legen:legen sagte:sagen ist:sein"),
        ("de", "PARTICIPLE", "nimmt:genommen kaufte:gekauft arbeitet:gearbeitet"),
        ("fr", "SECOND", "avez:as venez:viens aimeriez:aimerais prenez:prends"),
        ("fr", "MY_FUTURE", "espère:espérerai ouvre:ouvrirai aime:aimerai"),
        ("en", "PAST", "runs:ran carries:carried is:was plays:played"),
    ],
)
def test_conjugations(code, form, pairs):
    language, wanted = Language.shipped(code), dict(each.split(":") for each in pairs.split())
    forms = Forms(language, Lexicon.build({}, wanted.values()))
    read = Form.read(language.inflections[form], language.forms, TagSet(()))
    assert {word: forms.conjugate(word, read, True) for word in wanted} == {
        word: [new] for word, new in wanted.items()
    }


def test_a_passive_keeps_who_does_what():
    tagged = "Two/CD dogs/NNS chase/VBP him/PRP ./."
    found = outline(Language.shipped("en"), "passive", tagged)
    assert re.fullmatch(r"He\|Him am\|are\|is chased by \S*two\S* \S*dogs\S* \.", found)


def test_a_german_passive_does_not_take_a_dative_for_its_subject():
    tagged = "Er/PPER hat/VAFIN/Pres/Ind/3 uns/PPER Mut/NN gegeben/VVPP ./$."
    found = outline(Language.shipped("de"), "passive", tagged)
    assert found.startswith("Mut wurde uns vom|von ")


def test_a_french_agent_keeps_its_hyphen_and_its_inner_pronoun():
    tagged = "Les/DET États/PROPN -Unis/PROPN qu'/PRON il/PRON aime/VERB/Pres/Ind/3 "
    tagged += "ont/AUX/Pres/Ind/3 pris/VERB/Part la/DET ville/NOUN ./PUNCT"
    found = outline(Language.shipped("fr"), "passive", tagged)
    assert " États -Unis qu' il aime ." in found


@pytest.mark.parametrize(("noun", "wanted"), [("vol", "ton"), ("maison", "ta"), ("idée", "ton")])
def test_a_french_possessive_agrees_with_its_noun(noun, wanted):
    found = outline(Language.shipped("fr"), "informal", f"votre/DET/formal {noun}/NOUN")
    assert found == f"{wanted} {noun}"


def test_an_inverted_vous_is_the_subject():
    tagged = "Avez/AUX/Pres/Ind/2/formal -vous/PRON/formal aimé/VERB/Part ?/PUNCT"
    assert outline(Language.shipped("fr"), "informal", tagged) == "As -tu aimé ?"


def test_elision_follows_the_next_word():
    tagged = "Je/PRON vous/PRON/formal aime/VERB/Pres/Ind/1"
    assert outline(Language.shipped("fr"), "informal", tagged) == "Je t'|t’ aime"


def test_the_manuals_example(tmp_path):
    (tmp_path / "own.toml").write_text(EXAMPLE)
    language = Language.read(tmp_path / "own.toml")
    assert outline(language, "past", "it/PRP will/MD rain/VB") == "it rained"
    assert outline(language, "past", "it/PRP rained/VBD") == ""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("verb:PAST", "verb:GONE", r"\[tense.past\]: the form GONE"),
        ("verb:PAST", "other:PAST", "names other"),
        ("(verb: PRESENT)", "(verb: PRESNT)", "unknown tag PRESNT"),
        ("(verb: PRESENT)", "(verb: PRESENT", r"\[tense.past\]: missing \)"),
        ("meaning", "meening", "tense.past.meening: unknown key"),
        ("[tense]", "[tense", "line"),
    ],
)
def test_a_fault_in_a_language_file_names_its_place(tmp_path, old, new, message):
    (tmp_path / "own.toml").write_text(EXAMPLE.replace(old, new))
    with pytest.raises(InputError, match=f"own.toml: .*{message}"):
        check_controls(Language.read(tmp_path / "own.toml"))
