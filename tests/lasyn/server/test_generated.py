"""Generated requests get no server error, and change no protected span.

The `url` fixture fails if its server logs a traceback.
"""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from engines import Fake
from lasyn.documents.formats import SUFFIXES
from lasyn.server.requests import OPTIONS, OWN
from servers import faked

PROTECTED = [
    "{name}",
    "%(count)d",
    "${HOME}",
    "{{ id }}",
    "https://a.example/b?c=d",
    "a@b.example",
    "🎂",
]
WORDS = ["Ein Hund läuft", "Ein Mann schläft", "im Park", "a dog is", "HALT", "27", "."]
ODD = [
    *"\0\r\n\t\ufeff\u200b\u2028\u0301▁\\\"'<>&{}[]%$*_`#|",
    *("<b>", "</b>", "<br/>", "<![x]>", "<!--", "&#99999999;", "&amp;", "</s>", "<unk>", "-->"),
]
PLAUSIBLE = {
    "tense": ["past", "future", ""],
    "voice": ["passive"],
    "beam": [1, 2],
    "nbest": [2],
    "alternatives": [1],
    "markup": ["html", "xml", "markdown"],
    "format": ["html"],
    "source": ["auto", "de"],
    "tag_pattern": ["DT _*", "(", "_{400}"],
    "protect": ["Hund", "", "(", "(a|a)*$", "(?:a{999}){999}"],
    "raw": [True],
    "strict": [True],
    "compare": [True],
    "tags": [True],
    "max_len_b": [0],
}

characters = st.characters(codec="utf-8")
texts = st.lists(st.sampled_from(WORDS + ODD + PROTECTED) | characters, max_size=6).map("".join)
anything = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)
options = st.one_of(
    st.sampled_from([(name, each) for name, values in PLAUSIBLE.items() for each in values]),
    st.tuples(st.sampled_from(["require", "ban", "prefix", "originals"]), texts),
    st.tuples(st.just("glossary"), st.dictionaries(texts | st.just("Hund"), texts, max_size=2)),
    st.tuples(st.sampled_from(sorted({*OPTIONS, *OWN})), anything),
)


def assert_no_server_error(response):
    assert response.status_code in (200, 400, 413, 422), response.text
    assert response.is_success or response.json()["error"]


@settings(max_examples=120)
@given(
    st.sampled_from(["/translate", "/revise"]),
    texts | st.lists(texts, max_size=2),
    st.lists(options, max_size=3).map(dict),
    st.booleans(),
)
def test_any_request_is_answered_or_refused(client, route, q, fields, as_form):
    body = {"q": q} | fields
    form = {k: v if isinstance(v, str) else json.dumps(v) for k, v in body.items()}
    assert_no_server_error(client.post(route, **{"data": form} if as_form else {"json": body}))


def test_protected_spans_come_back_or_their_line_fails(client):
    whole = []

    @settings(max_examples=20)
    @given(
        st.lists(st.sampled_from(WORDS), min_size=1, max_size=2),
        st.lists(st.sampled_from(PROTECTED), min_size=1, max_size=2),
        st.sampled_from([{}, {"tense": "past"}, {"ban": "name"}, {"format": "html"}]),
        st.sampled_from(["/translate", "/revise"]),
        st.randoms(),
    )
    def check(words, spans, fields, route, random):
        parts = words + spans
        random.shuffle(parts)
        response = client.post(route, json={"q": " ".join(parts), **fields})
        assert_no_server_error(response)
        if response.is_success:
            text = response.json()["translatedText"]
            assert [text.count(each) for each in spans] == list(map(spans.count, spans))
            whole.append(route)

    check()
    assert {"/translate", "/revise"} <= set(whole)


FILES = {
    "po": 'msgid "Hello %s"\nmsgstr ""\n',
    "xliff": '<xliff version="1.2"><file><body><trans-unit id="1"><source>Hello %s</source>'
    "</trans-unit></body></file></xliff>",
    "json": '{"a": "Hello %s"}',
    "markdown": "# Hello %s\n",
    "html": "<p>Hello %s</p>",
    "subtitles": "1\n00:00:01,000 --> 00:00:02,000\nHello %s\n",
    "docx": "PK\3\4%s",
    "text": "Hello %s\n",
}


def test_any_file_is_answered_or_refused_and_keeps_its_spans():
    fake = Fake(lambda text: text.replace("Hello", "Hallo"))
    fake.controls = fake.tags = list
    done = set()

    @settings(max_examples=200)
    @given(st.sampled_from(list(SUFFIXES)), st.sampled_from(PROTECTED), texts, st.booleans())
    def check(suffix, span, text, revise):
        content = FILES[SUFFIXES[suffix]] % f"{span} {text}"
        files, fields = {"file": (f"a{suffix}", content.encode())}, {"revise": revise}
        response = client.post("/translate_file", files=files, data=fields)
        assert_no_server_error(response)
        if url := response.json().get("translatedFileUrl"):
            back = client.get(url).text
            assert back.count(span) >= content.count(span)
            done.update([SUFFIXES[suffix]] * ("Hallo" in back))

    with faked(fake) as client:
        check()
    assert done == FILES.keys() - {"docx"}
