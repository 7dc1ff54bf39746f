import re
from pathlib import Path

import httpx
import pytest

from commands import start

OLD_MODEL = Path(__file__).parents[1] / "fixtures/v1/model"  # it does not know its languages


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    """A real `lasyn serve`, which must log nothing and stop when told."""
    folder = tmp_path_factory.mktemp("server")
    flags = "--port", 0, "--allow-origin", "http://127.0.0.1:1"
    process = start(folder, "lasyn", "serve", "multi30k-de-en", OLD_MODEL, *flags)
    try:
        while not (found := re.search(r"http://127.0.0.1:\d+ ", (folder / "out").read_text())):
            process.join(0.05)
            assert process.is_alive(), (folder / "err").read_text()
        yield found[0].strip()
    finally:
        process.terminate()
        process.join()
    assert not (folder / "err").read_text()


@pytest.fixture(scope="session")
def client(url):
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
        yield client
