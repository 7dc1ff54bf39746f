"""`lasyn graft` on a tiny base that knows the synthetic pair, and the folder that it writes."""

import json
import re
import shutil

import pytest

import lasyn
from commands import refusal, run
from fake_cuda import FakeCuda
from lasyn.errors import InputError
from lasyn.models.bases.card import sha256

SOURCE = "kato katon sekvas ."
RENDERINGS = {
    "a cat follows a cat.": "DT NN VBZ DT NN .",
    "a cat is following a cat.": "DT NN VBZ VBG DT NN .",
    "a cat is followed by a cat.": "DT NN VBZ VBN IN DT NN .",
}


@pytest.fixture(scope="module")
def steerable(grafted):
    return lasyn.load(grafted.folder)


def test_the_head_learns_the_tags(grafted, steerable):
    assert (grafted.sentences, grafted.held_out) == (216, 24)
    assert grafted.accuracy["head"].words > 0.97
    best = steerable.translate(SOURCE)[0].hypotheses[0]
    assert " ".join(best.tags) == RENDERINGS[best.text]


def test_the_command_learns_from_sources_alone_and_leaves_the_base(base, text, tmp_path):
    shutil.copy(text / "train.de", tmp_path)
    before = {path.name: sha256(path) for path in base.iterdir()}
    flags = ["--source-lang", "de", "--target-lang", "en", "--tagger", text / "tagger"]
    flags += ["--train", tmp_path / "train", "--out", tmp_path / "m", "--epochs", "8"]
    quick = "from lasyn.grafting import fitting; fitting.FEWEST_STEPS = 1"
    done = run("lasyn", "graft", base, *flags, setup=quick)
    assert re.search(r"head +(100|9\d)\.\d%", done.out)
    assert "reading" in done.err and "fitting" in done.err
    assert before == {path.name: sha256(path) for path in base.iterdir()}
    row = json.loads(run("lasyn", "translate", tmp_path / "m", "--json", stdin=SOURCE).out)
    (best,) = row["hypotheses"]
    assert " ".join(best["tags"]) == RENDERINGS[best["text"]]


def test_patterns_templates_and_variants(steerable):
    (result,) = steerable.translate(SOURCE, tag_pattern="EX _*")
    assert result.text == "there is a cat following a cat."
    (result,) = steerable.translate(SOURCE, tag_templates=["DT NN VBZ VBG VBN IN DT NN ."])
    assert result.text == "a cat is being followed by a cat."
    (result,) = steerable.translate(SOURCE, variants=4)
    assert result.text in RENDERINGS
    assert len({tuple(each.tags) for each in result.hypotheses}) >= 3  # the screen may keep no more


def test_rescoring_an_output_gives_its_search_score_and_tags(steerable):
    for found in steerable.translate(SOURCE, nbest=3)[0].hypotheses:
        scored = steerable.score(SOURCE, found.text)
        assert scored.score == pytest.approx(found.score, abs=1e-4)
        assert scored.tags == found.tags


@pytest.mark.parametrize("precision", ["fp32", "int8"])
def test_a_sentence_does_not_depend_on_its_batch(grafted, sources, precision):
    model = lasyn.load(grafted.folder, precision=precision)
    alone = [model.translate(each, beam=3)[0].text for each in sources]
    assert [each.text for each in model.translate(sources, beam=3)] == alone


def test_a_moved_base_is_found_by_its_flag_and_another_is_refused(grafted, base, tmp_path):
    moved = shutil.copytree(base, tmp_path / "moved")
    assert lasyn.load(grafted.folder, base=moved).translate(SOURCE)[0].text
    weights = moved / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    line = refusal("lasyn", "translate", grafted.folder, "--base", moved, stdin=SOURCE)
    assert "model.safetensors: has another SHA-256" in line


def test_a_source_over_the_bases_length_is_not_cut(steerable):
    long, short = steerable.translate(["kato " * 70, SOURCE])
    assert not long.hypotheses and "too long for the model" in long.error
    assert short.text in RENDERINGS


def test_remote_code_is_never_run(base, graft, tmp_path):
    own, witness = shutil.copytree(base, tmp_path / "own"), tmp_path / "ran"
    (own / "custom.py").write_text(f"open({str(witness)!r}, 'w')")
    maps = {"config.json": {"AutoConfig": "custom.Config"}}
    maps["tokenizer_config.json"] = {"AutoTokenizer": ["custom.Tokenizer", None]}
    for name, auto_map in maps.items():
        settings = json.loads((own / name).read_text())
        (own / name).write_text(json.dumps(settings | {"auto_map": auto_map}))
    assert lasyn.load(graft(own, tmp_path / "out").folder).translate(SOURCE)[0].text
    assert not witness.exists()


def test_what_cannot_be_grafted_gets_one_line(base, text, graft, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    shutil.copy(text / "train.en", tmp_path / "train.fr")
    shutil.copy(text / "train.de", tmp_path / "train.de")
    (tmp_path / "few.de").write_text(f"{SOURCE}\n" * 99)
    for where, settings, message in [
        (tmp_path, {}, "the architecture gpt2 is not supported"),
        (tmp_path / "nothing", {}, "no such model folder"),
        (base, {"target_lang": "fr", "train": tmp_path / "train"}, "tags en, but --target-lang"),
        (base, {"train": tmp_path / "few"}, "too little text: 99 usable sentences"),
        (base, {"source_code": "tlh"}, "has no single language tlh"),
    ]:
        with pytest.raises(InputError, match=message):
            graft(where, tmp_path / "out", **settings)
        assert not (tmp_path / "out").exists()


def test_a_damaged_or_newer_folder_gets_one_line(grafted, tmp_path):
    folder = shutil.copytree(grafted.folder, tmp_path / "copy")
    (folder / "head.safetensors").write_bytes(b"cut")
    with pytest.raises(InputError, match="damaged or incomplete"):
        lasyn.load(folder)
    fields = json.loads((folder / "graft.json").read_text())
    (folder / "graft.json").write_text(json.dumps(fields | {"version": 99}))
    with pytest.raises(InputError, match="99"):
        lasyn.load(folder)


def test_grafting_leaves_no_tensor_on_the_cpu(base, graft, tmp_path):
    with FakeCuda():
        result = graft(base, tmp_path, device="cuda", epochs=1)
    assert lasyn.load(result.folder).translate(SOURCE)[0].text in RENDERINGS
