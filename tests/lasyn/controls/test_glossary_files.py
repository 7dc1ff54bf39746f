import pytest

from lasyn import InputError
from lasyn.controls.glossary import Glossary
from lasyn.options import SearchOptions


def read(tmp_path, text):
    (tmp_path / "terms.csv").write_bytes(text.encode())
    return list(Glossary(tmp_path / "terms.csv", ("en", "de")).entries.values())


@pytest.mark.parametrize(
    "text",
    [
        "dog\tHund\nyes, sir\tjawohl",
        '\ufeff"dog","Hund"\r\n,\r\n"yes, sir", jawohl\r\n',
        "# my terms\ndog;Hund;\nyes, sir;jawohl;\n",
        "Target;Source\nHund;dog\njawohl;yes, sir\n",
        "id\tDE\tnote\tEN\n1\tHund\t\tdog\n2\tjawohl\told\tyes, sir\n",
        "sep=;\nMy terms\n\nsource;target\ndog;Hund\nyes, sir;jawohl\n",
        'source,target,note\r\ndog,Hund,"see\r\n# cat,Katze"\r\n"yes,\r\nsir",jawohl,"a; b"\r\n',
        'German,English\nHund,dog\njawohl,"yes, sir"',
        "de-DE;en_US\nHund;dog\njawohl;yes, sir",
        "Notiz;Englisch (USA);Deutsch\n;dog;Hund\nalt;yes, sir;jawohl",
        "de-CH;de;en\nHündli;Hund;dog\njo;jawohl;yes, sir",
        ";dog;Hund\n;yes, sir;jawohl",
    ],
)
def test_glossaries_as_spreadsheets_save_them(tmp_path, text):
    assert read(tmp_path, text) == [("dog", "Hund"), ("yes, sir", "jawohl")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dog,Hund,noun\n", "csv:1: .* has 3; a header can name"),
        ("cat\ndog,Hund\n", "csv:1: .* has 1$"),
        ("source,target,note\ndog,,noun\n", "csv:2: .* has 1$"),
        ("dog,Hund\nDog,Köter\n", "csv:2: Dog already has the term Hund"),
        ("budget,,check with Anna\n", "csv:1: .* an empty cell"),
        ("dog,Hund\n,Etat,check with Anna\n", "csv:2: .* an empty cell"),
        ('en,de,note\ndog,Hund,"a\nb"\ncat,Katze,"old\ncow,Kuh,\n', "csv:4: .* never closes"),
        ("English,French\ndog,chien\n", "csv:1: .* one column for en and one for de"),
        ("en,de-AT,de-CH\ndog,Hund,Hündli\n", "csv:1: .* one column for"),
        ("source,target\n", "holds no term"),
        ("", "holds no term"),
    ],
)
def test_doubtful_rows_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize("first", [("it", "es"), ("English", "Englisch"), ("German", "Deutsch")])
def test_a_term_that_looks_like_a_language_is_no_header(tmp_path, first):
    assert read(tmp_path, ",".join(first) + "\ndog,Hund") == [first, ("dog", "Hund")]


def test_a_mapping_is_used_as_given():
    given = {"source": "target", '"a" b': 'c, "d"'}
    options = SearchOptions.from_keywords({"glossary": given})
    assert options.careful
    assert list(Glossary(options.glossary).entries.values()) == list(given.items())
    with pytest.raises(InputError, match="a term must be text"):
        SearchOptions.from_keywords({"glossary": {"dog": 5}})
