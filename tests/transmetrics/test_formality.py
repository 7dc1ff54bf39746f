import pytest

from transmetrics.formality import level, matched, unmarked

FORMAL, INFORMAL = "[F]Haben Sie[/F] [F]Ihr[/F] Buch?", "[F]Hast du[/F] [F]dein[/F] Buch?"


@pytest.mark.parametrize(
    ("hypothesis", "expected"),
    [
        ("Sie Haben ein Buch?", "formal"),  # in any order
        ("Ist das dein Buch?", "informal"),
        ("Haben Sie dein Buch?", None),
        ("Haben sie ihr Buch?", None),
        ("Das Buch ist dein.", None),  # only spaces separate tokens
        ("", None),
    ],
)
def test_a_segment_counts_if_it_shows_one_level(hypothesis, expected):
    assert level(hypothesis, FORMAL, INFORMAL) == expected


def test_text_without_spaces_is_matched_by_substring():
    references = "本が[F]あります[/F]", "本が[F]ある[/F]"
    assert level("猫があります。", *references, spaced=False) == "formal"
    assert level("猫があります。", *references) is None


def test_accuracy_is_over_the_matched_segments():
    hypotheses = ["Ihr Buch", "dein Buch", "Hast du es", "ein Buch"]
    found = matched(hypotheses, [FORMAL] * 4, [INFORMAL] * 4)
    assert (found, found.accuracy("informal")) == ((1, 2), 2 / 3)
    assert matched(["ein Buch"], [FORMAL], [INFORMAL]).accuracy("formal") == 0
    assert unmarked(FORMAL) == "Haben Sie Ihr Buch?"
