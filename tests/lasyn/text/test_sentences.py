import pytest
from hypothesis import given
from hypothesis import strategies as st

from lasyn.text.sentences import split_sentences


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("de", "Ein Hund läuft durch den Schnee. | Eine Frau liest ein Buch. | 2 Kinder spielen."),
        ("de", "Dr. Weber kam am 3. Mai um 8.30 Uhr. | Er zahlte z. B. 3,50 bzw. ca. 4 Euro."),
        (
            "de",
            "„Geh!“ | Sie ging. | „Warum?“, fragte er. | »Darum.« | »Gut.« | (Es regnete.) | Ja",
        ),
        ("de", "Er sagte z. B. „Hallo“ und ging … | Sie blieb … und las."),
        ("de_CH", "dr. weber kam am 3. mai. | eine frau liest . | wer ruft? | ein kind."),
        ("en", 'Mr. Smith paid $3.50 in the U.S. Senate. | "Why?" he asked. | He is 12. | So.'),
        ("fr", "M. Dupont est là. | « Bonjour ! » | Il entre. | « Ça va ? » dit-il. | Oui."),
        ("es", "Vino el Sr. Pérez. | ¿Qué dijo? | ¡Nada!"),
        ("zh", "他说：“你好。”|她笑了！|真的吗？"),
        ("hi", "वह घर गया। | वह सो गया।"),
        (None, "Dr. Weber kam am 3. Mai. | Mrs. Smith ging. | Siehe www.example.org/a.B dazu."),
        ("xx", "kato birdon sekvas . | hundo urson helpas ."),
        ("../de", "Eins. | Zwei."),
    ],
)
def test_sentences_end_at_the_marked_places(language, marked):
    sentences = [part.strip() for part in marked.split("|")]
    assert split_sentences(marked.replace("| ", "").replace("|", ""), language) == sentences


@given(st.text('aA1.?!…。 \t"„“»«()-'), st.sampled_from(["de", None]))
def test_no_text_is_lost(line, language):
    sentences = split_sentences(line, language)
    assert all(sentences)
    assert "".join("".join(sentences).split()) == "".join(line.split())


@pytest.mark.parametrize(
    ("unit", "count"), [("a", 1), (".", 1), ("。", 1), (". ", 1), ('."', 1), ("Es geht. ", 20_000)]
)
def test_long_lines_are_split(unit, count):
    assert len(split_sentences(unit * (180_000 // len(unit)), "de")) == count
