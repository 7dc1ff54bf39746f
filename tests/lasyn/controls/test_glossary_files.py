import pytest

from lasyn import InputError
from lasyn.controls.glossary import Glossary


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
        ("source,target\n", "holds no term"),
        ("", "holds no term"),
    ],
)
def test_doubtful_rows_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
