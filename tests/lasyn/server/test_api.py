import json
import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from commands import refusal, run
from lasyn.options import public_options
from lasyn.server.catalogue import choose
from lasyn.server.limits import Refusal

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
    assert [{"reason": None} | each for each in line.pop("outcomes")] == printed.pop("outcomes")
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
    detected = [(each["language"], each["confidence"] > 80) for each in answer["detectedLanguage"]]
    assert detected == [("de", True), ("de", False), ("de", True)]
    assert answer["alternatives"][1] == []
    assert len({RUNS, *answer["alternatives"][2]}) == 3


def test_html_keeps_its_markup(client):
    page = '<p class="a>b">{} </p><!-- Hund --><pre>Hund</pre><p translate="no">Hund</p>{}'
    text = page.format("Ein Hund l&auml;uft.", DOG)
    assert post(client, q=text, format="html").json()["translatedText"] == page.format(RUNS, RUNS)
    (other,) = post(client, q=f"<p>{DOG}</p>", format="html", alternatives=1).json()["alternatives"]
    assert re.fullmatch("<p>.*dog.*</p>", other)
    assert RUNS not in other


@pytest.mark.parametrize(
    "odd", ["<![foo]>x", "&#" + "9" * 4400, "<a b='&#" + "9" * 4400 + "'>"], ids=len
)
def test_html_that_cannot_be_read_is_refused_with_its_line(client, odd):
    response = post(client, q=f"<p>{DOG}</p>\n{odd}", format="html")
    assert (response.status_code, response.json()["error"][:5]) == (422, "q:2: ")


@pytest.mark.parametrize("odd", ["<", "<!--", "</>", "<a b='"])
def test_unfinished_html_comes_back(client, odd):
    answer = post(client, q=f"<p>{DOG}</p>{odd}", format="html").json()
    assert answer["translatedText"] == f"<p>{RUNS}</p>{odd}"


def test_each_line_may_have_its_own_request_or_template(client):
    expected = ["a dog is running.", RUNS]
    requests = [{"tag_pattern": "DT NN VBZ VBG _"}, {}]
    for own in ({"requests": requests}, {"tag_templates": ["DT NN VBZ VBG .", ""]}):
        assert post(client, q=[DOG, DOG], **own).json()["translatedText"] == expected


def test_a_pattern_can_be_compared_with_the_free_translation(client):
    requests = [{}, {"tag_pattern": "DT NN VBZ VBG _"}]
    plain, patterned = post(client, q=[DOG] * 2, requests=requests, compare=True).json()[
        "translations"
    ]
    assert "free" not in plain
    assert (patterned["free"]["text"], patterned["hypotheses"][0]["changed"]) == (RUNS, [2, 3])


def test_markup_protect_and_raw_are_fields(client):
    (line,) = post(client, q=f"<b>{DOG}</b>", markup="html").json()["translations"]
    assert line["hypotheses"][0]["text"] == f"<b>{RUNS}</b>"
    assert post(client, q="Hund", protect=["Hu.d"]).json()["translatedText"] == "Hund"
    assert "🎂" in post(client, q=f"{DOG} 🎂").json()["translatedText"]
    assert "🎂" not in post(client, q=f"{DOG} 🎂", raw=True).json()["translatedText"]
    assert post(client, format="html", markup="xml").status_code == 422


def test_a_glossary_is_terms_and_never_a_path(client, tmp_path):
    assert "puppy" in post(client, glossary={"Hund": "puppy"}).json()["translatedText"]
    odd = {"source": "target", '"Katze': 'a, "b"', "# Hund": "x;y", "Hund": "puppy"}
    assert "puppy" in post(client, glossary=odd).json()["translatedText"]
    assert post(client, glossary={}).json()["translatedText"] == RUNS
    (tmp_path / "terms").write_text("Hund\tpuppy\n")
    assert post(client, glossary=str(tmp_path / "terms")).status_code == 422
    assert post(client, requests=[{"glossary": str(tmp_path / "terms")}]).status_code == 422


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"q": "a" * 5001}, 413, "5,001 characters; the limit is 5,000"),
        ({"q": "\n" * 200}, 413, "201 lines"),
        ({"q": [DOG, "a" * 5001]}, 413, "text 2 has 5,001 characters"),
        ({"q": ["a" * 5000] * 21}, 413, "105,000 characters in all; the limit is 100,000"),
        ({"q": "a" * 270_000}, 413, "270,000 characters; the limit is 5,000"),
        ({"q": "a" * 2_000_000}, 413, "far over the limit of 5,000 characters"),
        ({"requests": [{}] * 10_001}, 413, "requests has 10,001 entries"),
        ({"q": "Hi. " * 1250, "beam": 16}, 413, "20,000 units of work, and the limit is 10,000"),
        ({"q": "Hi. " * 40, "requests": [{"require": ["a"] * 50}]}, 413, "10,200 units"),
        ({"protect": "(" * 18 + "a" + ")+" * 18}, 422, "repeats multiply"),
        ({"protect": ["a{9999}"] * 2}, 422, "repeats multiply"),
        ({"q": "a" * 60 + "!", "protect": "(a|aa)+$"}, 422, "takes over 1 s"),
        ({"protect": "a" * 301}, 422, "protect: this server's limit"),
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
        ({"q": [DOG, "Hund und " * 550]}, 422, "line 2: a sentence of 4,949 characters"),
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
        ([b" " * 700_000] * 2, 413),  # in chunks, with no length ahead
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
    assert client.get("/health").json() == {"status": "ok", "waiting": 0, "running": 0}
    for method in ("GET", "POST"):  # libretranslatepy posts
        assert client.request(method, "/languages").json() == [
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


def test_weblates_batches_pass(client):
    texts = [DOG + " " * 4000 + "\n" * 150] * 20
    answer = post(client, q=texts, **PAIR, api_key="").json()
    assert answer["translatedText"] == [text.replace(DOG, RUNS) for text in texts]


def test_detect(client):
    for text, language in ((DOG, "de"), ("Hello", "en"), ("¿Dónde está la estación?", "es")):
        assert client.post("/detect", data={"q": text}).json()[0]["language"] == language
    assert client.post("/detect", json={"q": "123"}).json() == [{"language": "de", "confidence": 0}]
    assert client.post("/detect", json={"q": "a" * 5001}).status_code == 413
    refused = post(client, q="Je voudrais un verre d'eau, s'il vous plaît.", source="auto")
    assert "the text is in French" in refused.json()["error"]


def test_auto_chooses_the_model_by_the_text_and_never_guesses():
    models = [SimpleNamespace(name=code, source=code, target="en") for code in ("de", "fr")]
    assert choose(models, None, "fr", "en", str) is models[1]
    assert choose(models, None, "auto", "en", lambda _: "Le chien court dans le parc.") is models[1]
    assert choose(models, None, "auto", "en", lambda _: DOG) is models[0]
    with pytest.raises(Refusal, match="give source: de or fr"):
        choose(models, None, "auto", "en", lambda _: "12345")


def test_a_busy_port_gets_one_line(url):
    port = url.rpartition(":")[2]
    assert "cannot listen on" in refusal("lasyn", "serve", "multi30k-de-en", "--port", port)


def test_revising_changes_only_what_it_must(client):
    drafts = ["  A  big dog is running!\r\n\r\nA man was sleeping.", "Hello"]
    for originals in (None, [f"{DOG}\n\nEin Mann schlief.", "Hallo"]):
        body = {"q": drafts, "originals": originals, "tense": "past", **PAIR}
        answer = client.post("/revise", json=body).json()
        assert answer["translatedText"] == [drafts[0].replace(" is ", " was "), "Hello"]
    assert [each["status"] for each in answer["translations"]][:3] == ["met", "already", "already"]
    assert answer["translations"][0]["outcomes"][0]["control"] == "tense=past"
    for wrong, cause in (({"originals": DOG}, "in originals"), ({"nbest": 2}, "nbest")):
        response = client.post("/revise", json=body | wrong)
        assert (response.status_code, cause in response.json()["error"]) == (422, True)
