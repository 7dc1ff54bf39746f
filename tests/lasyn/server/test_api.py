import json
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from commands import refusal, run
from lasyn.options import public_options
from lasyn.server.catalogue import choose
from lasyn.server.limits import Refusal
from lasyn.server.texts import Markup

DOG, RUNS = "Ein Hund läuft.", "a dog runs."
PAIR = {"source": "de", "target": "en"}


def post(client, **fields):
    return client.post("/translate", json={"q": DOG} | fields)


def test_the_api_answers_as_the_command_does(client):
    flags = "--json", "--beam", 3, "--nbest", 2, "--ban", "runs", "--ban", "running"
    printed = json.loads(run("lasyn", "translate", *flags, "multi30k-de-en", stdin=DOG).out)
    (line,) = post(client, beam=3, nbest=2, ban=["runs", "running"]).json()["translations"]
    free, best = line["free"], line["hypotheses"][0]
    assert {free["words"][at] for at in free.pop("changed")} & {"runs", "running"}
    assert {best["words"][at] for at in best["changed"]} == {*best["words"]} - {*free["words"]}
    assert all(each.pop("changed") for each in line["hypotheses"])
    assert line == printed
    assert line["status"] == "met"


@pytest.mark.parametrize("way", ["json", "data", "params", "files"])
def test_libretranslate_requests(client, way):
    fields = {"q": DOG, **PAIR, "format": "text", "api_key": "", "alternatives": "0"}
    if way == "files":
        fields = {name: (None, value) for name, value in fields.items()}
    answer = client.post("/translate", **{way: fields}).json()
    assert answer["translatedText"] == RUNS
    assert not {"alternatives", "detectedLanguage", "error"} & set(answer)


@pytest.mark.parametrize("body", [f"q={DOG}&target=en-US", f'{{"text": "{DOG}"}}'])
def test_bodies_as_curl_sends_them(client, body):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    assert client.post("/translate", content=body, headers=headers).json()["translatedText"] == RUNS


def test_lists_lines_and_alternatives(client):
    texts = [f"  {DOG}\r\n\r\n{DOG}\n", "", DOG]
    answer = post(client, q=texts, source="auto", target="en", alternatives=2).json()
    assert answer["translatedText"] == [f"  {RUNS}\r\n\r\n{RUNS}\n", "", RUNS]
    assert answer["detectedLanguage"] == [{"language": "de", "confidence": 0}] * 3
    assert answer["alternatives"][1] == []
    assert len({RUNS, *answer["alternatives"][2]}) == 3


def test_html_keeps_its_markup(client):
    page = '<p class="a>b">{} </p><!-- Hund --><code>Hund</code><b translate="no">Hund</b><br>{}'
    text = page.format("Ein Hund l&auml;uft.", DOG)
    assert post(client, q=text, format="html").json()["translatedText"] == page.format(RUNS, RUNS)
    markup = Markup("<i>a < b &amp;\nc</i> 1 <pre>d<pre>e</pre>f</pre>g")
    assert markup.lines == ["a < b &\nc", "g"]
    assert markup.join(["<x>", "&"]) == "<i>&lt;x&gt;</i> 1 <pre>d<pre>e</pre>f</pre>&amp;"


def test_each_line_may_have_its_own_request_or_template(client):
    expected = ["a dog is running.", RUNS]
    requests = [{"tag_pattern": "DT NN VBZ VBG _"}, {}]
    for own in ({"requests": requests}, {"tag_templates": ["DT NN VBZ VBG .", ""]}):
        assert post(client, q=[DOG, DOG], **own).json()["translatedText"] == expected


def test_a_glossary_is_terms_and_never_a_path(client, tmp_path):
    assert "puppy" in post(client, glossary={"Hund": "puppy"}).json()["translatedText"]
    (tmp_path / "terms").write_text("Hund\tpuppy\n")
    assert post(client, glossary=str(tmp_path / "terms")).status_code == 422
    assert post(client, requests=[{"glossary": str(tmp_path / "terms")}]).status_code == 422


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"q": "a" * 5001}, 413, "5,001 characters; the limit is 5,000"),
        ({"q": "\n" * 200}, 413, "201 lines"),
        ({"prefix": "a" * 200_000}, 413, "bytes"),
        ({"beam": 17}, 422, "beam: this server's limit is 16"),
        ({"alternatives": 16}, 422, "limit is 16"),
        ({"max_len_b": 10**6}, 422, "max_len_b"),
        ({"tag_templates": "NN ||| " * 16}, 422, "tag_templates: this server's limit"),
        ({"beam": "wide"}, 422, "beam: must be a valid integer"),
        ({"beam": 0}, 422, "beam"),
        ({"tens": "past"}, 422, "tens: no such field; the nearest are tense"),
        ({"tense": "never"}, 422, "never"),
        ({"tag_pattern": "VBM"}, 422, "unknown tag VBM"),
        ({"requests": []}, 422, "1 lines but 0 entries"),
        ({"q": [DOG, "§ " * 1100]}, 422, "line 2: "),
        ({"q": None}, 422, "q: must be"),
        ({"target": "fr"}, 400, "auto to fr is not supported; there is: de to en"),
        ({"model": "other"}, 400, "no model other"),
    ],
)
def test_refusals_name_the_cause(client, fields, status, message):
    response = post(client, **fields)
    assert response.status_code == status
    assert message in response.json()["error"]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b"[]", 400),
        (b'{"q": ', 400),
        (b'{"q": "\\ud83d"}', 400),
        ('{"q": "ä"}'.encode("latin-1"), 400),
        ([b" " * 100_000] * 2, 413),  # in chunks, with no length ahead
    ],
)
def test_unreadable_bodies(client, body, status):
    response = client.post("/translate", content=body, headers={"content-type": "application/json"})
    assert (response.status_code, list(response.json())) == (status, ["error"])


def test_the_limits_can_be_reached(client):
    text = DOG + "\n" * 199
    assert post(client, q=text.ljust(5000), beam=16, max_len_b=200).status_code == 200


def test_clients_at_once_get_what_each_gets_alone(client):
    texts = (DOG, "Zwei Kinder spielen im Park.", "Eine Frau liest. Ein Mann schläft.")
    wishes = ({}, {"tense": "past"}, {"tag_pattern": "EX _*"}, {"tag_pattern": "("})
    requests = [{"q": text} | wish for text in texts for wish in wishes]

    def ask(fields):
        response = post(client, **fields)
        return response.status_code, response.json().get("translatedText")

    alone = list(map(ask, requests))
    assert [status for status, _ in alone] == [200, 200, 200, 422] * 3
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask, requests)) == alone


def test_the_other_routes(client):
    assert client.get("/health").json() == {"status": "ok", "waiting": 0}
    assert client.get("/languages").json() == [
        {"code": "de", "name": "German", "targets": ["en"]},
        {"code": "en", "name": "English", "targets": []},
    ]
    old = client.get("/models").json()["models"][1]["name"]
    assert post(client, q="kato", model=old, **PAIR).json()["model"] == old
    body = client.get("/openapi.json").json()["paths"]["/translate"]["post"]["requestBody"]
    fields = body["content"]["application/json"]["schema"]["properties"]
    assert {each.name for each in public_options()} - {"control"} < set(fields)
    for origin, allowed in (("http://127.0.0.1:1", True), ("http://127.0.0.1:2", False)):
        headers = client.get("/health", headers={"origin": origin}).headers
        assert ("access-control-allow-origin" in headers) == allowed


def test_auto_never_guesses_between_two_source_languages():
    models = [SimpleNamespace(name=code, source=code, target="en") for code in ("de", "fr")]
    assert choose(models, None, "fr", "en") is models[1]
    with pytest.raises(Refusal, match="give source: de or fr"):
        choose(models, None, "auto", "en")


def test_a_busy_port_gets_one_line(url):
    port = url.rpartition(":")[2]
    assert "cannot listen on" in refusal("lasyn", "serve", "multi30k-de-en", "--port", port)
