from pathlib import Path

from lasyn.data.encoding import Encoder, encode_rows
from lasyn.text.subwords import Subwords

PIECES = Path(__file__).parents[1] / "fixtures/v1/data/sentencepiece.model"


def test_workers_start_where_there_is_no_fork(monkeypatch):
    monkeypatch.setattr("multiprocessing.get_all_start_methods", lambda: ["spawn"])
    monkeypatch.delattr("os.fork")
    encoder, rows = (
        Encoder(Subwords(PIECES.read_bytes(), False), None),
        [("kato", "a cat", "DT NN")],
    )
    assert list(encode_rows(rows, encoder, 2)) == encoder(rows)
