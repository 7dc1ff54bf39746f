"""Protected text, with a scripted model."""

import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lasyn import InputError
from lasyn.text import placeholders
from scripted import scripted

LISTED = r"""%s %d %5.2f %-10s %1$s %(name)s %(n)d %lu %<PRIuMAX> %@ %1 %L2 %d%% %APPDATA% %{user}
{} {0} {name} {date} {0:.2f} {x!r:>{width}} {{name}} {{{raw}}} ${user} $HOME $1 $(pwd) #{id} :name
:appName https://example.com/a_(b)?x=1&y=%20#top www.example.org info@example.com `ls` settings.py
/usr/bin/env ~/notes C:\new\table.txt --dry-run -v snake_case __init__ print() camelCase .gitignore
std::vector @maria #news <file> &copy; Łódź 東京 %dx%d %s/%s {n}px YYYY-MM-DD :tada:"""
KEPT = LISTED.split()
KEPT += ["{{ user|title }}", "{n, number, percent}", "`make clean`", "`<b>`", "`a\u200b  e\u0301`"]


def rot13(text):
    """Garbles every word that is not a capitalised name or a number."""
    return " ".join(x if not x[0].islower() else codecs.encode(x, "rot13") for x in text.split())


@pytest.mark.parametrize("kept", KEPT)
def test_protected_text_comes_back_and_the_model_never_sees_it(kept):
    translator = scripted(rot13)
    (result,) = translator.translate(f"use {kept} here, or ({kept}).")
    assert (result.text, result.warnings) == (f"hfr {kept} urer, be ({kept}).", [])
    assert kept not in translator.script.asked[0]
    assert result.hypotheses[0].words.count(kept) == 2


@pytest.mark.parametrize(
    "prose",
    [
        "It rose by 50% in May, or 3.5%.",
        "Note: at 10:30 we met, e.g. in the U.S. and/or Canada.",
        "It costs $25, or $1.50, not $5 million.",
        "A well-known fact - or not -- is the iPhone's 24/7 use.",
        "He said `hello' and `bye' to No. #1.",
    ],
)
def test_prose_is_not_protected(prose):
    assert placeholders.find(prose) == []


@pytest.mark.parametrize(
    ("line", "asked"),
    [
        ("The cake is ready 🎂 Come in.", ["The cake is ready", "Come in."]),
        ("😀", []),
        ("We 👨‍👩‍👧 met 👍🏽, in 🇩🇪.", ["We met, in."]),
        ("Save as…", ["Save as"]),
        ("One.\\nTwo", ["One.", "Two"]),
        ("{0} No files|{1} One file|[2,*] :count files", ["No files", "One file", "27 files"]),
        ("{% if a %}Yes{% else %}No{% endif %}", ["Yes", "No"]),
        ("{n, plural, =0 {None} one {# file} other {# files}}", ["None", "1 file", "27 files"]),
        ("{g, select, f {{n, plural, other {Her # cats}}} other {#1}}", ["Her 27 cats"]),
        ("Nokia met {name} on {date}", ["Nokia met Samsung on 14.05.2021"]),
        ("Dvořák has %d file%s", ["Dvorák has 1 file"]),
        ('<a href="%s">Log in</a> as <b>%s</b>', ["Log in as Nokia"]),
    ],
)
def test_what_the_model_reads(line, asked):
    translator = scripted()
    assert translator.translate(line)[0].text == line
    assert translator.script.asked == asked


def test_numbered_placeholders_may_change_places_but_unnumbered_ones_fail_by_name():
    translator = scripted(lambda text: " ".join(reversed(text.split())))
    moved, stuck, braces = translator.translate(["%1$s likes %2$s", "%s likes %d", "{} likes {}"])
    assert moved.text == "%2$s likes %1$s"
    assert (stuck.text, stuck.error) == ("", "the translation changes the order of %s and %d")
    assert "order of {} and {}" in braces.error


def test_a_lost_or_doubled_stand_in_is_tried_again_and_then_named():
    book = {"Greet Nokia": "Hallo", "Greet Max": "Hallo Max Max", "Greet X1": "Hallo X1"}
    assert scripted(book).translate("Greet {name}")[0].text == "Hallo {name}"
    (lost,) = scripted(lambda _: "Hallo").translate("Hi. Greet {name}")
    assert (lost.hypotheses, lost.error) == ([], "the translation of sentence 2 loses {name}")


def test_an_ending_is_refused_where_it_would_change_the_placeholder():
    translator = scripted(lambda text: text.replace("'s", "s"))
    braces, colon, handle = translator.translate(["{a}'s car", ":a's car", "@a_b's car"])
    assert braces.text == "{a}s car"
    assert (colon.error, handle.error) == (
        "the translation loses :a",
        "the translation loses @a_b",
    )


def test_alternatives_that_lose_a_placeholder_are_left_out():
    (result,) = scripted(lambda text: [text, "Hi", f"Oh, {text}"]).translate("Hi {a}", nbest=3)
    assert [each.text for each in result.hypotheses] == ["Hi {a}", "Oh, Hi {a}"]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("You have {n, plural, other {# files}} left.", "ICU plural stands inside a sentence"),
        ("{n, plural, one {a} other {b}", "ICU plural is not well formed"),
        ("{n, select, a {" * 60 + "}}" * 60, "nested over 50 deep"),
    ],
)
def test_an_icu_message_that_cannot_be_done_is_refused(line, error):
    assert error in scripted().translate(line)[0].error


def test_users_patterns(monkeypatch):
    translator = scripted(rot13)
    (result,) = translator.translate("buy red bull or ab-12", protect=["red bull", r"\w+-\d+"])
    assert result.text == "ohl red bull be ab-12"
    for pattern, error in (
        ("(", "missing \\)"),
        ("(a{999}){999}", "multiply"),
        ("(?x)a", "verbose"),
    ):
        with pytest.raises(InputError, match=error):
            translator.translate([], protect=pattern)
    monkeypatch.setattr(placeholders, "SECONDS", 0.02)
    slow, fine = translator.translate(["a" * 60 + "!", "b"], protect=r"^(a|aa|a{3})+(?<!a)\1$")
    assert "takes over 0.02 s" in slow.error
    assert fine.text == "o"


def test_raw_gives_the_models_own_text():
    translator = scripted(languages=("en", "de"))
    (result,) = translator.translate("daß {x} 🎂 ÖL", raw=True)
    assert result.text == "daß x L"
    assert result.warnings == ["the model does not know { } 🎂 Ö"]
    with pytest.raises(InputError, match="--raw excludes"):
        translator.translate([], raw=True, markup="html")


PARTS = st.sampled_from(
    [*KEPT, "the", "Cat", "sat.", "(a)", "so,", "🎂", "©", "|", "<b>x</b>", "12"]
)


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(PARTS, min_size=1, max_size=8))
def test_a_model_that_copies_gives_any_line_back(parts):
    line = " ".join(parts)
    assert COPIER.translate(line)[0].text == line


COPIER = scripted()
