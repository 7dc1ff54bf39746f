import json

import pytest
import sacrebleu

import lasyn
from commands import decode_args, refusal, run

REFERENCE = [
    "A dog runs on the grass.",
    "Žofia’s two cats are sleeping ☃ here.",
    "",
    "A man sings.",
]
OUTPUT = ["a dog runs on the beach.", "two cats are sleeping here.", "", ""]


@pytest.fixture
def file(tmp_path):
    def write(name, lines):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        return tmp_path / name

    return write


def test_scores_are_sacrebleus_on_the_raw_reference(file):
    done = run(
        "lasyn",
        "evaluate",
        "--reference",
        file("ref", REFERENCE),
        "--lowercase",
        "--json",
        stdin="\r\n".join(OUTPUT) + "\r\n",
    )
    report = json.loads(done.out)
    assert report["BLEU"] == sacrebleu.corpus_bleu(OUTPUT, [REFERENCE], lowercase=True).score > 0
    assert report["chrF"] == sacrebleu.CHRF(lowercase=True).corpus_score(OUTPUT, [REFERENCE]).score
    assert "case:lc" in report["BLEU signature"]


def test_different_lengths_are_refused(file):
    message = refusal(
        "lasyn", "evaluate", file("out", OUTPUT[:3]), "--reference", file("ref", REFERENCE)
    )
    assert "out has 3 lines but" in message
    assert "ref has 4" in message


def test_every_form_of_output_gives_the_same_report(corpus, data, checkpoint, model, file):
    translate = ["lasyn", "translate", model, "--input", corpus / "test.xx", "--variants", "3"]
    generated = run(
        *decode_args(
            "generate", data, checkpoint, "--variants", "3", "--max-len-a", "2", "--max-len-b", "30"
        )
    ).out
    forms = [run(*translate).out, run(*translate, "--json").out, generated]
    first, *others = (
        lasyn.evaluate(file("out", form.splitlines()), reference=corpus / "test.en", several=True)
        for form in forms
    )
    assert others == [first, first]
    assert first["outputs a sentence"] == 3
    assert 0 < first["pairwise BLEU"] < 100


def test_significance_against_a_baseline(corpus, file):
    reference = corpus / "valid.en"
    worse = file("worse", reference.read_text().replace(" a ", " the ").splitlines())
    assert lasyn.evaluate(reference, reference=reference, baseline=worse)["BLEU p-value"] < 0.01
    assert lasyn.evaluate(worse, reference=reference, baseline=worse)["BLEU p-value"] == 1


def test_adherence_is_judged_by_tagging_again(file, spacy_model):
    output = file("out", ["There is a dog.", "A dog is running.", ""])
    templates = file("tags", ["EX VBZ DT NN .", "DT NN VBZ VBN .", "DT NN"])
    report = lasyn.evaluate(
        output, tagger=spacy_model, tag_templates=templates, tag_pattern="EX _*"
    )
    assert report["pattern obeyed"] == 1 / 3
    assert report["template tags followed"] == 9 / 12


def test_blank_lines_after_the_reference_do_no_harm(file):
    clean, padded = (
        lasyn.evaluate(file("out", OUTPUT), reference=file("ref", REFERENCE + [""] * blanks))
        for blanks in (0, 2)
    )
    assert padded == clean
