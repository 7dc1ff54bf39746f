"""Inline tags, with a scripted model."""

import random
import re

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from markdown_it import MarkdownIt

from lasyn.options import SearchOptions
from lasyn.pipeline.align import align
from lasyn.pipeline.restore import restore
from lasyn.pipeline.segment import Draft, Segment
from scripted import scripted

SEEDED = settings(max_examples=150, deadline=None, derandomize=True, database=None)


def backwards(text):
    return " ".join(reversed(text.split()))


@pytest.mark.parametrize(
    ("markup", "line", "expected"),
    [
        ("html", "<p>aa <b>bb</b> cc dd</p>", "<p>dd cc <b>bb</b> aa</p>"),
        ("html", "<i>aa <B x='>'>bb</B></i> <u>cc</u>", "<u>cc</u> <i><B x='>'>bb</B> aa</i>"),
        ("html", "aa &amp; &lt;bb&gt; cc", "cc &lt;bb&gt; &amp; aa"),
        ("html", "aa <code>x <b>y</b></code> bb", "bb <code>x <b>y</b></code> aa"),
        ("html", 'aa <i translate="no">x y</i>', '<i translate="no">x y</i> aa'),
        ("html", "<ul>\n\t<li>aa bb<li>cc dd\n</ul>", "<ul>\n\t<li>bb aa<li>dd cc\n</ul>"),
        ("html", "aa bb<script>a <b) x</script>", "bb aa<script>a <b) x</script>"),
        ("html", "Aa bb<br>Cc dd<!-- x y -->", "bb Aa<br>dd Cc<!-- x y -->"),
        ("html", "aa < bb", "&lt; bb aa"),
        ("html", "<a href=/x/>aa</a> bb", "bb <a href=/x/>aa</a>"),
        ("xml", 'aa<x id="1"/> bb cc', 'cc bb aa<x id="1"/>'),
        ("xml", 'aa bb <x id="1"/>', '<x id="1"/> bb aa'),
        ("xml", "<g>a</g>aa <ph>&lt;br></ph> bb", "bb <ph>&lt;br></ph> <g>aaa</g>"),
        ("markdown", "## aa `x y` **bb** cc", "## cc **bb** `x y` aa"),
        ("markdown", '- [x] [aa *bb*](<u v> "t") cc', '- [x] cc [*bb* aa](<u v> "t")'),
        ("markdown", "[aa][ref] bb[^1] [label] ![i j](k)", "![i j](k) [label] bb[^1] [aa][ref]"),
        ("markdown", "> aa\n> ~~bb~~ \\*\n\n```\nx y\n```", "> \\* ~~bb~~ aa\n\n```\nx y\n```"),
        (
            "markdown",
            "| aa bb | c d |\n|--|--|\n| e f | g |",
            "| bb aa | d c |\n|--|--|\n| f e | g |",
        ),
        ("markdown", "aa 1.", "1\\. aa"),
    ],
)
def test_tags_follow_their_words(markup, line, expected):
    (result,) = scripted(backwards).translate(line, markup=markup)
    assert (result.text, result.error, result.warnings) == (expected, None, [])


def test_the_model_gets_whole_sentences_and_an_element_may_span_several():
    translator = scripted()
    line = "Aa <b>bb cc. Dd <i>ee</i></b> ff."
    assert translator.translate(line, markup="html")[0].text == line
    assert translator.script.asked == ["Aa bb cc.", "Dd ee ff."]


def test_what_the_model_writes_stays_text():
    translator = scripted(lambda _: "a > b & *c* [d](e) &lt;")
    html, markdown = (translator.translate("aa", markup=x)[0].text for x in ("html", "markdown"))
    assert html == "a &gt; b &amp; *c* [d](e) &amp;lt;"
    assert MarkdownIt().renderInline(markdown) == html


def test_an_element_that_gets_no_word_is_named():
    (result,) = scripted(lambda _: "aabb").translate("<b>aa</b> <i>b</i>", markup="html")
    assert sorted(re.findall("<.*?>", result.text)) == ["</b>", "</i>", "<b>", "<i>"]
    assert len(result.warnings) == 1
    assert result.warnings[0].startswith("no word was found for <")


def test_tags_that_hold_unnumbered_placeholders_keep_their_order():
    line = '<a href="%s">aa</a> bb <a href="%d">cc</a>'
    assert (
        scripted(backwards).translate(line)[0].text == '<a href="%s">cc</a> bb <a href="%d">aa</a>'
    )


@pytest.mark.parametrize(
    ("markup", "line", "error"),
    [
        ("html", "<b>aa", "<b> is not closed"),
        ("html", "aa</i>", "</i> closes nothing"),
        ("html", "<b>aa <i>bb</b></i>", "<i> is not closed"),
        ("xml", "aa & bb", "not well-formed XML"),
        ("xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "x">]>&e;', "not well-formed XML"),
        ("xml", "<g>" * 51 + "aa" + "</g>" * 51, "nested over 50 deep"),
        ("xml", "<g>a</g> " * 101 + "b", "over 200 tags"),
        ("markdown", "> " * 60 + "aa", "nested over 50 deep"),
    ],
)
def test_bad_markup_fails_only_its_line(markup, line, error):
    bad, good = scripted().translate([line, "aa"], markup=markup)
    assert error in bad.error
    assert (bad.hypotheses, good.text) == ([], "aa")


def fragments(leaves, wrappers):
    def grown(inner):
        wrapped = st.tuples(st.sampled_from(wrappers), inner).map(lambda x: x[0].replace("@", x[1]))
        return st.lists(inner | wrapped, min_size=1, max_size=4).map("".join)

    return st.recursive(st.sampled_from(leaves), grown, max_leaves=14)


WORDS = ["aa", "Bb ", " cc", " dd ", ". Ee", ", ", "&amp;", "&#228;", " {x} ", "🎂", " ", "\n"]
XML = fragments([*WORDS, "<x/>", "<br/>", "<ph>p</ph>"], ["<g>@</g>", '<h a="&lt;">@</h>'])
MARKDOWN = fragments([*WORDS, "`c`", "\\*", "\n> ", "|"], ["*@*", "**@**", "[@](u)", "_@_"])


def garbled(text):
    words = text.split()
    random.Random(text).shuffle(words)
    return " ".join(each for each in words if each not in ("cc", "dd")) or "zz"


def noise(source, target):
    """Attention that means nothing."""
    weights = torch.rand(len(source), 2, target.size(1), source.size(1), generator=NOISE)
    return (weights**20).masked_fill(weights > 0.98, torch.nan)


NOISE, GARBLER = torch.Generator().manual_seed(0), scripted(garbled, attention=noise)


def structure(fragment):
    """Each element with its ancestors."""
    elements = etree.fromstring(f"<_>{fragment}</_>").iter()
    return sorted([x.tag for x in (each, *each.iterancestors())] for each in elements)


@SEEDED
@given(XML)
def test_any_translation_and_any_attention_give_the_same_tree(line):
    (result,) = GARBLER.translate(line, markup="xml")
    assert not result.error
    assert structure(result.text) == structure(line)
    assert [result.text.count(x) for x in ("{x}", "🎂")] == [line.count(x) for x in ("{x}", "🎂")]


@SEEDED
@given(MARKDOWN)
def test_markdown_keeps_its_elements_or_fails(line):
    (result,) = GARBLER.translate(line, markup="markdown")
    tags = (
        re.findall("<(?:em|strong|a|code)", MarkdownIt().render(x)) for x in (line, result.text)
    )
    assert result.error or sorted(next(tags)) == sorted(next(tags))


def revised(line, change, markup=None):
    """What `revise` gives if a control makes this change to each plain sentence."""
    translator, options = GARBLER, SearchOptions(markup=markup)
    segment = translator._pipeline.masker.mask(Segment("", options, options, given=line))
    output = tuple(Draft(change(each.plain), None) for each in segment.frames)
    segment = Segment(**vars(segment) | {"outputs": (output,)})
    (segment,) = restore([segment], lambda pairs: align(translator._model, pairs))
    texts = (*(each.text for each in segment.outputs[0]), "")
    return "".join(map(str.__add__, segment.gaps, texts))


@SEEDED
@given(st.tuples(st.just("xml"), XML) | st.tuples(st.just("markdown"), MARKDOWN))
def test_revising_changes_the_word_and_no_other_byte(case):
    markup, line = case
    assert revised(line, lambda text: text.replace("dd", "de"), markup) == line.replace("dd", "de")


@pytest.mark.parametrize(
    ("line", "new", "expected"),
    [
        (
            "Geben  Sie <b>Ihre&nbsp;Zahl </b>ein",
            "Gib deine\xa0Zahl ein",
            "Gib <b>deine&nbsp;Zahl </b>ein",
        ),
        ("<a>Geben Sie</a> {x} ein", "Gib Nokia ein", "<a>Gib</a> {x} ein"),
        ("Lesen <i>Sie das</i> Buch", "Lies das Buch", "Lies <i>das</i> Buch"),
        (
            "{a} liest <b>das Buch</b>.",
            "Das Buch wird von Nokia gelesen.",
            "<b>Das Buch</b> wird von {a} gelesen.",
        ),
    ],
)
def test_revising_keeps_tags_on_their_words(line, new, expected):
    assert revised(line, lambda _: new, "html") == expected
