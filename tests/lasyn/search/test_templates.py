import pytest

from lasyn import InputError
from lasyn.search.automata.templates import MAX_TAGS, MAX_TEMPLATES, parse_templates, read_templates
from lasyn.text.tagset import TagSet

TAGS = TagSet(("DT", "NN"))


def read(tmp_path, text):
    (tmp_path / "tags").write_text(text, "utf-8")
    return [parse_templates(line, TAGS) for line in read_templates(tmp_path / "tags", TAGS)]


@pytest.mark.parametrize(
    "line", ["DT NN|||NN", "DT\tNN\t|||\tNN", "\tDT NN\t|||\tNN\t\t", "D\u00adT\xa0NN ||| NN |||"]
)
def test_any_unambiguous_spacing_is_read(tmp_path, line):
    assert read(tmp_path, line) == [parse_templates(line, TAGS)] == [[[0, 1], [1]]]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("DT NN\tNN", r"holds a tab; .* templates by \|\|\|"),
        ("NN " * 20_000, "a template of 20,000 tags"),
        ("NN " * (MAX_TAGS + 1), f"a template of .* the limit is {MAX_TAGS}"),
        ("NN|||" * (MAX_TEMPLATES + 1), "more than 100 templates"),
    ],
    ids=["tab", "huge", "long", "many"],
)
def test_bad_lines_are_named(tmp_path, line, message):
    with pytest.raises(InputError, match=f"tags:2: {message}"):
        read(tmp_path, f"NN\n{line}\n")


def test_the_limits_can_be_reached():
    parsed = parse_templates(["NN " * MAX_TAGS] * MAX_TEMPLATES, TAGS)
    assert parsed == [[1] * MAX_TAGS] * MAX_TEMPLATES


@pytest.mark.parametrize("templates", [None, 3, [["DT", "NN"]], b"DT"])
def test_other_types_are_refused(templates):
    with pytest.raises(InputError, match="a string or a list of strings"):
        parse_templates(templates, TAGS)
