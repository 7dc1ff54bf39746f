"""The queue, before a translator that the test can hold up."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest

from lasyn import Hypothesis, Translation
from servers import faked, until


class Held:
    source_lang = target_lang = None
    controls = tags = staticmethod(list)

    def __init__(self):
        self.calls, self.go = [], Event()

    def translate(self, lines, **options):
        self.calls.append(lines)
        self.go.wait()
        if "crash" in lines:
            raise RuntimeError
        return [Translation(line, [Hypothesis(line.upper(), 0.0, [], [])]) for line in lines]


class Busy:
    """A server that is at work on a first request."""

    def __init__(self, client, translator, pool):
        self.client, self.translator, self.pool = client, translator, pool
        pool.submit(self.post, "first")
        until(lambda: translator.calls)

    def post(self, text, timeout=60, **options):
        return self.client.post("/translate", json={"q": text, **options}, timeout=timeout)

    def waiting(self):
        return self.client.get("/health").json()["waiting"]

    def queue(self, text, **options):
        before = self.waiting()
        answer = self.pool.submit(self.post, text, **options)
        until(lambda: self.waiting() > before)
        return answer


@pytest.fixture
def busy():
    translator = Held()
    with faked(translator, max_queue=3) as client, ThreadPoolExecutor(8) as pool:
        try:
            yield Busy(client, translator, pool)
        finally:
            translator.go.set()


def test_waiting_requests_share_a_call_unless_their_search_differs(busy):
    answers = [busy.queue("a\nb"), busy.queue("c", beam=2), busy.queue("d", tense="past")]
    busy.translator.go.set()
    assert [each.result().json()["translatedText"] for each in answers] == ["A\nB", "C", "D"]
    assert busy.translator.calls == [["first"], ["a", "b", "d"], ["c"]]


def test_a_request_that_breaks_the_translator_fails_alone(busy):
    answers = [busy.queue(text) for text in ("a", "crash", "b")]
    busy.translator.go.set()
    assert [each.result().status_code for each in answers] == [200, 500, 200]
    assert list(answers[1].result().json()) == ["error"]


def test_refusals_do_not_wait_for_the_translator(busy):
    answers = [busy.queue(text) for text in "abc"]
    full = busy.post("d")
    assert (full.status_code, full.headers["retry-after"]) == (503, "1")
    assert busy.post("d", beam=17).status_code == 422
    assert busy.post("d" * 5001).status_code == 413
    busy.translator.go.set()
    assert [each.result().status_code for each in answers] == [200] * 3


def test_the_request_of_a_client_that_left_is_dropped(busy):
    with pytest.raises(httpx.ReadTimeout):
        busy.queue("left", timeout=1).result()
    until(lambda: not busy.waiting())
    busy.translator.go.set()
    assert busy.post("next").status_code == 200
    assert busy.translator.calls == [["first"], ["next"]]
