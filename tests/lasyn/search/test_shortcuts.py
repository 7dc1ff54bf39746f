"""The free search's shortlist and pruning, beside a plain beam search over the whole decoder."""

import json
import math
import shutil
from pathlib import Path

import pytest
import torch

import lasyn
from lasyn.errors import InputError
from lasyn.grafting.shortlist import PieceCounts, learn_shortlist
from lasyn.models.batches import padded
from lasyn.models.grafted.output import BatchShortlist, Shortlist
from lasyn.options import SearchOptions
from lasyn.search.pieces.beam import run_beam
from lasyn.search.pieces.pruning import Pruning
from lasyn.search.pieces.softmax import SoftmaxProposer
from lasyn.storage.shortlist_file import write_shortlist

STORED = Path(__file__).parents[1] / "grafting/grafted-v1"
ROWS = list(map(json.loads, (STORED / "expected.jsonl").read_text().splitlines()))
TEXTS = [*dict.fromkeys(row["source"] for row in ROWS), "kato katon sekvas .", "a bird fox"]
OPTIONS = SearchOptions(beam=4, max_len_a=0, max_len_b=12, min_len=0, unkpen=0)


@pytest.fixture(scope="module")
def model():
    return lasyn.load(STORED)._model


def plain_search(model, source, allowed, margin):
    """One sentence, with no cache, no batch and no packing. Gives its pieces and their score."""
    frozen, (_, eos, _, start, never, lead) = model.frozen, model.specials
    encoded, beam, ended = frozen.encode(torch.tensor([source])), [(0.0, [])], []
    for step in range(OPTIONS.max_len_b + 1):
        offers = []
        for total, pieces in beam:
            state = frozen.decode(torch.tensor([[start, *pieces]]), encoded)[0, -1]
            scores = frozen.logits(state)[allowed].log_softmax(0).tolist()
            offers += [
                (total + score, [*pieces, piece])
                for piece, score in zip(allowed, scores, strict=True)
                if piece == eos or (step < OPTIONS.max_len_b and piece not in never)
            ]
        offers.sort(reverse=True)
        beam = [each for each in offers if each[1][-1] != eos][: OPTIONS.beam]
        best, length = beam[0][0] if beam else -math.inf, step + 1 + len(lead)
        ends = [each for each in offers[: OPTIONS.beam] if each[1][-1] == eos]
        least = -math.inf if ended else best - margin
        ended += [(total / length, pieces) for total, pieces in ends if total >= least]
        if not ended:
            beam = [each for each in beam if each[0] >= least]
        elif best < max(ended)[0] * (length + 1) - margin / 2:
            break
        if not beam or len(ended) >= OPTIONS.beam:
            break
    return max(ended)


@pytest.mark.parametrize(("every", "margin"), [(1, 1.0), (1, 4.0), (2, math.inf), (2, 2.0)])
@torch.inference_mode()
def test_a_batch_finds_what_a_plain_search_of_each_sentence_finds(model, every, margin):
    sources = list(map(model.vocabulary.encode_source, TEXTS))
    listed = range(0, len(model.frozen.embeddings), every)
    shortlist = Shortlist(listed, model.frozen.logits, model.vocabulary)
    propose = SoftmaxProposer(model.frozen, OPTIONS, BatchShortlist(shortlist, sources))
    pruning = Pruning(margin) if margin < math.inf else None
    found = run_beam([model.frozen], propose, padded(sources, model), OPTIONS, pruning=pruning)
    for source, (best,) in zip(sources, found, strict=True):
        allowed = sorted({*shortlist.pieces, *shortlist.copied(source)})
        assert {piece for piece in source if model.vocabulary.spelling(piece).strip()} <= {*allowed}
        score, pieces = plain_search(model, source, allowed, margin)
        assert (best.pieces, best.score) == (pieces, pytest.approx(score, abs=1e-4))


def test_raw_text_terms_and_scores_ignore_the_shortlist(model, tmp_path):
    folder, size = shutil.copytree(STORED, tmp_path / "model"), len(model.frozen.embeddings)
    whole = lasyn.load(folder)
    (free,) = whole.translate(TEXTS[0], raw=True)
    word = max(free.hypotheses[0].words, key=len)
    write_shortlist(folder, sorted({*range(size)} - {*model.vocabulary.encode(word)}), size)
    short = lasyn.load(folder)
    assert short.translate(TEXTS[0], raw=True) == [free]
    assert short.score(TEXTS[0], free.text) == whole.score(TEXTS[0], free.text)
    assert short.translate(TEXTS[0])[0].hypotheses != free.hypotheses
    assert word in short.translate(TEXTS[0], require=[word])[0].hypotheses[0].words
    write_shortlist(folder, [size], size)
    with pytest.raises(InputError, match="shortlist.json: does not list pieces of this base"):
        lasyn.load(folder)


class Numbered:
    """A vocabulary whose first quarter is the target language."""

    def spelling(self, piece):
        return f"piece{piece}"

    encode = encode_source = staticmethod(lambda text: [1, 2])


@pytest.mark.parametrize(("sentences", "used"), [(3000, 500), (100, 500), (3000, 1500)])
def test_a_list_is_learnt_only_if_it_is_short_and_covers_held_out_text(sentences, used):
    torch.manual_seed(0)
    embeddings, counts = torch.randn(2000, 16), PieceCounts(Numbered(), 2000)
    embeddings[:500, 0] += 8
    names = torch.randint(1500, 2000, (sentences, 2)).tolist()
    targets = torch.randint(20, used, (sentences, 10)).tolist()
    counts.add((copied, copied + own) for copied, own in zip(names, targets, strict=True))
    found = learn_shortlist(counts, embeddings)
    if (sentences, used) == (3000, 500):  # with the 20 that the text lacks, without most names
        assert {*range(500)} <= {*found} and len(found) < 600
    else:
        assert found is None
