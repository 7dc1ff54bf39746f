import math
import re

import pytest

import lasyn
from commands import decode_args, refusal, run
from lasyn.data.synthetic import write_corpus

SENTENCE = "kato nigra birdon sekvas ."


@pytest.fixture
def generate(data, checkpoint):
    return lambda *flags, **options: run(
        *decode_args("generate", data, checkpoint, *flags), **options
    )


@pytest.fixture
def interactive(data, checkpoint):
    return lambda *flags, **options: run(
        *decode_args("interactive", data, checkpoint, *flags), **options
    )


def texts(done):
    return [[fields[1] for fields in each] for each in done.lines("D").values()]


def scores(done):
    return [float(fields[0]) for each in done.lines("H").values() for fields in each]


def tags(line):
    return [pair.rsplit("-", 1)[1] for pair in line[0].split() if not pair.endswith("<cont>")]


@pytest.mark.parametrize("count", [1, 7, 12, 1001])
def test_every_sentence_is_translated(count, data, checkpoint, model, interactive, tmp_path):
    write_corpus(tmp_path / "test", count, 5)
    options = {"source_lang": "xx", "target_lang": "en", "no_tags": True, "out": tmp_path / "data"}
    lasyn.prepare(
        lasyn.PrepareOptions(
            test=tmp_path / "test", spm_model=data / "sentencepiece.model", workers=1, **options
        )
    )
    source = (tmp_path / "test.xx").read_text()
    generated = texts(run(*decode_args("generate", tmp_path / "data", checkpoint)))
    assert len(generated) == count
    assert (
        texts(interactive("--buffer-size", "100", "--batch-size", "100", stdin=source)) == generated
    )
    assert [
        [line] for line in run("lasyn", "translate", model, "--raw", stdin=source).out.splitlines()
    ] == generated


def test_the_marginal_is_what_fairseqs_own_generator_finds(generate, checkpoint):
    flags = ["--nbest", "3", "--lenpen", "0.7", "--path", f"{checkpoint}:{checkpoint}"]
    ours, stock = (
        generate(*flags),
        generate(*flags, "--task", "translation", "--post-process", "sentencepiece"),
    )
    assert len(texts(ours)) == 12
    assert [each[0] for each in texts(ours)] == [each[0] for each in texts(stock)]
    assert scores(ours)[::3] == pytest.approx(scores(stock)[::3], abs=1e-4)


def recovered(done, corpus):
    """How many of the 12 references came out. Without their tags, about a third do."""
    references = (corpus / "test.en").read_text().splitlines()
    return sum(found == [line] for found, line in zip(texts(done), references, strict=True))


def test_fairseqs_diverse_beam_search_does_not_depend_on_batches(generate):
    flags = ["--task", "translation", "--beam", "4", "--nbest", "4", "--diverse-beam-groups", "2"]
    whole, parts = (texts(generate(*flags, "--batch-size", size)) for size in ("12", "4"))
    assert len(whole) == 12
    assert parts == whole


@pytest.mark.parametrize("strategy", ["--diverse-beam-groups 4", "--diversity-rate 0.5"])
def test_diverse_searches_find_what_fairseqs_own_do_and_add_tags(generate, strategy):
    flags = ["--beam", "4", "--nbest", "4", "--print-alignment", *strategy.split()]
    ours = generate(*flags)
    stock = generate(*flags, "--task", "translation", "--post-process", "sentencepiece")
    assert [each[0] for each in texts(ours)] == [each[0] for each in texts(stock)]
    assert scores(ours)[::4] == pytest.approx(scores(stock)[::4], abs=1e-4)
    for lines, outputs in zip(ours.lines("A").values(), texts(ours), strict=True):
        assert [len(tags(line)) for line in lines] == [len(text.split()) for text in outputs]
        assert len(outputs) == 4


def test_constraints_appear_with_their_tags(interactive):
    typed = f"{SENTENCE}\tthere is\n{SENTENCE}\n{SENTENCE}\tbird\tcat\n"
    flags = ["--constraints", "--print-alignment", "--buffer-size", "3", "--batch-size", "3"]
    done = interactive(*flags, stdin=typed)
    assert texts(done) == [
        ["there is a black cat following a bird ."],
        *texts(interactive(stdin=SENTENCE)),
        ["a bird is followed by a black cat ."],
    ]
    assert tags(done.lines("A")[0][0])[:2] == ["EX", "VBZ"]


def test_gold_tags_recover_the_reference(generate, corpus):
    done = generate("--latent-score", "gold", "--print-alignment")
    assert recovered(generate(), corpus) < 10 <= recovered(done, corpus)
    expected = [line.split() for line in (corpus / "test.tags").read_text().splitlines()]
    assert [tags(each[0]) for each in done.lines("A").values()] == expected
    rescored = generate("--latent-score", "gold", "--score-reference")
    assert recovered(rescored, corpus) == 12


def test_joint_scores_lie_below_marginal_ones(generate):
    joint, marginal = (
        scores(generate("--score-reference", "--latent-score", m)) for m in ("joint", "marginal")
    )
    assert all(one < other for one, other in zip(joint, marginal, strict=True))


def test_length_prefix_and_sampling_flags(generate):
    done = generate("--prefix-size", "2", "--min-len", "4", "--max-len-b", "4", "--unnormalized")
    for (hypothesis,), (target,), (steps,) in zip(
        *(done.lines(x).values() for x in "HTP"), strict=True
    ):
        pieces = hypothesis[1].split()
        assert len(pieces) == 4
        assert target[0].startswith("".join(pieces[:2]).replace("▁", " ").strip())
        assert float(hypothesis[0]) == pytest.approx(sum(map(float, steps[0].split())), abs=1e-2)
    drawn = texts(
        generate("--sampling", "--sampling-topk", "5", "--temperature", "0.9", "--nbest", "5")
    )
    assert all(len(each) == 5 for each in drawn)
    assert max(len(set(each)) for each in drawn) > 2


@pytest.mark.parametrize(
    "flags",
    [
        "--diverse-beam-groups 4",
        "--diverse-beam-strength 2",
        "--diversity-rate 1 --tag-pattern _*",
        "--temperature 2",
        "--constraints",
        "--retain-dropout",
        "--print-alignment soft",
        "--sacrebleu",
        "--sampling --beam 1 --variants 2",
        "--variants 51",
        "--formality informal",
        "--require cat --sampling --beam 1",
        "--prefix-size 1 --ban cat",
    ],
)
def test_flags_that_cannot_work_are_refused_by_name(generate, flags):
    assert flags.split()[0] in generate(*flags.split(), check=False).refusal()


def test_controls_in_fairseq_generate(generate, corpus, tmp_path):
    done = generate("--tag-pattern", "_* VBN IN _*", "--variants", "2", "--print-alignment")
    for lines in done.lines("A").values():
        shapes = {" ".join(tags(line)) for line in lines}
        assert len(shapes) == 2
        assert all("VBN IN" in shape for shape in shapes)
    assert recovered(generate("--tag-templates", corpus / "test.tags"), corpus) >= 10
    (tmp_path / "short").write_text("DT NN\n")
    message = generate("--tag-templates", tmp_path / "short", check=False).refusal()
    assert "short has 1 lines but the test split has 12" in message


@pytest.mark.parametrize(
    "flags",
    [
        ("--prefix", "there is"),
        ("--require", "by", "--nbest", "2"),
        ("--tag-pattern", "_* VBN IN _*", "--keep-meaning", "--beam", "5"),
    ],
)
def test_careful_controls_give_what_lasyn_translate_gives(generate, corpus, model, flags):
    done = generate(*flags, "--print-alignment")
    expected = run("lasyn", "translate", model, "--input", corpus / "test.xx", *flags)
    assert texts(done) == [line.split("\t") for line in expected.out.splitlines()]
    assert [each[0] for each in texts(done)] != [each[0] for each in texts(generate())]
    assert (done.out + done.err).count("could not meet") == expected.err.count("could not meet")
    for lines, outputs in zip(done.lines("A").values(), texts(done), strict=True):
        assert [len(tags(line)) for line in lines] == [len(text.split()) for text in outputs]


def test_a_failed_control_gives_the_free_translation_and_a_warning(interactive, tmp_path):
    (tmp_path / "terms.tsv").write_text("kato\t猫\n", "utf-8")
    typed = f"\n{SENTENCE}\n"
    done = interactive("--glossary", tmp_path / "terms.tsv", stdin=typed)
    assert texts(done) == texts(interactive(stdin=typed))
    assert re.search("sentence 1: .*the model cannot write '猫'", done.out + done.err)


def test_a_line_that_nothing_fits_is_reported(generate):
    done = generate("--tag-pattern", "_{9}", "--max-len-b", "5")
    assert scores(done) == [-math.inf] * 12
    assert "sentence 11: nothing fits" in done.out + done.err


@pytest.mark.parametrize("buffer", ["1", "3"])
def test_interactive_keeps_templates_with_their_lines(interactive, tmp_path, buffer):
    active, passive = "DT JJ NN VBZ VBG DT NN .", "DT NN VBZ VBN IN DT JJ NN ."
    (tmp_path / "templates").write_text(f"{passive}\n{active}\n{active} ||| {passive}\n{active}\n")
    typed = "\ufeff" + SENTENCE.upper().replace(" ", "\r", 1) + f"\r\n\n{SENTENCE}\n{SENTENCE}"
    done = interactive(
        "--tag-templates",
        tmp_path / "templates",
        "--buffer-size",
        buffer,
        "--batch-size",
        buffer,
        stdin=typed,
    )
    one, two = "a black cat is following a bird .", "a bird is followed by a black cat ."
    assert texts(done) == [[two], [""], [one, two], [one]]


def test_interactive_takes_pieces_too(interactive, data):
    raw = interactive(stdin=SENTENCE)
    pieces = raw.lines("S")[0][0][0]
    assert "▁" in pieces
    assert texts(interactive(stdin=pieces)) == texts(raw)
    flags = ["--bpe", "sentencepiece", "--sentencepiece-model", data / "sentencepiece.model"]
    assert texts(interactive(*flags, stdin=SENTENCE)) == texts(raw)


def test_data_with_another_vocabulary_is_refused(corpus, checkpoint, tmp_path):
    splits = {"train": corpus / "valid", "test": corpus / "test"}
    lasyn.prepare(
        lasyn.PrepareOptions(
            source_lang="xx", target_lang="en", out=tmp_path, no_tags=True, **splits
        )
    )
    assert "another vocabulary" in refusal(*decode_args("generate", tmp_path, checkpoint))


def test_a_line_over_the_limit_is_named_and_the_others_stay_in_place(
    data, checkpoint, interactive, tmp_path
):
    source = "\n".join([SENTENCE, "kato " * 64, "", "kato " * 63, "kato " * 13000, SENTENCE]) + "\n"
    (tmp_path / "test.xx").write_text(source)
    (tmp_path / "test.en").write_text("a cat\n" * 6)
    options = {"source_lang": "xx", "target_lang": "en", "no_tags": True, "out": tmp_path / "data"}
    lasyn.prepare(
        lasyn.PrepareOptions(
            test=tmp_path / "test", spm_model=data / "sentencepiece.model", **options
        )
    )
    generate = decode_args("generate", tmp_path / "data", checkpoint)
    for done in (
        run(*generate),
        run(*generate, "--score-reference"),
        interactive("--buffer-size", "4", "--batch-size", "4", stdin=source),
    ):
        assert [score == -math.inf for score in scores(done)] == [
            False,
            True,
            False,
            False,
            True,
            False,
        ]
        assert texts(done)[0] == texts(done)[5] != [""]
        assert (
            "sentence 1: 65 pieces with the end marker, but the model's limit is 64"
            in done.out + done.err
        )
