"""The formats whose text is replaced in place: JSON, HTML, Markdown, subtitles and plain text."""

import pytest

from engines import Fake
from lasyn import InputError


def both(template):
    """⟦…⟧ marks the prose, which must come back in capitals."""
    parts = template.replace("⟧", "⟦").split("⟦")
    return "".join(parts), "".join(x.upper() if at % 2 else x for at, x in enumerate(parts))


SAMPLES = {
    "a.json": r"""{"a": {"title":"⟦Say⟧ \"⟦hi⟧\"\n⟦Then go⟧", "n": 1.50, "list": ["⟦One⟧", null]},
  "id": "save_button", "icon": "./a.png", "$sum": "⟦Adds up⟧", "@a": {"description": "for you"},
  "n": "⟦Inbox⟧: {n, plural, =0 {⟦no mail⟧} other {# ⟦mails⟧}}.",
  "forms": "{0} ⟦none⟧|[1,*] ⟦some⟧", "tags": "⟦Read⟧ <0>⟦this⟧</0> <code>and this</code>"}
""",
    "messages.json": '{"a": {"message": "⟦Hello⟧", "description": "A greeting"}}\n',
    "a.html": """<!DOCTYPE html>
<html><head><meta charset=utf-8><meta name="description" content="⟦A page⟧"><title>⟦Top⟧</title>
<style>p > b { color: red }</style><script>let a = "<p>text</p>"</script></head>
<BODY class='x'><!-- a comment -->
<p title='⟦Tip⟧'>⟦We have⟧ <b>⟦not⟧</b>
   ⟦been paid⟧ &copy; <img alt="⟦A cat⟧" src=cat.png> <code>make it</code><br>⟦Next⟧
<p translate="no">Keep <span translate="yes">⟦but this⟧</span> as it is
<p>⟦Ask⟧ <span class="notranslate">the <b>Team</b></span> {{ user.name }}
<pre>x = y</pre><input type=submit value="⟦Send⟧"><input value="mine">
<textarea placeholder="⟦Write⟧">mine</textarea><a href="/a b"><div>⟦Card⟧</div></a>
""",
    "a.md": """---
title: "⟦My page⟧"
slug: my-page
description: >
  ⟦What it is
  about⟧
---
## ⟦Run⟧ `make  clean` ⟦and read the **whole** log⟧ {#log}

⟦Title⟧
=====

> - [x] ⟦A sentence that is wrapped⟧
>   ⟦over⟧ [⟦two⟧](http://a.b/c) ⟦lines.⟧[^note]

```python
print("code")
```

    indented code

[![⟦A cat⟧](cat.png)](http://a.b)

| ⟦Name⟧ | ⟦Use⟧ |
|---|:-:|
| `a \\| b` | ⟦either⟧<br>⟦or⟧ |

<p align="center"><img alt="⟦Logo⟧" src="a.png"></p>

<div translate="no">

Keep

<div>it</div>

all

</div>

!!! note "⟦Take care⟧"
    ⟦Of this.⟧

[^note]: ⟦A note.⟧

[label]: http://a.b "a title"
""",
    "a.srt": """1
00:00:01,000 --> 00:00:02,500 X1:40
{\\an8}<i>⟦Over two
lines.⟧</i>

2
00:00:03,000 --> 00:00:04,000
- ⟦Who?⟧
- <font color="red">⟦Me.⟧</font>
""",
    "a.vtt": """WEBVTT a title

STYLE
::cue { color: red }

NOTE a comment

intro
00:01.000 --> 00:02.500 align:start
<v Mary Ann>⟦Fish⟧ &amp; <c.loud>⟦chips⟧</c>
""",
    "a.txt": "⟦Title⟧\n=====\n\n  a) ⟦One item⟧\n  * ⟦Another⟧\t⟦column⟧\n\n⟦End⟧\n",
}
SAVED = {
    "as it is": str,
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("name", SAMPLES)
def test_the_prose_changes_and_no_other_byte(name, saved):
    old, new = map(SAVED[saved], both(SAMPLES[name]))
    found, report = Fake().convert(old, name)
    assert (found, report.findings) == (new, [])
    assert Fake(str).convert(old, name)[0] == old
    assert Fake().convert(old, name, revising=True)[0] == new


def test_a_plural_inside_a_sentence_is_translated_with_a_warning():
    old, new = both('["⟦Add⟧ {n, plural, one {# ⟦cat⟧} other {# ⟦cats⟧}} ⟦now⟧"]')
    found, report = Fake().convert(old, "a.json")
    assert (found, [each.kind for each in report.findings]) == (new, ["warning"])


def test_plain_segments_that_share_a_call_with_tagged_ones_are_escaped_once():
    book = {
        'A <g id="1">b</g>': 'C <g id="1">d</g>',
        "Tom and Jerry": "Tom &amp; Jerry",
        "R&D": "F&E",
    }
    new, _ = Fake(book).convert('["A <b>b</b>", "Tom and Jerry", "R&D"]', "a.json")
    assert new == '["C <b>d</b>", "Tom & Jerry", "F&E"]'


def cues(*texts, pause=0):
    times = (
        f"00:00:{n * (1 + pause):02},000 --> 00:00:{n * (1 + pause) + 1:02},000" for n in range(9)
    )
    return "\n".join(
        f"{n}\n{time}\n{text}\n"
        for n, (time, text) in enumerate(zip(times, texts, strict=False), 1)
    )


PAID = {"We have not received your last payment.": "Wir haben Ihre letzte Zahlung nicht erhalten."}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            ["We have not received\nyour last payment."],
            ["Wir haben Ihre letzte\nZahlung nicht erhalten."],
        ),
        (
            ["We have not received your last payment."],
            ["Wir haben Ihre letzte\nZahlung nicht erhalten."],
        ),
        (
            ["<i>We have not received</i>\n<i>your last payment.</i>"],
            ["<i>Wir haben Ihre letzte</i>\n<i>Zahlung nicht erhalten.</i>"],
        ),
        (
            ["<i>We have</i>", "<i>not received your\nlast payment.</i>"],
            ["<i>Wir haben</i>", "<i>Ihre letzte Zahlung\nnicht erhalten.</i>"],
        ),
    ],
)
def test_a_subtitles_sentence_is_translated_whole_and_wrapped_again(old, new):
    assert Fake(PAID).convert(cues(*old), "a.srt")[0] == cues(*new)


def test_cues_are_not_joined_over_a_pause_nor_left_empty():
    (fake := Fake()).convert(cues("We have", "not paid", pause=5), "a.srt")
    assert sorted(fake.asked) == ["We have", "not paid"]
    old = cues("We have", "not paid")
    new, report = Fake(lambda _: "Unbezahlt").convert(old, "a.srt")
    assert (new, [(x.place, x.kind) for x in report.findings]) == (old, [("3", "error")])


def test_revising_keeps_a_line_break_that_stood_before_a_deleted_word():
    fake = Fake({"Bitte öffnen Sie die Tür.": "Bitte öffne die Tür."})
    new, _ = fake.convert(cues("Bitte öffnen\nSie die Tür."), "a.srt", revising=True)
    assert new == cues("Bitte öffne\ndie Tür.")


@pytest.mark.parametrize(
    ("name", "text", "asked"),
    [
        (
            "a.txt",
            "We have not received your\nlast payment.\nPay now.",
            ["We have not received your last payment.", "Pay now."],
        ),
        (
            "a.txt",
            "apples\npears\nSave the file\nOpen the file",
            ["apples", "pears", "Save the file", "Open the file"],
        ),
        (
            "a.html",
            "<p>We have <b>not</b> paid.<p>We have <i>not</i> paid.",
            ['We have <g id="1">not</g> paid.'],
        ),
        ("a.html", '<a href="a">Home</a> | <a href="b">About us</a>', ["Home", "About us"]),
        ("a.html", "A <b>b<br>c</b> d", ['A <g id="1">b<x id="2"/> c</g> d']),
        ("a.json", '["A <b>b<hr>c</b>"]', ["A", "b", "c"]),
        ("a.html", "Paid.<sup><a href=#1>[1]</a></sup> Go <i></i>", ['Paid.<x id="1"/> Go']),
        ("a.html", "Go <my-link>home</my-link> now", ['Go <g id="1">home</g> now']),
        ("a.html", "<my-bar><button>Yes</button><button>No</button></my-bar>", ["Yes", "No"]),
        ("a.json", '["{n, plural, other {# cats}}"]', ["{n1} cats"]),
        ("a.json", '["{user.n, plural, other {# cats}}"]', ["{n1} cats"]),
        ("a.html", "Press <kbd>q</kbd> for {1}", ["Press {2} for {1}"]),
        ("a.md", "Run `make` and\nread the **log**", ["Run {1} and read the **log**"]),
    ],
)
def test_the_translator_gets_whole_sentences_once(name, text, asked):
    (fake := Fake()).convert(text, name)
    assert sorted(fake.asked) == sorted(asked)


@pytest.mark.parametrize(
    ("name", "old", "given", "new"),
    [
        ("a.html", "<p>Text", "<script>&", "<p>&lt;script&gt;&amp;"),
        ("a.html", "<img alt='Text'>", "' on=\"x", "<img alt='&#x27; on=\"x'>"),
        ("a.html", "<img alt=Text>", 'a "b"', '<img alt="a &quot;b&quot;">'),
        ("a.html", '<html lang="en-GB"><p>Text', "Öl", '<html lang="de"><p>&#214;l'),
        (
            "a.html",
            "A <b>b</b> <i>c</i>",
            '<g id="2">C</g> Ä <g id="1">B</g>',
            "<i>C</i> Ä <b>B</b>",
        ),
        ("a.json", '["Text"]', 'ö "a" \\', '["ö \\"a\\" \\\\"]'),
        ("a.json", '["Caf\\u00e9"]', "Öl", '["\\u00d6l"]'),
        ("a.arb", '{"@@locale": "en", "a": "Text"}', "Öl", '{"@@locale": "de", "a": "Öl"}'),
        ("a.md", "---\ntitle: Text\n---\n", "Neu: Öl", '---\ntitle: "Neu: Öl"\n---\n'),
        ("a.md", "one two\nthree four", "Am Tag - 1. Mai", "Am Tag - 1.\nMai"),
        ("a.md", "[Help]\n\n[help]: /a", "[Hilfe][Help]", "[Hilfe][Help]\n\n[help]: /a"),
        (
            "a.vtt",
            "WEBVTT\n\n00:01.000 --> 00:02.000\nText",
            "a<b",
            "WEBVTT\n\n00:01.000 --> 00:02.000\na&lt;b",
        ),
    ],
)
def test_a_translation_stays_text(name, old, given, new):
    assert Fake(lambda _: given).convert(old, name)[0] == new


@pytest.mark.parametrize(
    ("name", "old", "given"),
    [
        ("a.html", "\nA <b>b</b>", "A b"),
        ("a.html", "\nA <b>b</b>", 'A <g id="1">b'),
        ("a.html", "\nA <b>b</b>", '<g id="1">A</g> <g id="1">b</g>'),
        ("a.html", "\nA <b>b</b>", 'A <g id="1">b</g><script>'),
        ("a.html", "\nRun <code>make</code>", "Los"),
        ("a.md", "\nThe first of May", "1. Mai"),
        ("a.md", "\nSee [this](a)", "Siehe [das] (a)"),
        ("a.md", "\n| A or b |\n|---|", "A | b"),
        ("a.txt", "\nText", ""),
    ],
)
def test_a_translation_that_does_not_fit_is_named_and_left_out(name, old, given):
    new, report = Fake(lambda _: given).convert(old, name)
    assert (new, [(x.place, x.kind) for x in report.findings]) == (old, [("2", "error")])


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.pdf", b"%PDF", "a.pdf: unknown format"),
        ("a.txt", "a\nä".encode("latin-1"), "a.txt:2: the file must be UTF-8"),
        ("a.srt", "a".encode("utf-16-le"), "a.srt:1: holds a NUL"),
        ("a.txt", b"a" * 20_000_001, "over the limit of 20,000,000 bytes"),
        ("a.json", b'{"a": "b",\n}', "a.json:2: is not valid JSON"),
        ("a.json", b"[" * 100_000, "nested more than 200"),
        ("a.html", b"<div>" * 100_000, "nested more than 200"),
        ("a.md", b">" * 300 + b" a", "nested more than 200"),
        ("a.srt", cues("a", "b").replace("-->", "->").encode(), "a.srt:2: these are not the times"),
        ("a.srt", b"Just some text", "a.srt:1: is not SubRip"),
        ("a.vtt", cues("a").encode(), "a.vtt:1: does not start with WEBVTT"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_gets_one_line(name, data, message):
    with pytest.raises(InputError, match=message):
        Fake().convert(data, name)
