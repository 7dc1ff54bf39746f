import json

import pytest

from commands import run
from lasyn import InputError
from lasyn.records import RowReader

MODEL = "multi30k-de-en"
DOG = "Ein Hund läuft."


def read(*lines, jsonl=True, text_field="text"):
    reader = RowReader("in", jsonl, text_field)
    return [row for line in lines if (row := reader.read(line))]


def test_each_row_has_its_own_request_and_a_bad_one_loses_no_other():
    rows = [
        {"id": 1, "text": DOG, "note": "two  spaces\u00ad \ud83d"},
        {"id": 2, "text": DOG, "tag_pattern": "DT NN VBZ VBG _"},
        {"id": 3, "text": DOG, "tag_pattern": "VBM"},
        {"id": 4, "txt": DOG},
        {"id": 5, "text": DOG, "source": "a book"},
    ]
    lines = [*map(json.dumps, rows[:2]), "", '{"text": "Ein', *map(json.dumps, rows[2:]), ""]
    done = run("lasyn", "translate", MODEL, "--jsonl", stdin="\r\n".join(lines), check=False)
    out = list(map(json.loads, done.out.splitlines()))
    assert [(row.get("id"), [each["text"] for each in row["hypotheses"]]) for row in out] == [
        (1, ["a dog runs."]),
        (2, ["a dog is running."]),
        (None, []),
        (3, []),
        (4, []),
        (5, ["a dog runs."]),
    ]
    assert list(out[0]) == ["id", "note", "source", "hypotheses"]
    assert out[0]["note"] == rows[0]["note"]
    assert (out[5]["source"], out[5]["input_source"]) == (DOG, "a book")
    for message in ("input:4: not JSON", "input:5: pattern 'VBM': ", "input:6: needs one field"):
        assert message in done.err
    assert done.code == 1


@pytest.mark.parametrize(
    "line",
    [
        '\ufeff{"text": "Grüße", "tense": "past"}\r',
        '  {"tense":"past","text":"Gr\\u00fc\\u00dfe"}\t',
        '{"Text": "Grüße", " Tense": "past"}',
        '{"text": "Grüße", "tense": "past", "voice": null, "ban": "", "formality": NaN}',
    ],
)
def test_rows_as_tools_save_them(line):
    (row,) = read("", line, " ")
    assert (row.number, row.text, row.request, row.error) == (2, "Grüße", {"tense": "past"}, None)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{'text': 'a'}", "not JSON"),
        ('"a"', "not a JSON object"),
        ('{"text": null}', "must be a string, not null"),
        ('{"text": "a", "text": "b"}', 'the field "text" twice'),
        ('{"text": "\\ud83d"}', "half of a character"),
        ('{"a":' * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_a_bad_row_says_why(line, message):
    assert message in read(line)[0].error


@pytest.mark.parametrize("first", ["[", "{", '[{"text": "a"}]', '[{"text": "a"},'])
def test_a_whole_json_document_is_refused_with_the_cure(first):
    with pytest.raises(InputError, match=r"in:1: .*jq -c"):
        read(first)


def test_json_lines_are_not_translated_as_plain_text():
    with pytest.raises(InputError, match=r"in:2: .*pass --jsonl"):
        read("", '{"id": 1, "text": "a"}', jsonl=False)
    assert [row.text for row in read("{name} ist da", "[1]", jsonl=False)] == [
        "{name} ist da",
        "[1]",
    ]


def test_doubtful_fields_pass_through_with_one_warning(caplog):
    fields = {"status": 1, "input_status": 2, "beam": 3, "formalty": "formal", "title": "t"}
    row, _ = read(*[json.dumps({"source": "a", **fields})] * 2, text_field="source")
    assert (row.text, row.request) == ("a", {})
    assert row.fields == {"input_input_status": fields.pop("status"), **fields}
    collides, call_wide, misspelt = caplog.messages
    assert "input_input_status" in collides
    assert "--beam" in call_wide
    assert '"formality"' in misspelt


def test_numbers_that_json_lacks_are_not_written_back():
    line = '{"text": "a", "x": 1e999, "y": [NaN, -Infinity, 0.5]}'
    row = RowReader("in", True, "text").read(line)
    assert (
        json.dumps(row.fields, allow_nan=False) == '{"x": "1e999", "y": [null, "-Infinity", 0.5]}'
    )
