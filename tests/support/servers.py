"""Servers for tests: the real command, or the application around a fake translator."""

import re
import time
from contextlib import contextmanager
from threading import Thread

import httpx

from commands import start


@contextmanager
def serving(folder, *argv):
    """A real `lasyn serve`, which must log nothing and stop when told. Gives it and its URL."""
    process = start(folder, "lasyn", "serve", *argv, "--port", 0)
    try:
        while not (found := re.search(r"http://127.0.0.1:\d+ ", (folder / "out").read_text())):
            process.join(0.05)
            assert process.is_alive(), (folder / "err").read_text()
        yield process, found[0].strip()
    finally:
        process.terminate()
        process.join(60)
        stopped = not process.is_alive()
        process.kill()
    assert stopped
    assert not (folder / "err").read_text()


@contextmanager
def faked(translator, **limits):
    """A client of a server in this process."""
    import uvicorn

    from lasyn.server.app import create_app
    from lasyn.server.catalogue import Served
    from lasyn.server.limits import Limits
    from lasyn.server.running import Server, listen

    app = create_app([Served("fake", translator, "lasyn translate fake")], Limits(**limits))
    server = Server(uvicorn.Config(app, log_config=None))
    listener = listen("127.0.0.1", 0)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    thread = Thread(target=server.run, args=([listener],))
    thread.start()
    try:
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
            yield client
    finally:
        server.should_exit = True
        thread.join()


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
