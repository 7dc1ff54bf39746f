import subprocess

import polib
import pytest

from engines import Fake, answer
from lasyn import InputError

HEADER = r"""msgid ""
msgstr ""
"Language: de\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=2; plural=(n != 1);\n"

"""
TEMPLATE = r"""# SOME DESCRIPTIVE TITLE.
#, fuzzy
msgid ""
msgstr ""
"Language: \n"
"Content-Type: text/plain; charset=CHARSET\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\n"

#: a.c:1
#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

msgctxt "month"
msgid "May"
msgstr ""

msgid ""
"Say \"yes\".\n"
"\tOr not.\n"
msgstr ""
"""


def catalogue(*sources, flags=""):
    return HEADER + "\n".join(f'{flags}msgid "{each}"\nmsgstr ""\n' for each in sources)


def translations(text):
    return [each.msgstr_plural or each.msgstr for each in polib.pofile(text)]


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("de", ["%d FILE", "%d FILES"]),
        ("ro", ["%d FILE", "%d FILES", "%d FILES"]),
        ("ja", ["%d FILES"]),
        ("ar", ["%d FILES", "%d FILE", *["%d FILES"] * 4]),
    ],
)
def test_a_template_becomes_a_catalogue_that_gettext_accepts(language, forms):
    new, _ = Fake(target_lang=language).convert(TEMPLATE, "a.pot")
    assert translations(new) == [dict(enumerate(forms)), "MAY", 'SAY "YES".\n\tOR NOT.\n']
    parsed = polib.pofile(new)
    assert (parsed.metadata["Language"], parsed[1].msgctxt) == (language, "month")
    assert all(each.fuzzy for each in parsed)
    command = ["msgfmt", "-c", "--use-fuzzy", "-o", "-", "-"]
    subprocess.run(command, input=new.encode(), capture_output=True, check=True)


@pytest.mark.parametrize("saved", [str, lambda x: "\ufeff" + x.replace("\n", "\r\n").rstrip()])
def test_only_the_missing_translations_and_their_flags_are_written(saved):
    old = """#~ msgid "Gone"
#~ msgstr "Weg"

#  a   comment
msgid   "Done"
msgstr "Fer"
  "tig"

#, no-wrap
#| msgid "Before"
msgid "New"
msgstr ""

msgid "cat"
msgid_plural "cats"
msgstr[0] "Katze"
msgstr[1] ""
"""
    new = old.replace('"New"\nmsgstr ""', '"New"\nmsgstr "NEW"').replace("#,", "#, fuzzy,")
    new = new.replace('msgid "cat"', '#, fuzzy\nmsgid "cat"').replace('[1] ""', '[1] "CATS"')
    found, report = Fake().convert(saved(HEADER + old), "de.po")
    assert (found, report.kept, report.segments) == (saved(HEADER + new), 1, 2)


def test_the_source_languages_catalogue_is_translated_from_its_own_texts():
    pairs = {"menu.open": "Open it", "Close": "Close", "Save": "Sichern"}
    old = "\n".join(f'msgid "{key}"\nmsgstr "{text}"\n' for key, text in pairs.items())
    new, report = Fake().convert(HEADER.replace("de", "en") + old, "en.po")
    assert translations(new) == ["OPEN IT", "CLOSE", "Sichern"]
    assert [each.kind for each in report.findings] == ["warning"]


def test_numeric_escapes_are_read():
    new, _ = (fake := Fake()).convert(catalogue(r"\a caf\303\251 \033"), "a.po")
    assert fake.asked == ["\a café \033"]
    assert new.endswith('msgstr "\\a CAFé \\033"\n')


def test_a_file_without_a_header_gets_one():
    new, _ = Fake({"Open": "Öffnen"}).convert('msgid "Open"\nmsgstr ""\n', "a.po")
    assert "charset=UTF-8" in polib.pofile(new).metadata["Content-Type"]


@pytest.mark.parametrize(
    ("source", "asked", "given", "written"),
    [
        ("_Open", "Open", "Öffnen", "Ö_ffnen"),
        ("&Save", "Save", "Speichern", "&Speichern"),
        ("Save _As…", "Save As…", "Speichern als…", "Speichern _als…"),
        ("E&xit", "Exit", "Beenden", "&Beenden"),
        ("Zoom i_n", "Zoom in", "Heranzoomen", "Hera_nzoomen"),
        (
            "_Delete %(dir_name)s",
            "Delete %(dir_name)s",
            "%(dir_name)s löschen",
            "%(dir_name)s _löschen",
        ),
        ("_Add %a", "Add %a", "%a hinzufügen", "%a _hinzufügen"),
    ],
)
def test_a_label_keeps_one_accelerator(source, asked, given, written):
    mark = "&" if "&" in source else "_"
    new, _ = Fake({asked: given, "Help": "Hilfe"}).convert(catalogue(source, f"{mark}Help"), "a.po")
    assert translations(new) == [written, f"{mark}Hilfe"]


@pytest.mark.parametrize(
    "sources",
    [
        ("_Help", "Set user_name", "Set db_table", "Set LC_ALL"),
        ("&Help", "R&D", "Tom & Jerry", "a&nbsp;b"),
    ],
)
def test_identifiers_and_ampersands_are_no_accelerators(sources):
    assert translations(Fake(str).convert(catalogue(*sources), "a.po")[0]) == list(sources)
    (fake := Fake()).convert(catalogue(*sources), "a.po")
    assert {*sources[1:3], "Help"} <= {*fake.asked}


def test_a_file_that_uses_no_accelerators_keeps_its_underscores():
    (fake := Fake()).convert(catalogue("_id is missing"), "a.po")
    assert fake.asked == ["_id is missing"]


def test_a_message_keeps_its_lines_and_columns():
    source = r"\n  -v, --verbose     say more about what is\n                    going on\nDone. "
    new, _ = (fake := Fake()).convert(catalogue(source), "a.po")
    assert "say more about what is going on" in fake.asked
    assert translations(new) == [polib.unescape(source).upper()]


@pytest.mark.parametrize(
    ("flag", "given", "written"),
    [
        ("c-format", "%2$d von %1$s", "%2$d von %1$s"),
        ("c-format", "%d von %s", ""),
        ("c-format", "%s hat %d %", ""),
        ("python-format", "%2$d von %1$s", ""),
    ],
)
def test_a_translation_that_would_crash_the_program_is_not_written(flag, given, written):
    old = catalogue("%s has %d", flags=f"#, {flag}\n")
    new, report = Fake(lambda _: given).convert(old, "a.po")
    assert translations(new) == [written]
    assert [(x.place, x.kind) for x in report.findings] == ([] if written else [("8", "error")])
    assert written or new == old


def test_a_failed_control_is_written_and_reported():
    failed = answer("Hallo", status="failed", warnings=["no past form"])
    new, report = Fake(lambda _: failed).convert(catalogue("Hello"), "a.po")
    assert translations(new) == ["Hallo"]
    assert [(x.kind, x.text, x.message) for x in report.findings] == [
        ("failed", "Hello", "no past form")
    ]


def test_revising_changes_only_the_words_and_gives_the_sources():
    old = (
        HEADER
        + r"""msgid "_Open your file"
msgstr "Ö_ffnen Sie Ihre Datei"

msgid "Enter <b>your</b> name.\nThanks."
msgstr ""
"Geben Sie "
"<b>Ihren</b>  Namen "
"ein.\n"
"Danke."
"""
    )
    fake = Fake(
        {
            "Öffnen Sie Ihre Datei": "Öffne deine Datei",
            'Geben Sie <g id="1">Ihren</g> Namen ein.': 'Gib <g id="1">deinen</g> Namen ein.',
            "Danke.": "Danke.",
        }
    )
    new, report = fake.convert(old, "de.po", revising=True)
    changed = old.replace("Ö_ffnen Sie Ihre", "Ö_ffne deine").replace("Geben Sie", "Gib")
    assert new == changed.replace("Ihren", "deinen")
    assert sorted(fake.sources) == ["Enter your name.", "Open your file", "Thanks."]
    assert [(x.place, x.message) for x in report.findings] == [
        ("8", "Ö_ffne deine Datei"),
        ("12", "Gib deinen Namen ein."),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + 'msgid "a"\nmsgstr "b\n', "a.po:8: is not a valid PO file"),
        (HEADER + 'msgid "a"\n\nmsgid "b"\nmsgstr ""\n', "a.po:9: a message lacks"),
        (
            HEADER.replace("de", "fr"),
            "a.po: is translated into fr, but the model translates into de",
        ),
        (HEADER.replace("n != 1", "n / 0"), "no valid rule"),
        (__file__, "a.po:1: is not a valid PO file"),
    ],
)
def test_a_broken_catalogue_gets_one_line(text, message):
    with pytest.raises(InputError, match=message):
        Fake().convert(text, "a.po")
