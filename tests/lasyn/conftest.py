import logging
import os

import fairseq  # noqa: F401  (before lasyn's inner modules, which its import registers)
import pytest

import lasyn
from commands import run, train_args
from lasyn.data.synthetic import write_corpus

logging.getLogger().setLevel(logging.WARNING)  # importing fairseq turns on debug logs


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    for seed, (split, pairs) in enumerate((("train", 1500), ("valid", 20), ("test", 12))):
        write_corpus(folder / split, pairs, seed)
    return folder


@pytest.fixture(scope="session")
def data(corpus):
    splits = {split: corpus / split for split in ("train", "valid", "test")}
    options = lasyn.PrepareOptions(
        source_lang="xx",
        target_lang="en",
        out=corpus / "data",
        vocab_size=150,
        tags_from="tags",
        lowercase=True,
        workers=1,
        **splits,
    )
    return lasyn.prepare(options).folder


@pytest.fixture(scope="session")
def checkpoint(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    flags = "--max-update 600 --total-num-update 600 --lr-scheduler polynomial_decay"
    flags += " --lr 0.01 --clip-norm 1 --warmup-updates 20 --batch-size 48 --validate-interval 99"
    run(*train_args(data, out, flags + " --label-smoothing 0.05 --max-source-positions 64"))
    return out / "checkpoint_last.pt"


@pytest.fixture(scope="session")
def model(checkpoint):
    lasyn.export([checkpoint], checkpoint.parent / "model")
    return checkpoint.parent / "model"


@pytest.fixture(scope="session")
def translator(model):
    return lasyn.load(model)


@pytest.fixture(scope="session")
def spacy_model():
    """CI names one, so that there these tests cannot be skipped."""
    if "LASYN_TEST_TAGGER" not in os.environ:
        pytest.importorskip("en_core_web_sm", reason="python -m spacy download en_core_web_sm")
    return os.environ.get("LASYN_TEST_TAGGER", "en_core_web_sm")
