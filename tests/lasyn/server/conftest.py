from pathlib import Path

import httpx
import pytest

from servers import serving

OLD_MODEL = Path(__file__).parents[1] / "fixtures/v1/model"  # it does not know its languages


@pytest.fixture(scope="session")
def url(tmp_path_factory):
    flags = "multi30k-de-en", OLD_MODEL, "--allow-origin", "http://127.0.0.1:1"
    with serving(tmp_path_factory.mktemp("server"), *flags) as (_, url):
        yield url


@pytest.fixture(scope="session")
def client(url):
    with httpx.Client(base_url=url, timeout=120, trust_env=False) as client:
        yield client
