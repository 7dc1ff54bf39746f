"""Text metrics: quality by sacreBLEU, and diversity among several outputs for each sentence."""

import logging
import re
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from transmetrics.intervals import Estimate, bootstrap

Lines = Sequence[str]
# For each sentence, one reference or several. All sentences have equally many.
References = Sequence[str | Sequence[str]]

HAN = re.compile("[\u3400-\u9fff]")
# Other scripts without spaces: Thai, Lao, Tibetan, Burmese, Khmer, and Japanese kana.
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff]")


class Score(NamedTuple):
    """A corpus score."""

    value: float
    signature: str  # sacreBLEU's, which reproduces the score


def suited_tokenizer(lines: Lines) -> str:
    """The sacreBLEU tokenizer for this text. Its default, 13a, needs spaces between words."""
    sample = "".join("".join(lines[:1000]).split())
    han, unspaced = len(HAN.findall(sample)), len(UNSPACED.findall(sample))
    if han + unspaced <= len(sample) / 4:
        return "13a"
    return "char" if unspaced > han / 10 else "zh"


def _listed(reference: str | Sequence[str]) -> Lines:
    return [reference] if isinstance(reference, str) else reference


def _streams(references: References) -> list[Lines]:
    """sacreBLEU's order: all the first references, then all the second ones."""
    return list(zip(*map(_listed, references), strict=True))


def _score(metric: BLEU | CHRF, hypotheses: Lines, references: References) -> Score:
    if len(hypotheses) != len(references):
        raise ValueError(f"{len(hypotheses)} hypotheses but {len(references)} references")
    value = metric.corpus_score(hypotheses, _streams(references)).score
    return Score(value, str(metric.get_signature()))


def bleu(
    hypotheses: Lines, references: References, lowercase: bool = False, tokenize: str = "13a"
) -> Score:
    return _score(BLEU(lowercase=lowercase, force=True, tokenize=tokenize), hypotheses, references)


def chrf(hypotheses: Lines, references: References, lowercase: bool = False) -> Score:
    return _score(CHRF(lowercase=lowercase), hypotheses, references)


def paired_p_values(
    hypotheses: Lines,
    baseline: Lines,
    references: References,
    lowercase: bool = False,
    tokenize: str = "13a",
) -> dict[str, float]:
    """sacreBLEU's paired bootstrap, for BLEU and chrF."""
    logging.getLogger("sacrebleu").setLevel(logging.WARNING)
    metrics = {
        "BLEU": BLEU(lowercase=lowercase, force=True, tokenize=tokenize),
        "chrF": CHRF(lowercase=lowercase),
    }
    systems = [("baseline", baseline), ("system", hypotheses)]
    _, results = PairedTest(systems, metrics, _streams(references), test_type="bs")()
    columns = [column for name, column in results.items() if name != "System"]
    p_values: list = [column[1].p_value for column in columns]  # type: ignore[union-attr]
    # sacreBLEU's test calls two identical systems significantly different.
    return dict(
        zip(metrics, [1.0, 1.0] if list(hypotheses) == list(baseline) else p_values, strict=True)
    )


def bleu_difference(
    runs: Sequence[Lines],
    baselines: Sequence[Lines],
    references: References,
    lowercase: bool = False,
    tokenize: str = "13a",
) -> Estimate:
    """Mean BLEU of `runs` less that of `baselines`, with a paired interval over sentences."""
    metric = BLEU(lowercase=lowercase, effective_order=True, tokenize=tokenize)

    def counts(hypothesis: str, reference: str | Sequence[str]) -> list[int]:
        score = metric.sentence_score(hypothesis, _listed(reference))
        return [*score.counts, *score.totals, score.sys_len, score.ref_len]

    def difference(rows: np.ndarray) -> float:  # (sentences, systems, 10)
        scores = [
            BLEU.compute_bleu(total[:4], total[4:8], total[8], total[9], "exp").score
            for total in rows.sum(0).tolist()
        ]
        return float(np.mean(scores[: len(runs)]) - np.mean(scores[len(runs) :]))

    table = [list(map(counts, lines, references)) for lines in (*runs, *baselines)]
    return bootstrap(np.array(table).swapaxes(0, 1), difference)


def distinct(outputs: Sequence[Lines], n: int, tokenize: str = "13a") -> float:
    """Different n-grams over all n-grams among a sentence's outputs, averaged over sentences."""
    tokenise, shares = BLEU(tokenize=tokenize).tokenizer, []
    for group in outputs:
        words = [tokenise(line).split() for line in group]
        grams = [tuple(line[i : i + n]) for line in words for i in range(len(line) - n + 1)]
        if grams:
            shares.append(len(set(grams)) / len(grams))
    return float(np.mean(shares)) if shares else 0.0


def pairwise_bleu(
    outputs: Sequence[Lines], lowercase: bool = False, tokenize: str = "13a"
) -> float:
    """Corpus BLEU of each output against each other one of its sentence. Lower is more diverse."""
    pairs = [pair for group in outputs for pair in permutations(group, 2)]
    if not pairs:
        raise ValueError("pairwise BLEU needs a sentence with two outputs")
    return bleu([one for one, _ in pairs], [other for _, other in pairs], lowercase, tokenize).value


def mean_bleu(
    outputs: Sequence[Lines], references: References, lowercase: bool = False, tokenize: str = "13a"
) -> float:
    """Corpus BLEU over every output, each against its sentence's references."""
    pairs = [(line, r) for group, r in zip(outputs, references, strict=True) for line in group]
    return bleu([line for line, _ in pairs], [r for _, r in pairs], lowercase, tokenize).value
