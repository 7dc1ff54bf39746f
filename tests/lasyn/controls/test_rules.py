"""Language files: their dictionaries, their rules and the check, without a model."""

import re
from pathlib import Path

import pytest

from lasyn.controls.harm import lost_content
from lasyn.controls.named import check_controls, named_controls
from lasyn.controls.reader import Sentence, Tagged, locate
from lasyn.controls.writing import write
from lasyn.errors import InputError
from lasyn.languages.analysis import features
from lasyn.languages.forms import Forms
from lasyn.languages.morphology import morphology_of
from lasyn.languages.schema import Language
from lasyn.text.lexicon import Lexicon
from lasyn.text.tagset import TagSet
from lasyn.text.words import Joiners, split_words

MANUAL = (Path(__file__).parents[3] / "docs/languages.md").read_text("utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
TAGS = "will/MD rain/VB rains/VBZ rained/VBD steals/VBZ stole/VBD dog/NN cat/NN hound/NN barks/VBZ"


class ListReader:
    """Tags a word by a list, and has no model to choose with."""

    joiners = Joiners("'’", "-")
    tags = dict(each.split("/") for each in TAGS.split())

    def split(self, draft):
        places = split_words(draft, self.joiners)
        words = [draft[at] for at in places]
        return Tagged(draft, places, words, [self.tags.get(each, "X") for each in words])

    def tagged(self, sentences, parsed):
        return [self.split(each.draft) for each in sentences]

    def fits(self, draft):
        return True

    def force(self, rows):
        assert not rows
        return []


def past(tmp_path, draft, text=EXAMPLE):
    (tmp_path / "own.toml").write_text(text)
    forms = Forms(Language.read(tmp_path / "own.toml"), Lexicon())
    (control,) = named_controls(forms, TagSet(()))
    return control.apply([Sentence("", [], draft)], ListReader())[0]


@pytest.mark.parametrize(
    ("code", "wanted", "pairs"),
    [
        (
            "de",
            "Mood=Ind Tense=Past Person=3 Number=Sing",
            "wahrnimmt:wahrnahm bremst:bremste angelt:angelte läßt:ließ",
        ),
        ("de", "Mood=Imp Number=Sing", "öffnen:öffne essen:iss lassen:lass wählen:wähle seien:sei"),
        ("de", "Mood=Ind Tense=Pres Person=2 Number=Sing", "herunterladen:herunterlädst sind:bist"),
        ("fr", "Mood=Ind Tense=Imp Person=3 Number=Plur", "font:faisaient sommes:étaient"),
        ("fr", "Mood=Imp Number=Sing", "partagez:partage cliquez:clique venez:viens"),
        ("en", "Mood=Ind Tense=Past Person=3 Number=Plur", "steals:stole is:were carries:carried"),
    ],
)
def test_the_dictionary_leads_from_a_word_to_its_other_forms(code, wanted, pairs):
    dictionary = morphology_of(Language.shipped(code).dictionary)
    for old, new in (each.split(":") for each in pairs.split()):
        lemma = dictionary.analyses(old)[0].lemma
        assert dictionary.forms(lemma, features(wanted))[0].word == new


def test_the_dictionary_has_every_lemma_of_a_word_and_no_invention():
    german, french = (morphology_of(Language.shipped(x).dictionary) for x in ("de", "fr"))
    assert {each.lemma for each in german.analyses("fällt")} == {"fallen", "fällen"}
    assert not german.analyses("oben")
    assert not any(map(german.knows, ["möchst", "wahrnimmte", "angalt", "läßte"]))
    assert not french.knows("fassaient")


def test_the_manuals_example(tmp_path):
    assert past(tmp_path, "he  steals.").draft == "he  stole."
    assert past(tmp_path, "it will rain").draft == "it rained"
    assert past(tmp_path, "it rained") == (None, None)


@pytest.mark.parametrize(
    ("to", "reason"),
    [
        ("{stealed}", "“stealed” is not in the dictionary"),
        ("{rained}", "would lose “steals”"),
        ("verb:PAST {cat}", "would add “cat”"),
        ("verb:PAST {will}", "could not be changed"),
    ],
)
def test_the_check_catches_a_wrong_rule(tmp_path, to, reason):
    text = EXAMPLE.replace('PRESENT)", to = "verb:PAST"', f'PRESENT)", to = "{to}"')
    verdict = past(tmp_path, "he steals", text)
    assert verdict.draft is None
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("after", "reason"),
    [("the hound barks", None), ("he barks", "lose “dog”"), ("the dog barks cat", "add “cat”")],
)
def test_a_new_wording_must_keep_the_content(after, reason):
    sides = map(ListReader().split, ("the dog barks", after))
    found = lost_content(*sides, [], Forms(Language(), Lexicon()))
    assert found == (reason and f"the change would {reason}")


@pytest.mark.parametrize(
    ("draft", "words", "wanted"),
    [
        ("Je  vous aime\u202f!", "0:Je 1:te 2:aime 3:!", "Je  t'aime\u202f!"),
        ("C’est l’un", "0:Ce 1:sera 2:l’ 3:un", "Ce sera l’un"),
        ("Est-il là", "0:Sera -t 1:-il 2:là", "Sera-t-il là"),
        ("(a) b -c", "0:( 1:a 2:) x 4:-c", "(a) x -c"),
        ("je le hais", "0:je 1:le 2:haïssais", "je le haïssais"),
    ],
)
def test_words_are_written_into_the_draft(draft, words, wanted):
    pairs = (each.rpartition(":") for each in words.split())
    placed = [(int(at) if at else None, word) for at, _, word in pairs]
    assert (
        write(ListReader().split(draft), placed, Forms(Language.shipped("fr"), Lexicon())) == wanted
    )


def test_a_models_words_are_found_in_a_text_that_it_spells_otherwise():
    text = "Öl…  ﬁx {x}"
    words = ["ol", "...", "fix", '"', "x", '"']
    assert [text[at] for at in locate(words, text)] == ["Öl", "…", "ﬁx", "{", "x", "}"]


@pytest.mark.parametrize("code", ["de", "en", "fr"])
def test_the_shipped_files_compile_and_spell_no_verb_themselves(code):
    check_controls(language := Language.shipped(code))
    assert not any(each.spell for each in language.inflections.values())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("verb:PAST", "verb:GONE", r"\[tense.past\]: the form GONE"),
        ("verb:PAST", "other:PAST", "names other"),
        ("(verb: PRESENT)", "(verb: PRESNT)", "unknown tag PRESNT"),
        ("(verb: PRESENT)", "(verb: PRESENT", r"\[tense.past\]: missing \)"),
        ("meaning", "meening", "tense.past.meening: unknown key"),
        ("[tense]", "[tense", "line"),
        ("Tense=Past", "Tense=Pst", "unknown feature Tense=Pst"),
        ('[dictionary]\nlanguage = "en"', "", r"features need a \[dictionary\]"),
        ("helpers =", 'extends = "mood"\nhelpers =', "there is no control mood"),
        ("helpers =", 'marks = [{ at = "BASE", as = "X" }]\nhelpers =', "has no @"),
    ],
)
def test_a_fault_in_a_language_file_names_its_place(tmp_path, old, new, message):
    (tmp_path / "own.toml").write_text(EXAMPLE.replace(old, new))
    with pytest.raises(InputError, match=f"own.toml: .*{message}"):
        check_controls(Language.read(tmp_path / "own.toml"))
