import pytest

import lasyn
import tiny_bases
from lasyn.grafting import fitting


@pytest.fixture(scope="session")
def text(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    tiny_bases.write_text(folder)
    return folder


@pytest.fixture(scope="session")
def sources(text):
    return (text / "train.de").read_text().splitlines()[:8]


@pytest.fixture(scope="session")
def graft(text):
    def run(base, out, **settings):
        usual = {"train": text / "train", "tagger": str(text / "tagger"), "epochs": 2}
        usual |= {"source_lang": "de", "target_lang": "en"}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(fitting, "FEWEST_STEPS", 1)
            return lasyn.graft(base, out=out, **usual | settings)

    return run


@pytest.fixture(scope="session")
def base(text, tmp_path_factory):
    """The folder of a tiny model that has learnt the language pair."""
    folder = tmp_path_factory.mktemp("base")
    tiny_bases.build("mbart-50", text, folder, steps=300)
    return folder


@pytest.fixture(scope="session")
def grafted(base, graft, tmp_path_factory):
    return graft(base, tmp_path_factory.mktemp("grafted"), epochs=12)
