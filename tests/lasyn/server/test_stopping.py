"""Long work stops when nobody waits for it, and lets short work pass."""

import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest

import lasyn
from lasyn import Hypothesis, Translation
from lasyn.documents.document import Direction
from lasyn.documents.formats import read_document
from lasyn.models import batches
from lasyn.search.automata.pattern import compile_pattern
from lasyn.supervision import check_in, supervised
from servers import faked, serving, until

LONG = {"q": "endless", "require": "word"}


class Endless:
    """Searches for ever on the line "endless", and notes how many threads are at work at once."""

    source_lang = target_lang = None
    controls = tags = staticmethod(list)

    def __init__(self):
        self.searching = self.at_work = self.most_at_work = self.steps = 0

    def translate(self, lines, **options):
        self.searching += 1
        try:
            self.step()
            while "endless" in lines:
                with suppress(Exception):  # as code that reports a bad line does
                    check_in()
                self.step()
        finally:
            self.searching -= 1
        return [Translation(line, [Hypothesis(line.upper(), 0.0, [], [])]) for line in lines]

    def step(self):
        self.at_work += 1
        self.most_at_work = max(self.most_at_work, self.at_work)
        time.sleep(0.005)
        self.at_work -= 1
        self.steps += 1


def test_a_request_is_stopped_at_its_deadline():
    with faked(model := Endless(), max_seconds=1) as client:
        response = client.post("/translate", json=LONG)
        assert response.status_code == 504
        assert "limit of 1 seconds" in response.json()["error"]
        until(lambda: model.steps and not model.searching)


def test_a_request_is_stopped_when_its_client_leaves():
    with faked(model := Endless(), max_seconds=600) as client:
        with pytest.raises(httpx.ReadTimeout):
            client.post("/translate", json=LONG, timeout=0.5)
        until(lambda: model.steps and not model.searching)
        until(lambda: not client.get("/health").json()["running"])


def test_short_requests_pass_long_ones_which_still_get_their_turns():
    with ThreadPoolExecutor(5) as pool, faked(model := Endless(), max_seconds=600) as client:
        address = client.base_url.join("/translate")
        for _ in range(5):
            pool.submit(httpx.post, address, json=LONG, timeout=600, trust_env=False)
        full = {"status": "ok", "waiting": 2, "running": 3}
        until(lambda: client.get("/health").json() == full and model.searching == 3)
        assert client.post("/translate", json={"q": "hi"}).json()["translatedText"] == "HI"
        steps = model.steps
        until(lambda: model.steps > steps)
    assert (model.searching, model.most_at_work) == (0, 1)


@pytest.mark.parametrize("signals", [[signal.SIGTERM], [signal.SIGINT] * 2])
def test_a_signal_ends_a_real_server_in_the_middle_of_a_search(tmp_path, signals):
    greedy = {"q": "Hi. " * 1250, "beam": 16, "tag_pattern": "_{190}", "max_len_b": 200}
    flags = "multi30k-de-en", "--max-work", 20_000, "--max-seconds", 600
    with (
        ThreadPoolExecutor(1) as pool,
        serving(tmp_path, *flags) as (process, url),
        httpx.Client(base_url=url, timeout=120, trust_env=False) as client,
    ):
        long = pool.submit(client.post, "/translate", json=greedy)
        until(lambda: client.get("/health").json()["running"])
        short = client.post("/translate", json={"q": "Ein Hund läuft."})
        assert (short.json()["translatedText"], long.done()) == ("a dog runs.", False)
        for each in signals:
            os.kill(process.pid, each)
        assert long.result().json() == {"error": "the server is stopping"}
        process.join(60)
        assert process.exitcode == 128 + signals[0]


class Stop(BaseException):
    pass


@pytest.fixture(scope="module")
def model():
    return lasyn.load("multi30k-de-en")


def check_ins(work):
    """The module of each call."""
    callers = []
    with supervised(lambda _: callers.append(sys._getframe(2).f_globals["__name__"])):
        work()
    return callers


def test_both_beam_loops_and_patterns_check_in_and_can_be_stopped_anywhere(model):
    def work():
        compile_pattern("_{5}", model.tagset)
        return model.translate("Ein Hund läuft.", require="puppy")[0].text

    expected, callers = work(), check_ins(work)
    for loop in ("search.pieces.beam", "search.words.beam", "search.automata.automaton"):
        assert callers.count(f"lasyn.{loop}") >= 5
    for calls in range(0, len(callers), 5):
        left = iter(range(calls))

        def stop(may_pause, left=left):
            if next(left, None) is None:
                raise Stop

        with pytest.raises(Stop), supervised(stop):
            work()
    assert work() == expected


def test_a_search_is_not_disturbed_by_another_in_its_pause(model):
    texts = ["Ein Hund läuft.", "Zwei Kinder spielen im Park."]
    alone, between = [model.translate(each, tense="past", ban="two")[0].text for each in texts], []

    def other(may_pause):
        if may_pause and next(pauses, False):
            with supervised(lambda _: None):
                between.append(model.translate(texts[1], tense="past", ban="two")[0].text)

    pauses = iter([False, False, False, False, True] * 4)
    with supervised(other):
        assert model.translate(texts[0], tense="past", ban="two")[0].text == alone[0]
    assert set(between) == {alone[1]}


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.txt", "word " * 100), ("a.html", "<hr>" * 100), ("a.xlf", f"<a>{'<b/>' * 100}</a>")],
    ids=["words", "tags", "elements"],
)
def test_reading_a_file_checks_in(name, content):
    def read():
        with suppress(lasyn.InputError):
            read_document(content.encode(), name, Direction("en", "de"))

    assert len(check_ins(read)) >= 100


def test_supervised_batches_are_small_however_short_the_sources(model):
    with supervised(lambda _: None):
        found = [rows for rows, _ in batches.in_batches([[5, 2]] * 1250, 16, model._model)]
    assert sum(map(len, found)) == 1250
    assert 16 * max(map(len, found)) <= batches.SUPERVISED_HYPOTHESES
