"""fairseq's own flags and files, which must work with LaSyn or get one line."""

import io
import shutil
import sys
import zipfile
from argparse import Namespace
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import sentencepiece
import torch
from fairseq.optim import AMPOptimizer

import lasyn
from commands import decode_args, refusal, run, train_args
from lasyn.data.outputs import read_outputs
from lasyn.data.synthetic import write_corpus
from lasyn.fairseq_ext.generation.raw_text import RawText
from lasyn.fairseq_ext.training import optimizers
from lasyn.models.checkpoints import load_checkpoint
from lasyn.storage.model_folder import StoredModel

V1 = Path(__file__).parents[1] / "fixtures/v1"
DATA, CHECKPOINT = V1 / "data", V1 / "checkpoint_last.pt"
SENTENCE = "kato nigra birdon sekvas ."
STOCK = "--task", "translation"


def train(out, flags, **options):
    run(*train_args(DATA, out, f"--max-update 2 --disable-validation {flags}"), **options)
    return load_checkpoint(out / "checkpoint_last.pt")


def interactive(text, *flags, data=DATA):
    return run(*decode_args("interactive", data, CHECKPOINT, *flags), stdin=text)


def texts(done, letter="D"):
    return [found[0][-1] for found in done.lines(letter).values()]


def test_fairseqs_generator_reads_raw_text_and_constraints():
    done = interactive(f"{SENTENCE}\tbear\t\n{SENTENCE}\n", *STOCK, "--constraints")
    constrained, free = texts(done)
    assert len(set(texts(done, "S"))) == 1
    assert "<unk>" not in done.out
    assert "bear" in constrained
    assert free == texts(interactive(SENTENCE))[0]
    assert "bear" not in free
    # Whoever gives pieces, as with stock fairseq, gets pieces back.
    pieces = interactive(texts(done, "S")[0], *STOCK)
    assert texts(pieces) == texts(done, "H")[1:]


def test_constraints_work_on_data_that_we_did_not_prepare(tmp_path):
    for name in ("dict.xx.txt", "dict.en.txt"):
        shutil.copy(DATA / name, tmp_path)
    flags = *STOCK, "-s", "xx", "-t", "en", "--constraints"
    done = interactive("▁ k a t o\t▁ f o x\r\n", *flags, data=tmp_path)
    assert texts(done, "S") == ["▁ k a t o"]
    assert "▁ f o x" in texts(done, "H")[0]


def test_interactive_cleans_lines_and_warns_of_what_gets_lost():
    messy = SENTENCE.replace("ni", "ni\u00ad").replace(" ", "\t", 1)
    done = interactive(f"{SENTENCE}\n{messy}\nkato 你好\n{SENTENCE} {SENTENCE}\n")
    assert texts(done, "S")[0] == texts(done, "S")[1]
    warnings = [line for line in (done.out + done.err).splitlines() if "standard input:" in line]
    assert len(warnings) == 2
    assert "input:3: the model does not know the characters 你好" in warnings[0]
    assert "input:4: holds several sentences" in warnings[1]


def test_bytes_are_printed_as_their_characters(tmp_path):
    write_corpus(tmp_path / "a", 20, 0)
    model, lines = io.BytesIO(), iter((tmp_path / "a.en").read_text().splitlines())
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=lines, model_writer=model, byte_fallback=True, vocab_size=290
    )
    (tmp_path / "spm").write_bytes(model.getvalue())
    (tmp_path / "a.en").write_text("a 5€ cat\n" * 20, "utf-8")
    paths = {"train": tmp_path / "a", "out": tmp_path / "data", "spm_model": tmp_path / "spm"}
    data = lasyn.prepare(
        lasyn.PrepareOptions(source_lang="xx", target_lang="en", no_tags=True, **paths)
    )
    bpe = RawText(data.subwords(), always_decodes=True)
    pieces = bpe.encode("a 5€ cat")
    assert "<0xE2> <0x82> <0xAC>" in pieces
    post_processed = pieces.replace(" ", "").replace("▁", " ").strip()
    assert bpe.decode(pieces) == bpe.decode(post_processed) == "a 5€ cat"
    (tmp_path / "out").write_text(f"H-0\t-1.0\t{pieces}\n", "utf-8")
    assert read_outputs(tmp_path / "out") == [["a 5€ cat"]]


@pytest.mark.parametrize("task", ["lasyn", "translation"])
def test_shards_share_out_the_sentences(task):
    command = decode_args("generate", DATA, CHECKPOINT, "--task", task, "--num-shards", "2")
    first, second = (run(*command, "--shard-id", n).lines("H") for n in "01")
    count = len((V1 / "test.xx").read_text().splitlines())
    assert (list(first), list(second)) == (list(range(0, count, 2)), list(range(1, count, 2)))
    assert "below --num-shards 2" in refusal(*command, "--shard-id", "2")


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    out = tmp_path_factory.mktemp("plain")
    train(out, "--arch lasyn_tiny_baseline")
    return out / "checkpoint_last.pt"


def save_under_numpy_1(state, path, monkeypatch):
    state["extra_state"]["counts"] = np.arange(4), np.float64(2)
    torch.save(state, saved := io.BytesIO())
    with zipfile.ZipFile(saved) as new, zipfile.ZipFile(path, "w") as old:
        for name in new.namelist():
            old.writestr(name, new.read(name).replace(b"numpy._core.", b"numpy.core."))


def save_as_fairseq_0_9(state, path, monkeypatch):
    meters = ModuleType("fairseq.meters")
    meters.AverageMeter = type("AverageMeter", (), {"__module__": "fairseq.meters"})
    monkeypatch.setitem(sys.modules, "fairseq.meters", meters)
    meter = meters.AverageMeter()
    meter.count = 3
    state["extra_state"]["train_meters"] = {"loss": meter}
    state["args"] = state.pop("cfg")["model"]
    del state["model"]["decoder.output_projection.weight"], state["task_state"]
    torch.save(state, path, _use_new_zipfile_serialization=False)


@pytest.mark.parametrize("save", [save_under_numpy_1, save_as_fairseq_0_9])
def test_old_checkpoints_can_be_finetuned_and_averaged(plain, tmp_path, monkeypatch, save):
    old, name = tmp_path / "old.pt", "decoder.layers.0.fc1.weight"
    save(load_checkpoint(plain), old, monkeypatch)
    expected = load_checkpoint(plain)["model"][name]
    flags = f"--finetune-from-model {old} --lr 0"
    assert train(tmp_path / "tuned", flags)["model"][name].equal(expected)
    wrong = train_args(DATA, tmp_path / "wrong", f"{flags} --encoder-attention-heads 2")
    assert "--encoder-attention-heads 4, not 2" in refusal(*wrong)
    lasyn.export([old, old], tmp_path / "mean.pt")
    assert load_checkpoint(tmp_path / "mean.pt")["model"][name].equal(expected)
    old.write_bytes(old.read_bytes()[:-5000])
    with pytest.raises(lasyn.InputError, match="cut short"):
        load_checkpoint(old)


def test_the_moving_average_is_kept_resumed_and_exported(plain, tmp_path):
    flags = "--store-ema --ema-decay 0.5"
    first = train(tmp_path, f"{flags} --finetune-from-model {plain}")
    name = "decoder.latent.prior.weight"
    before = first["extra_state"]["ema"][name].clone()
    state = train(tmp_path, f"{flags} --max-update 3")
    average = state["extra_state"]["ema"][name]
    torch.testing.assert_close(average, (before + state["model"][name]) / 2)
    lasyn.export([tmp_path / "checkpoint_last.pt"], tmp_path / "model", ema=True)
    assert StoredModel.open(tmp_path / "model").weights[name].equal(average)
    with pytest.raises(lasyn.InputError, match="train with --store-ema"):
        lasyn.export([plain], tmp_path / "mean.pt", ema=True)


# Wraps the model in DDP although it is the only process.
ONE_RANK = """
import os, torch
from fairseq.trainer import Trainer
os.environ["GLOO_SOCKET_IFNAME"] = "lo"
torch.distributed.init_process_group("gloo", "file://%s", rank=0, world_size=1)
Trainer.use_distributed_wrapper = True
Trainer.data_parallel_process_group = None
"""


@pytest.mark.parametrize("model", ["", "--arch transformer --decoder-attention-heads 4"])
def test_ddp_can_look_for_unused_parameters(tmp_path, model):
    flags = f"{model} --find-unused-parameters"
    wrapped = train(tmp_path / "ddp", flags, setup=ONE_RANK % (tmp_path / "store"))
    torch.testing.assert_close(wrapped["model"], train(tmp_path / "alone", model)["model"])


@pytest.mark.parametrize(
    "flags",
    [
        "--fp16 --optimizer lasyn_adam",
        "--fp16 --optimizer lasyn_muon",
        "--memory-efficient-fp16 --optimizer adam",
        "--amp",
    ],
)
def test_half_precision_trains(tmp_path, flags):
    state = train(tmp_path, f"{flags} --fp16-init-scale 4 --batch-size 8")
    assert state["optimizer_history"][-1]["num_updates"] == 2
    assert state["model"]["decoder.latent.tag_vectors"].float().norm() > 0  # they start at 0
    lasyn.export([tmp_path / "checkpoint_last.pt"], tmp_path / "model")
    assert lasyn.load(tmp_path / "model").translate(SENTENCE, beam=1)[0].hypotheses


@pytest.mark.parametrize(
    ("flag", "advice"), [("--memory-efficient-fp16", "use --fp16"), ("--bf16", "--bf16-autocast")]
)
def test_precisions_that_cannot_work_get_one_line(tmp_path, flag, advice):
    assert advice in refusal(*train_args(DATA, tmp_path, f"{flag} --max-update 1"))


def test_amp_steps_with_the_clipped_gradient():
    weight = torch.nn.Parameter(torch.zeros(4))
    inner = optimizers.FusedAdam(optimizers.AdamConfig(lr=[1.0]), [weight])
    inner.optimizer = torch.optim.SGD([weight], lr=1)
    common = Namespace(fp16_init_scale=128, min_loss_scale=1e-4)
    amp = AMPOptimizer(Namespace(optimizer=None, common=common), [weight], inner)
    amp._grad_scaler = torch.amp.GradScaler("cpu", init_scale=128)  # fairseq's needs a GPU
    amp.backward(5 * weight.sum())
    amp.clip_grad_norm(1)
    amp.step()
    assert weight.norm().item() == pytest.approx(1)


def test_muon_takes_the_layers_matrices_whatever_their_shapes(tmp_path):
    # 8 classes at width 32 have the shape of a feed-forward layer, and these layers do not.
    state = train(tmp_path, "--latent-classes 8 --encoder-ffn-embed-dim 48")
    slots = state["last_optimizer_state"]["state"].values()
    by_muon = sorted(slot["exp_avg"].shape for slot in slots if "step" not in slot)
    weights = state["model"].items()
    assert by_muon == sorted(w.shape for name, w in weights if ".layers." in name and w.dim() == 2)


def test_a_resumed_muon_keeps_its_counter_on_the_parameters_device(monkeypatch):
    def step(device, state=None):
        bias = torch.zeros(3, device=device, requires_grad=True)
        bias.grad = torch.ones_like(bias)
        muon = optimizers.Muon([bias], {"lr": 1, "weight_decay": 0, "betas": (0, 0), "eps": 1})
        muon.load_state_dict(state or muon.state_dict())
        muon.step()
        return muon.state_dict()

    devices = []
    monkeypatch.setattr(optimizers, "adamw", lambda *args, **_: devices.append(args[5][0].device))
    step("meta", step("cpu"))
    assert [device.type for device in devices] == ["cpu", "meta"]
