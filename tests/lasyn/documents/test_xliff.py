import pytest

from engines import Fake, answer
from lasyn import InputError

NEW = '<target state="needs-review-translation" state-qualifier="mt-suggestion">'


def first(units, languages='source-language="en-US" target-language="de"'):
    root = "<xliff version='1.2' xmlns='urn:oasis:names:tc:xliff:document:1.2'>"
    return f"{root}<file {languages}><body>{units}</body></file></xliff>"


def unit(content, attributes=""):
    return f'<trans-unit id="u"{attributes}>{content}</trans-unit>'


@pytest.mark.parametrize(
    ("source", "asked", "target"),
    [
        (
            'Not <g id="7">paid</g> &amp; due',
            'Not <g id="1">paid</g> &amp; due',
            'NOT <g id="7">PAID</g> &amp; DUE',
        ),
        ('Hi <ph id="n">{name}</ph>!', "Hi {1}!", 'HI <ph id="n">{name}</ph>!'),
        (
            'A <bpt id="1">&lt;b&gt;</bpt>b<ept id="1">&lt;/b&gt;</ept>',
            'A <g id="1">b</g>',
            'A <bpt id="1">&lt;b&gt;</bpt>B<ept id="1">&lt;/b&gt;</ept>',
        ),
        (
            'Use <mrk mtype="protected">lasyn</mrk>',
            "Use {1}",
            'USE <mrk mtype="protected">lasyn</mrk>',
        ),
        ("<![CDATA[A <b>b</b> & c]]>", 'A <g id="1">b</g> &amp; c', "<![CDATA[A <b>B</b> & C]]>"),
        (
            "A &lt;i&gt;b&lt;/i&gt;<!-- c -->",
            'A <g id="1">b</g>',
            "A &lt;i&gt;B&lt;/i&gt;<!-- c -->",
        ),
        (
            '{n, plural, other {<x id="N"/> cats}}',
            "{1} cats",
            '{n, plural, other {<x id="N"/> CATS}}',
        ),
    ],
)
def test_inline_elements_stay_with_their_words(source, asked, target):
    old = first(unit(f"\n <source>{source}</source>\n <note>a note</note>"))
    new, report = (fake := Fake()).convert(old, "a.xlf")
    assert (fake.asked, report.findings) == ([asked], [])
    assert new == old.replace("</source>", f"</source>\n {NEW}{target}</target>")


def test_translations_stay_and_placeholders_for_them_are_filled():
    kept = unit("<source>a</source><target>x</target>") + unit(
        "<source>b</source>", ' translate="no"'
    )
    kept += f'<group translate="no">{unit("<source>c</source>")}</group>'
    waiting = ("<target/>", "<target> </target>", '<target state="new">d</target>')
    old = first(kept + "".join(unit(f"<source>d</source>{each}") for each in waiting))
    new, report = Fake().convert(old, "a.xlf")
    assert new == first(kept + unit(f"<source>d</source>{NEW}D</target>") * 3)
    assert report.kept == 1


def test_a_segmented_source_gives_a_segmented_target():
    segments = '<mrk mtype="seg" mid="1">One.</mrk> <mrk mtype="seg" mid="2">Two.</mrk>'
    old = first(unit(f"<source>One. Two.</source><seg-source>{segments}</seg-source>"))
    target = segments.replace("One", "ONE").replace("Two", "TWO")
    assert Fake().convert(old, "a.xlf")[0] == old.replace(
        "</seg-source>", f"</seg-source>{NEW}{target}</target>"
    )


def test_the_source_languages_own_file_is_translated_from_its_targets():
    old = unit("<source>menu.open</source><target>Open</target>")
    new, _ = Fake().convert(first(old, 'source-language="en" target-language="en"'), "a.xlf")
    languages = 'source-language="en" target-language="de"'
    assert new == first(old.replace("<target>Open", f"{NEW}OPEN"), languages)


def test_version_2():
    root = '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"'
    source = '<source>Pay <pc id="1">now</pc> <ph id="2"/></source>'
    body = '><file id="f"><unit id="1"><segment{}>{}</segment></unit></file></xliff>'
    target = '<target>PAY <pc id="1">NOW</pc> <ph id="2"/></target>'
    marks = ' state="translated" subState="lasyn:needs-review"'
    new, _ = Fake().convert(root + body.format("", source), "a.xliff")
    assert new == root + ' trgLang="de"' + body.format(marks, source + target)


def test_a_unit_that_fails_gets_no_target():
    old = first(unit('\n<source>Not <g id="7">paid</g></source>'))
    new, report = Fake(lambda _: answer("Nicht bezahlt")).convert(old, "a.xlf")
    assert (new, [(x.place, x.kind) for x in report.findings]) == (old, [("2", "error")])


def test_a_file_in_another_encoding_gets_character_references():
    old = '<?xml version="1.0" encoding="ISO-8859-1"?>' + first(unit("<source>Open</source>"))
    assert ">&#214;ffnen<" in Fake({"Open": "Öffnen"}).convert(old, "a.xlf")[0]


def test_revising():
    old = first(unit("<source>Your file</source><target state='final'>Ihre &#68;atei</target>"))
    new, _ = (fake := Fake({"Ihre Datei": "Deine Datei"})).convert(old, "a.xlf", revising=True)
    assert (new, fake.sources) == (old.replace("Ihre", "Deine"), ["Your file"])


def test_no_entity_is_read(tmp_path):
    (secret := tmp_path / "secret").write_text("<!ENTITY e 'secret'>")
    body = first(unit("<source>&e;</source>"))
    for declaration in (
        f'[<!ENTITY e SYSTEM "{secret.as_uri()}">]',
        '[<!ENTITY e "ha">]',
        f'SYSTEM "{secret}"',
    ):
        with pytest.raises(InputError, match="a.xlf:1: has the entity e"):
            Fake().convert(f"<!DOCTYPE xliff {declaration}>{body}", "a.xlf")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (first("\n<group>"), "a.xlf:2: is not well-formed XML: mismatched tag"),
        (first("<group>" * 300), "nested more than 200"),
        ("<html/>", "is not XLIFF"),
        (
            first("", 'source-language="fr"'),
            "is translated from fr, but the model translates from en",
        ),
    ],
)
def test_a_broken_file_gets_one_line(text, message):
    with pytest.raises(InputError, match=message):
        Fake().convert(text, "a.xlf")
