import pytest
import sacrebleu

from transmetrics import text

ONE, TWO = "a black dog runs on the grass", "a black dog runs in the park"


def test_distinct_counts_within_a_sentence():
    outputs = [["a b a", "a c"], ["x", "x"], [""]]
    assert text.distinct(outputs, 1) == pytest.approx((3 / 5 + 1 / 2) / 2)
    assert text.distinct(outputs, 2) == 1


def test_pairwise_and_mean_bleu():
    assert text.pairwise_bleu([[ONE, ONE]]) == pytest.approx(100)
    assert text.pairwise_bleu([[ONE, TWO]]) == sacrebleu.corpus_bleu([ONE, TWO], [[TWO, ONE]]).score
    assert (
        text.mean_bleu([[ONE, TWO]], [ONE]) == sacrebleu.corpus_bleu([ONE, TWO], [[ONE] * 2]).score
    )


def test_the_difference_is_between_corpus_scores():
    references, better, worse = [ONE] * 30, [ONE, ONE, TWO] * 10, [TWO, ONE, TWO] * 10
    found = text.bleu_difference([better, references], [worse], references)
    scores = [text.bleu(lines, references).value for lines in (better, references, worse)]
    assert found.value == pytest.approx((scores[0] + scores[1]) / 2 - scores[2])
    assert 0 < found.low < found.value < found.high
