"""Each stated limit of the search works when it is reached, and is refused in a line past it."""

import math

import pytest
import torch

import lasyn
from lasyn.options import MAX_BEAM, MAX_LENPEN, MAX_VARIANTS
from lasyn.search.automata.templates import MAX_TAGS, MAX_TEMPLATES
from lasyn.search.pieces.candidates import Proposer
from lasyn.search.pieces.lattice import Lattice
from lasyn.search.pieces.steering import Steering
from lasyn.text.subwords import FAIRSEQ_SPECIALS

DOG = "Ein Hund läuft durch den Schnee."


@pytest.fixture(scope="module")
def shipped():
    return lasyn.load("multi30k-de-en")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beam": MAX_BEAM + 1}, "beam ≤ 1,000"),
        ({"nbest": MAX_BEAM + 1}, "beam ≤ 1,000"),
        ({"variants": MAX_VARIANTS + 1}, "between 1 and 50"),
        ({"lenpen": 300}, "its limit is ±10"),
        ({"lenpen": math.nan}, "its limit is ±10"),
        ({"max_len_b": 10**30}, "--max-len-b cannot be"),
        ({"tag_pattern": ["DT", "NN"]}, "tag_pattern must be text, not list"),
        ({"tag_templates": ["NN " * 20_000]}, "20,000 tags; the limit is 500"),
        ({"tag_templates": [["NN"] * (MAX_TEMPLATES + 1)]}, "more than 100 templates"),
    ],
)
def test_past_a_limit_no_search_starts(shipped, options, message, monkeypatch):
    monkeypatch.delattr(Steering, "_run")
    with pytest.raises(lasyn.InputError, match=message):
        shipped.translate(DOG, **options)


def test_the_widest_beam_gives_as_many_outputs(shipped):
    (result,) = shipped.translate(DOG, nbest=MAX_BEAM)
    assert len(result.hypotheses) == MAX_BEAM
    assert result.text == shipped.translate(DOG)[0].text


@pytest.mark.parametrize(("source", "count"), [(DOG, MAX_VARIANTS), ("Hunde.", 5), ("Ja", 5)])
def test_variants_are_as_many_as_asked_or_come_with_a_warning(shipped, source, count):
    (result,) = shipped.translate(source, variants=count)
    found = len({each.text.strip(".") for each in result.hypotheses})
    assert found == len(result.hypotheses) > (count == MAX_VARIANTS) * 10
    notice = f"found only {found} of {count} variants that keep the meaning"
    assert (notice in result.warnings) == (found < count)


@pytest.mark.parametrize("lenpen", [-MAX_LENPEN, MAX_LENPEN])
def test_the_largest_length_penalty_scores_the_longest_output(lenpen):
    lattice = Lattice(1, 1, lenpen, FAIRSEQ_SPECIALS, torch.zeros(1))
    lattice.steps = [None] * 1023
    score = lattice.normalised(torch.tensor(-5000.0)).item()
    assert score == pytest.approx(-5000 / 1024**lenpen, rel=1e-6, abs=0)


def test_the_longest_template_and_the_most_templates_are_followed(shipped):
    template = ("DT NN VBZ IN DT NN , " * MAX_TAGS).split()[:MAX_TAGS]
    (long,) = shipped.translate(DOG, tag_templates=[" ".join(template)], max_len_b=900, beam=1)
    assert long.hypotheses[0].tags == template
    (many,) = shipped.translate(DOG, tag_templates=[["DT NN VBZ ."] * MAX_TEMPLATES], beam=1)
    assert [" ".join(each.tags) for each in many.hypotheses] == ["DT NN VBZ ."] * MAX_TEMPLATES


@pytest.mark.parametrize("pattern", [None, "_* VBG _*"])
def test_the_candidates_that_are_scored_grow_linearly_with_the_beam(shipped, pattern, monkeypatch):
    counts, propose = [], Proposer.__call__

    def counting(self, rows, kept):
        counts[-1] += len(rows.places) * kept
        return propose(self, rows, kept)

    monkeypatch.setattr(Proposer, "__call__", counting)
    for beam in (100, 500):
        counts.append(0)
        shipped.translate(DOG, beam=beam, tag_pattern=pattern, max_len_a=0, max_len_b=6)
    assert counts[1] < 10 * counts[0]  # the square of the beam would make it 25
