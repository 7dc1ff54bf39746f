import json

import pytest
import sacrebleu

import lasyn
from commands import decode_args, refusal, run

REFERENCE = [
    "A dog runs on the gr\u00adass.",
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
    translate = ["lasyn", "translate", model, "--input", corpus / "test.xx", "--nbest", "3"]
    generated = run(
        *decode_args(
            "generate", data, checkpoint, "--nbest", "3", "--max-len-a", "2", "--max-len-b", "30"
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


@pytest.mark.parametrize(
    ("outputs", "references", "suited"),
    [
        (["一只黑狗在雪地上奔跑。"], ["一只黑狗在雪地里奔跑。"], "zh"),
        (["黒い犬が雪の上を走っている。"], ["黒い犬が雪の中を走っている。"], "char"),
        (["สุนัขสีดำวิ่งบนหิมะ"], ["สุนัขสีดำวิ่งในหิมะ"], "char"),
    ],
)
def test_text_without_spaces_gets_a_tokenizer_that_suits_it(
    file, caplog, outputs, references, suited
):
    paths = {"hypotheses": file("out", outputs), "reference": file("ref", references)}
    expected = sacrebleu.corpus_bleu(outputs, [references], tokenize=suited).score
    assert lasyn.evaluate(**paths, tokenize=suited)["BLEU"] == expected > 50
    assert not caplog.text
    report = lasyn.evaluate(**paths, baseline=paths["reference"])
    assert (report["BLEU"], f"tok:{suited}" in report["BLEU signature"]) == (expected, True)
    assert report["BLEU difference, 95%"].startswith(f"{expected - 100:+.2f}")
    assert f"scored with --tokenize {suited}" in caplog.text
    assert lasyn.evaluate(**paths, tokenize="13a")["BLEU"] == 0
    assert f"try --tokenize {suited}" in caplog.text


def test_several_references_in_files_or_columns(file, caplog):
    other = ["a dog runs on the beach", "The cats are sleeping here.", "", ""]
    expected = sacrebleu.corpus_bleu(OUTPUT, [REFERENCE, other]).score
    out, flags = file("out", OUTPUT), ["--reference", file("a", REFERENCE)]
    done = run("lasyn", "evaluate", "--json", *flags, "--reference", file("b", other), out)
    assert json.loads(done.out)["BLEU"] == expected
    columns = [f"{a}\t{b}" for a, b in zip(REFERENCE, other, strict=True)]
    assert lasyn.evaluate(out, reference=file("both", columns))["BLEU"] == expected
    ragged = file("ragged", [line.rstrip() for line in columns])
    assert lasyn.evaluate(out, reference=ragged, num_refs=2)["BLEU"] == expected
    lasyn.evaluate(out, reference=ragged)
    assert "ragged:1: a tab is read as a space; pass --num-refs" in caplog.text
    with pytest.raises(lasyn.InputError, match="out has 4 lines but .*short has 1"):
        lasyn.evaluate(out, reference=[flags[1], file("short", other[:1])])


@pytest.mark.parametrize("style", [{"sort_keys": True}, {"separators": (",", ":")}])
def test_json_lines_as_other_tools_rewrite_them(file, style):
    records = [{"source": "x", "hypotheses": [{"text": t}] * bool(t)} for t in OUTPUT]
    lines = ["", *(json.dumps(record, **style) for record in records), ""]
    reference = file("ref", REFERENCE)
    plain = lasyn.evaluate(file("out", OUTPUT), reference=reference)
    assert lasyn.evaluate(file("json", lines), reference=reference) == plain
    pretty, noted = json.dumps(records[0], indent=1), f"// a note\n{lines[1]}"
    for foreign in (json.dumps(records), pretty, noted, '{"text": "a"}'):
        with pytest.raises(lasyn.InputError, match="json:1: not a line of lasyn translate"):
            lasyn.evaluate(file("json", [foreign]))


def test_tabs_in_outputs_are_never_misread_in_silence(file, caplog):
    with pytest.raises(lasyn.InputError, match="out:1: .*--several"):
        lasyn.evaluate(file("out", ["a dog\tthe dog", "a cat\tthe cat"]))
    stray = lasyn.evaluate(file("out", ["a dog", "a\tcat\t"]))
    assert "out:2: a tab is read as a space" in caplog.text
    assert stray == lasyn.evaluate(file("out", ["a dog", "a cat"]))


def test_formality_is_scored_against_the_wanted_level(file):
    formal = ["Wo [F]wohnen Sie[/F] denn jetzt?", "Das ist [F]Ihr[/F] Buch.", "Es regnet heute."]
    informal = ["Wo [F]wohnst du[/F] denn jetzt?", "Das ist [F]dein[/F] Buch.", formal[2]]
    output = ["Wo wohnst du denn jetzt?", "Das ist Ihr Buch.", "Es regnet."]
    evasive = ["Wo wohnst du denn jetzt?", "Das ist ein Buch.", "Es regnet."]
    flags = "--formal-reference", file("f", formal), "--informal-reference", file("i", informal)
    flags += "--baseline", file("evasive", evasive), "--json", file("out", output)
    report = json.loads(run("lasyn", "evaluate", "--formality", "informal", *flags).out)
    plain = [line.replace("[F]", "").replace("[/F]", "") for line in informal]
    assert report["BLEU"] == sacrebleu.corpus_bleu(output, [plain]).score
    names = "formality accuracy", "segments matched", "segments matched as wanted"
    assert [report[name] for name in names] == [0.5, 2, 1]
    assert [report[f"baseline {name}"] for name in names] == [1, 1, 1]
    assert "go together" in refusal("lasyn", "evaluate", *flags)
    paths = {"formal_reference": flags[1], "informal_reference": file("i", plain)}
    with pytest.raises(lasyn.InputError, match=r"i: marks no phrase"):
        lasyn.evaluate(flags[-1], formality="formal", **paths)


def row(text, status, source="x", **request):
    return json.dumps(
        {"source": source, "hypotheses": [{"text": text}], "status": status} | request
    )


def test_statuses_and_terms_of_json_rows(file):
    rows = [
        row("Der Etat ist groß.", "met", "The budget is big.", require="ist groß"),
        row("Die Etats der Stadt.", "already", "The budget of the city.", Ban=["Stadt", "Land"]),
        row("Ein Haushalt.", "failed", "A budget.", prefix="Der"),
        row("Der Haushaltsplan.", "met", "The plan.", prefix="Der"),
    ]
    out, glossary = file("out", rows), file("terms", ["budget\tEtat"])
    report = lasyn.evaluate(out, glossary=glossary, ban="Haushalt")
    assert [report[name] for name in ("met", "already", "failed")] == [0.5, 0.25, 0.25]
    assert (report["terms"], report["terms present"]) == (4, 2 / 4)
    assert (report["bans"], report["bans held"], report["prefixes held"]) == (5, 3 / 5, 1 / 2)
    inflected = lasyn.evaluate(out, glossary=glossary, inflect=True, target_lang="de")
    assert inflected["terms present"] == 3 / 4
    with pytest.raises(lasyn.InputError, match="--glossary needs the sources"):
        lasyn.evaluate(file("plain", ["Der Etat."]), glossary=glossary)


def test_tense_and_voice_are_judged_by_tagging_again(file, spacy_model):
    rows = [
        row("The dog barked. It was loud.", "met"),
        row("The dog barked. It is loud.", "met"),
        row("The dog will bark.", "met", tense="future"),
        row("The cat is chased by a dog.", "failed", voice="passive"),
    ]
    report = lasyn.evaluate(file("out", rows), tagger=spacy_model, tense="past")
    assert (report["tense holds"], report["tense holds where met"]) == (2 / 4, 2 / 3)
    assert (report["voice holds"], "voice holds where met" in report) == (1, False)
    active = file("active", ["A dog chases the cat.", ""])
    assert lasyn.evaluate(active, tagger=spacy_model, voice="passive")["voice holds"] == 0
    assert lasyn.evaluate(active, tagger=spacy_model, voice="active")["voice holds"] == 1 / 2
    with pytest.raises(lasyn.InputError, match="--tense must be past or present or future"):
        lasyn.evaluate(active, tagger=spacy_model, tense="then")
