"""Stock fairseq checkpoints with random weights, beside fairseq's own encoders and generator."""

import io
import json
import shutil
import subprocess
import sys
import types
from argparse import Namespace
from dataclasses import asdict
from unittest.mock import patch

import pytest
import sentencepiece
import torch
from fairseq.data import Dictionary
from fairseq.data.encoders.moses_tokenizer import MosesTokenizer, MosesTokenizerConfig
from fairseq.data.encoders.sentencepiece_bpe import SentencepieceBPE
from fairseq.data.encoders.subword_nmt_bpe import SubwordNMTBPE
from fairseq.models import ARCH_CONFIG_REGISTRY, ARCH_MODEL_REGISTRY
from fairseq.sequence_generator import SequenceGenerator
from omegaconf import OmegaConf
from pydantic import TypeAdapter
from subword_nmt.learn_bpe import learn_bpe

from lasyn.errors import InputError
from lasyn.models.bases.card import BaseCard
from lasyn.models.bases.registry import describe, load_base
from lasyn.options import SearchOptions
from lasyn.search.pieces.beam import run_beam
from lasyn.search.pieces.softmax import SoftmaxProposer
from lasyn.settings import GraftOptions

TEXT = {
    "en": ['He said: "It\'s a well-known dog."', "Mr. Smith & the well-known cats don't run."],
    "de": ['Er sagte: "Das ist ein US-Hund."', "Die US-Katzen & Herr Smith laufen nicht."],
}
SIZES = {"embed_dim": 16, "ffn_embed_dim": 24, "layers": 2, "attention_heads": 2}


class Stock:
    """A folder with a checkpoint, and fairseq's own view of it."""

    def __init__(self, folder, kind="moses", arch="transformer", **flags):
        self.folder, self.kind, self.path = folder, kind, folder / "model.pt"
        lines = [*TEXT["en"], *TEXT["de"]] * 2
        self.moses = MosesTokenizer(MosesTokenizerConfig(source_lang="en", target_lang="de"))
        if kind == "moses":
            with (folder / "bpecodes").open("w", encoding="utf-8") as codes:
                learn_bpe(io.StringIO("\n".join(map(self.moses.encode, lines))), codes, 90)
            settings = Namespace(bpe_codes=str(folder / "bpecodes"), bpe_separator="@@")
            self.bpe = SubwordNMTBPE(settings)
        else:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(lines), model_prefix=folder / "spm", vocab_size=55,
                hard_vocab_limit=False, minloglevel=2,
            )  # fmt: skip
            self.bpe = SentencepieceBPE(
                Namespace(
                    sentencepiece_model=str(folder / "spm.model"),
                    sentencepiece_enable_sampling=False,
                    sentencepiece_alpha=None,
                )
            )
        self.source, self.target = self.dictionary("en"), self.dictionary("de")
        sizes = {f"{s}_{name}": n for s in ("encoder", "decoder") for name, n in SIZES.items()}
        self.args = Namespace(arch=arch, source_lang="en", target_lang="de", **sizes | flags)
        ARCH_CONFIG_REGISTRY[arch](self.args)
        task = Namespace(source_dictionary=self.source, target_dictionary=self.target)
        torch.manual_seed(0)
        self.model = ARCH_MODEL_REGISTRY[arch].build_model(self.args, task).eval()
        for weight in self.model.parameters():
            weight.data += torch.randn_like(weight) / 4
        self.cfg = {"model": self.args, "task": {"_name": "translation", "source_lang": "en"}}
        self.save()

    def dictionary(self, language):
        found = Dictionary()
        for line in TEXT[language]:
            found.encode_line(self.split(line))
        found.finalize(padding_factor=8)
        found.save(str(self.folder / f"dict.{language}.txt"))
        return found

    def split(self, line):
        return self.bpe.encode(self.moses.encode(line) if self.kind == "moses" else line)

    def save(self):
        torch.save({"args": None, "cfg": self.cfg, "model": self.model.state_dict()}, self.path)

    def card(self, **changes):
        given = {"base": str(self.path), "source_lang": "en", "target_lang": "de"} | changes
        card = describe(GraftOptions(train=self.folder, tagger="", out=self.folder, **given))
        return TypeAdapter(BaseCard).validate_json(json.dumps(asdict(card)))

    def assert_same_search(self, base):
        generator = SequenceGenerator([self.model], self.target, 5, max_len_b=9)
        generator.token_indices_to_suppress = torch.tensor(base.card.specials.never)
        options = SearchOptions(**base.card.search, max_len_a=0, max_len_b=9)
        for line in (*TEXT["en"], "A zebra."):
            ids = self.source.encode_line(self.split(line), add_if_not_exist=False).long()[None]
            assert base.vocabulary.encode_source(line) == ids[0].tolist()
            inputs = {"src_tokens": ids, "src_lengths": torch.tensor([ids.size(1)])}
            generator.min_len = options.min_len
            theirs = generator.generate([], {"net_input": inputs})[0][0]
            propose = SoftmaxProposer(base.model, options)
            ((ours,),) = run_beam([base.model], propose, ids, options)
            assert ours.pieces == theirs["tokens"].tolist()
            assert ours.score == pytest.approx(theirs["score"].item(), abs=1e-4)
            text = self.bpe.decode(self.target.string(theirs["tokens"]))
            text = self.moses.decode(text) if self.kind == "moses" else " ".join(text.split())
            assert base.vocabulary.decode(ours.pieces) == text


def load(card, place=None):
    return load_base(card, place, "fp32", torch.device("cpu"))


@pytest.fixture
def stock(tmp_path):
    (tmp_path / "first").mkdir()
    return Stock(tmp_path / "first")


@pytest.mark.parametrize(
    ("kind", "flags"),
    [
        ("moses", {}),
        ("moses", {"encoder_learned_pos": True, "decoder_normalize_before": True}),
        ("sentencepiece", {"share_decoder_input_output_embed": True, "activation_fn": "gelu"}),
        ("sentencepiece", {"layernorm_embedding": True, "no_scale_embedding": True}),
    ],
)
def test_the_search_and_the_text_equal_fairseqs(tmp_path, kind, flags):
    stock = Stock(tmp_path, kind, **flags)
    base = load(stock.card())
    stock.assert_same_search(base)
    vocabulary = base.vocabulary
    for line in TEXT["de"]:
        ids = vocabulary.encode(line)
        assert vocabulary.decode(ids) == line
        assert "".join(map(vocabulary.spelling, ids)).replace(" ", "") == line.replace(" ", "")
    assert vocabulary.encode_source("a </s> <pad>").count(vocabulary.specials.eos) == 1
    padding = {i for i, piece in enumerate(vocabulary.pieces) if piece.startswith("madeupword")}
    assert set(base.card.specials.never) == {0, 1, *padding}


def test_a_checkpoint_of_2018_with_fastbpe_codes(stock):
    weights = {}
    for name, weight in stock.model.state_dict().items():
        if ".q_proj." in name:
            parts = [stock.model.state_dict()[name.replace("q_", f"{p}_")] for p in "qkv"]
            weights[name.replace("q_proj.", "in_proj_")] = torch.cat(parts)
        elif ".k_proj." not in name and ".v_proj." not in name:
            last = str(1 + name.startswith("decoder"))
            for new, old in (("self_attn", "0"), ("encoder_attn", "1"), ("final", last)):
                name = name.replace(f"{new}_layer_norm", f"layer_norms.{old}")
            weights[name.replace("output_projection.weight", "embed_out")] = weight
    meters = types.ModuleType("fairseq.meters")
    meters.AverageMeter = type("AverageMeter", (), {"__module__": meters.__name__})
    meter = meters.AverageMeter()
    meter.sum = 3
    state = {"args": stock.args, "model": weights, "extra_state": {"train_meters": [meter]}}
    with patch.dict(sys.modules, {meters.__name__: meters}):
        torch.save(state, stock.path, _use_new_zipfile_serialization=False)
    merges = (stock.folder / "bpecodes").read_text("utf-8").splitlines()[1:]
    (stock.folder / "bpecodes").write_text("".join(f"{line} 7\n" for line in merges), "utf-8")
    stock.assert_same_search(load(stock.card()))


def test_options_stored_as_an_omegaconf_tree(stock):
    side = {"attention_heads": 2, "layers_to_keep": [0, 1]}
    model = {"_name": "transformer", "encoder": side, "decoder": side}
    stock.cfg = OmegaConf.create({"model": model, "task": stock.cfg["task"]})
    stock.save()
    stock.assert_same_search(load(stock.card()))


def test_fairseq_is_not_imported(stock):
    code = (
        "import sys, pathlib; from lasyn.models.bases import stock; "
        f"stock._read_checkpoint(pathlib.Path({str(stock.path)!r})); "
        "assert not {'fairseq', 'omegaconf'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_base_may_move_but_not_change(stock, tmp_path):
    card, moved = stock.card(), tmp_path / "second"
    assert {name.rsplit("/", 1)[1] for name in card.files} == {
        path.name for path in stock.folder.iterdir()
    }
    shutil.move(stock.folder, moved)
    with pytest.raises(InputError, match="model.pt: no such file; give the checkpoint as --base"):
        load(card)
    assert load(card, moved).vocabulary.pieces == load(card, moved / "model.pt").vocabulary.pieces
    for path in moved.iterdir():
        path.write_bytes((intact := path.read_bytes()) + b"\n")
        with pytest.raises(InputError, match=f"{path.name}: has another SHA-256"):
            load(card, moved)
        path.write_bytes(intact)


def test_files_elsewhere_and_for_each_language(stock, tmp_path):
    for name in ("dict.en.txt", "dict.de.txt"):
        shutil.move(stock.folder / name, tmp_path)
    for language in TEXT:
        shutil.copy(stock.folder / "bpecodes", tmp_path / f"merges.{language}")
    with pytest.raises(InputError, match="dict.en.txt: No such file.*--data-bin"):
        stock.card()
    card = stock.card(data_bin=tmp_path, subwords=tmp_path / "merges")
    assert [side["subwords"][-9:] for side in card.text["sides"]] == ["merges.en", "merges.de"]
    lowered = load(stock.card(data_bin=tmp_path, lowercase=True)).vocabulary
    assert lowered.encode_source("DOG") == load(card).vocabulary.encode_source("dog")
    assert load(card).vocabulary.encode_source("DOG") != lowered.encode_source("DOG")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"arch": "lstm", "criterion": ""}, "the architecture lstm is not supported"),
        ({"adaptive_softmax_cutoff": "8,16", "adaptive_softmax_factor": 2}, "--adaptive-softmax"),
        ({"decoder_output_dim": 8}, "the weight decoder.project_out_dim.weight"),
        ({"no_token_positional_embeddings": True}, "--no-token-positional-embeddings"),
        ({"activation_fn": "tanh"}, "the activation tanh"),
    ],
)
def test_other_networks_are_refused_by_name(tmp_path, flags, message):
    with pytest.raises(InputError, match=message):
        Stock(tmp_path, **flags).card()


def test_other_files_are_refused_by_name(stock, request):
    def refused(message, **changes):
        with pytest.raises(InputError, match=message):
            stock.card(**changes)

    ours = request.config.rootpath / "tests/lasyn/fixtures/v1/checkpoint_last.pt"
    refused("is a LaSyn checkpoint", base=str(ours))
    refused("no such checkpoint", base="missing.pt")
    refused("not a fairseq checkpoint", base=str(stock.folder / "bpecodes"))
    refused("translates en to de, not de to de", source_lang="de")
    refused("not the codes of subword-nmt|has other pieces", subwords=stock.folder / "dict.en.txt")
    (stock.folder / "bpecodes").unlink()
    refused("give --subwords")
    (stock.folder / "dict.de.txt").write_text("Hund 1\n")
    refused("dict.de.txt: has 5 pieces")
    torch.save({"args": stock.args, "model": {}, "extra_state": io.StringIO}, stock.path)
    refused("not a fairseq checkpoint")
