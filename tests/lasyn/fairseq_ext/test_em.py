import json
import math
import re
import subprocess
import sys

import pytest
import torch

import lasyn
from commands import decode_args, refusal, run, train_args
from lasyn.data.synthetic import write_corpus
from lasyn.fairseq_ext.training.optimizers import Muon, mark_hidden_matrices, orthogonalise
from lasyn.models.checkpoints import allow_fairseq_types
from lasyn.storage.prepared import Prepared

# Prints each call of the loss and each real step of the optimiser.
SPY = """
import lasyn.fairseq_ext.plugin, lasyn.fairseq_ext.training.criterion as criterion
from torch.optim.optimizer import register_optimizer_step_post_hook
real = criterion.em_loss
def spy(head, h, *rest):
    result = real(head, h, *rest)
    if h.requires_grad:
        print("SPY", rest[-1] is None, hash(result.responsibilities.numpy().tobytes()),
              hash(result.log_joint.numpy().tobytes()))
    return result
criterion.em_loss = spy
register_optimizer_step_post_hook(lambda *_: print("SPY step"))
"""


def load(folder):
    allow_fairseq_types()
    return torch.load(folder / "checkpoint_last.pt", weights_only=True)


def logged(done, kind):
    return json.loads(re.findall(rf"\b{kind}[ |:]+(\{{.*\}})", done.out + done.err)[-1])


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """40 pairs: at 8 a batch, an epoch's last group of two is short."""
    folder = tmp_path_factory.mktemp("small")
    write_corpus(folder / "all", 40, 0)
    splits = dict.fromkeys(("train", "valid", "test"), folder / "all")
    options = lasyn.PrepareOptions(
        source_lang="xx",
        target_lang="en",
        out=folder / "data",
        tags_from="tags",
        vocab_size=80,
        **splits,
    )
    return lasyn.prepare(options).folder


def test_k_optimiser_steps_share_one_e_step(small, tmp_path):
    flags = "--em-steps 3 --update-freq 2 --batch-size 8 --max-update 6 --dropout 0.1"
    done = run(*train_args(small, tmp_path, flags), setup=SPY)
    events = [line.split()[1:] for line in done.out.splitlines() if line.startswith("SPY")]
    assert [event == ["step"] for event in events] == [False, False, True] * 6
    for first in (0, 1, 9, 10):
        fresh, responsibilities, joints = zip(*events[first : first + 9 : 3], strict=True)
        assert fresh == ("True", "False", "False")
        assert len(set(responsibilities)) == 1
        assert len(set(joints)) == 3
    assert events[0][1] != events[9][1]
    assert load(tmp_path)["optimizer_history"][-1]["num_updates"] == 6


@pytest.mark.parametrize(
    ("steps", "stop", "optimizer"), [(1, 4, "adam"), (3, 6, "lasyn_muon"), (3, 9, "lasyn_adam")]
)
def test_a_resumed_run_ends_with_the_same_weights(small, tmp_path, steps, stop, optimizer):
    flags = (
        f"--em-steps {steps} --optimizer {optimizer} --update-freq 2 --batch-size 8 --dropout 0.2 "
        "--lr-scheduler inverse_sqrt --warmup-updates 4 --max-update"
    )
    run(*train_args(small, tmp_path / "whole", f"{flags} 15"))
    for updates in (stop, 15):
        run(*train_args(small, tmp_path / "parts", f"{flags} {updates}"))
    whole, parts = (load(tmp_path / name)["model"] for name in ("whole", "parts"))
    torch.testing.assert_close(parts, whole, rtol=0, atol=0)


@pytest.mark.parametrize("steps", [1, 2])
def test_an_epoch_sees_every_sentence_k_times(small, tmp_path, steps):
    done = run(
        *train_args(
            small, tmp_path, f"--em-steps {steps} --update-freq 2 --batch-size 16 --max-epoch 1"
        )
    )
    log = logged(done, "train")
    assert int(log["train_num_updates"]) == 2 * steps
    assert float(log["train_bsz"]) == 20


def test_two_processes_equal_one_and_resume(small, tmp_path):
    flags = "--em-steps 3 --batch-size 8 --optimizer sgd --lr 0.05 --max-update"
    run(*train_args(small, tmp_path / "one", f"{flags} 12 --update-freq 2"))
    for updates in (6, 12):
        two = f"{flags} {updates} --distributed-backend gloo --ddp-backend legacy_ddp"
        two += " --distributed-world-size 2"
        torchrun = "-m torch.distributed.run --nproc-per-node 2 --standalone --local-addr 127.0.0.1"
        launch = [sys.executable, *torchrun.split()]
        arguments = map(str, train_args(small, tmp_path / "two", two)[1:])
        done = subprocess.run(
            [*launch, "-m", "fairseq_cli.train", *arguments],
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr[-3000:]
        assert "training on 2 devices" in done.stdout + done.stderr
    assert "Loaded checkpoint" in done.stdout + done.stderr
    torch.testing.assert_close(
        *(load(tmp_path / n)["model"] for n in ("one", "two")), atol=1e-5, rtol=0
    )
    alone = decode_args("generate", small, tmp_path / "two/checkpoint_last.pt", "--max-len-b", "5")
    assert len(run(*alone).lines("H")) == 40


def test_logs_and_eval_bleu(data, checkpoint, tmp_path):
    flags = f"--finetune-from-model {checkpoint} --max-update 2 --lr 1e-5 --eval-bleu"
    flags += " --eval-bleu-remove-bpe sentencepiece"
    flags += " --best-checkpoint-metric bleu --maximize-best-checkpoint-metric"
    log = logged(
        run(*train_args(data, tmp_path, flags), "--eval-bleu-args", '{"beam": 2}'), "valid"
    )
    assert 0.8 < float(log["valid_prior_acc"]) < float(log["valid_posterior_acc"]) <= 1
    assert 1 < float(log["valid_ppl"]) < 1.5
    assert 5 < float(log["valid_classes"]) < 13
    assert float(log["valid_bleu"]) > 30
    lasyn.export([tmp_path / "checkpoint_best.pt"], tmp_path / "model")  # holds NumPy's counts


@pytest.mark.parametrize(
    ("flags", "tags"),
    [
        ("--latent-variant paper --label-smoothing 0.1", 11),
        ("--latent-classes 5 --tag-weight 0", 5),
        (
            "--consistency-weight 1 --dropout 0.1 --gold-share 0.5 --em-steps 2 --both-directions",
            11,
        ),
        ("--bf16-autocast --muon-bf16", 11),
    ],
)
def test_each_way_of_training_learns_and_exports(small, tmp_path, flags, tags):
    done = run(
        *train_args(small, tmp_path, flags + " --max-update 40 --batch-size 8 --save-interval 99")
    )
    assert float(logged(done, "valid")["valid_ppl"]) < 25
    lasyn.export([tmp_path / "checkpoint_last.pt"], tmp_path / "model")
    translator = lasyn.load(tmp_path / "model")
    listed = translator.tags()
    assert len(listed) == tags
    assert listed[0].words
    (result,) = translator.translate("kato birdon sekvas .", tag_pattern=f"{listed[1].name} _*")
    assert result.hypotheses[0].tags[0] == listed[1].name


def test_a_plain_transformer_trains_on_the_same_folder_and_gains_tags(small, tmp_path):
    plain = "--task translation --arch lasyn_tiny_baseline --criterion label_smoothed_cross_entropy"
    before = logged(
        run(*train_args(small, tmp_path / "plain", f"{plain} --max-update 60 --save-interval 99")),
        "valid",
    )
    start = tmp_path / "plain/checkpoint_last.pt"
    assert len(run(*decode_args("generate", small, start, "--max-len-b", "9")).lines("H")) == 40
    assert "needs a LaSyn checkpoint" in refusal(
        *decode_args("generate", small, start, "--variants", "2")
    )
    tuned = tmp_path / "tuned"
    # It starts as exactly the Transformer, and stays so through a resumed run and an export.
    for flags in (f"--max-update 1 --finetune-from-model {start}", "--max-update 2"):
        after = logged(run(*train_args(small, tuned, f"{flags} --lr 0")), "valid")
        expected = pytest.approx(float(before["valid_nll_loss"]), abs=2e-3)
        assert float(after["valid_nll_loss"]) == expected
        assert float(after["valid_posterior_acc"]) > 0.9
    lasyn.export([tuned / "checkpoint_last.pt"], tmp_path / "model")
    source = "kato birdon sekvas ."
    (ours,) = lasyn.load(tmp_path / "model").translate(source, beam=1)
    theirs = run(*decode_args("interactive", small, start, "--beam", "1"), stdin=source)
    ((bits, text),) = theirs.lines("D")[0]
    assert ours.hypotheses[0].text == text
    assert ours.hypotheses[0].score == pytest.approx(float(bits) * math.log(2), abs=1e-4)


def test_a_transformer_with_its_own_dictionaries_gains_tags(small, tmp_path):
    subwords, theirs = Prepared.open(small).subwords(), tmp_path / "theirs"
    for language in ("xx", "en"):
        lines = (small.parent / f"all.{language}").read_text().splitlines()
        pieces = (" ".join(subwords.pieces[i] for i in subwords.encode(line)) for line in lines)
        (tmp_path / f"pieces.{language}").write_text("\n".join(pieces) + "\n", "utf-8")
    splits = ["--trainpref", tmp_path / "pieces", "--validpref", tmp_path / "pieces"]
    run("fairseq-preprocess", "-s", "xx", "-t", "en", *splits, "--destdir", theirs)
    sizes = "--encoder-attention-heads 4 --decoder-attention-heads 4 --save-interval 99"
    plain = "--task translation --arch transformer --criterion cross_entropy --optimizer adam"
    done = run(*train_args(theirs, tmp_path / "plain", f"{sizes} {plain} --max-update 60"))
    flags = f"{sizes} --arch lasyn --finetune-from-model {tmp_path}/plain/checkpoint_last.pt"
    flags += " --max-update 1 --lr 1e-5"
    assert "--finetune-dictionaries" in refusal(*train_args(small, tmp_path / "tuned", flags))
    flags += f" --finetune-dictionaries {theirs}"
    after = logged(run(*train_args(small, tmp_path / "tuned", flags)), "valid")
    assert float(after["valid_ppl"]) < 3 * float(logged(done, "valid")["valid_ppl"]) < 8


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--em-steps 0", "--em-steps"),
        ("--latent-classes 2001", "from 1 to 2,000"),
        ("--task translation", "needs --task lasyn"),
        ("--arch lasyn_tiny_baseline --tag-weight 1", "uses no tags"),
        ("--latent-classes 4 --tag-weight 0.5", "uses no tags"),
        ("--valid-subset dev", "has no dev, only train, valid, test"),
        ("-s en -t xx", "prepared for xx to en"),
    ],
)
def test_bad_settings_get_one_line(small, tmp_path, flags, message):
    assert message in refusal(*train_args(small, tmp_path, flags + " --max-update 1"))


def test_a_loss_that_is_not_finite_stops_and_keeps_the_checkpoint(small, tmp_path):
    run(*train_args(small, tmp_path, "--max-update 2 --optimizer sgd"))
    before = (tmp_path / "checkpoint_last.pt").read_bytes()
    flags = "--optimizer sgd --lr 1e30 --batch-size 4 --reset-optimizer --reset-dataloader"
    message = refusal(*train_args(small, tmp_path, flags + " --max-update 9"))
    assert "the word loss is not finite at update 2" in message
    assert (tmp_path / "checkpoint_last.pt").read_bytes() == before


def test_resuming_with_another_variant_is_refused(small, tmp_path):
    run(*train_args(small, tmp_path, "--max-update 1"))
    assert "another tag set" in refusal(
        *train_args(small, tmp_path, "--max-update 2 --latent-variant paper")
    )


@pytest.fixture(scope="module")
def begun(small, tmp_path_factory):
    out = tmp_path_factory.mktemp("begun")
    run(*train_args(small, out, "--max-update 1"))
    return out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--em-steps 2", "--em-steps 1, not 2; add --reset-optimizer"),
        ("--lr 0.5", "--lr [0.01], not [0.5]"),
        ("--update-freq 2", "--update-freq [1], not [2]"),
        ("--encoder-attention-heads 2 --reset-optimizer", "--encoder-attention-heads 4, not 2"),
    ],
)
def test_changed_settings_are_refused_by_name(small, begun, flags, message):
    assert message in refusal(*train_args(small, begun, flags + " --max-update 2"))


def test_the_em_criterion_gives_a_plain_transformer_the_same_aids(small, tmp_path):
    flags = "--arch lasyn_tiny_baseline --consistency-weight 1 --dropout 0.1 --both-directions"
    log = logged(
        run(*train_args(small, tmp_path, flags + " --max-update 20 --save-interval 99")), "valid"
    )
    stock = f"--finetune-from-model {tmp_path}/checkpoint_last.pt --arch lasyn_tiny_baseline"
    stock += " --task translation --criterion cross_entropy --lr 0 --max-update 1"
    again = logged(run(*train_args(small, tmp_path / "stock", stock)), "valid")
    assert float(again["valid_ppl"]) == pytest.approx(float(log["valid_ppl"]), abs=0.05)
    assert float(log["valid_ppl"]) < 30


def test_muon_equals_torchs_optimisers():
    torch.manual_seed(0)
    ours = [torch.randn(shape, requires_grad=True) for shape in ((16, 8), (16, 8), (50, 8), (8,))]
    theirs = [p.detach().clone().requires_grad_() for p in ours]
    mark_hidden_matrices(zip(("fc1", "fc2", "embed_tokens", "bias"), ours, strict=True))
    settings = {"lr": 0.1, "weight_decay": 0.1}
    adam = {"betas": (0.9, 0.98), "eps": 1e-8}
    optimisers = [
        Muon(ours, settings | adam | {"bfloat16": False}),
        torch.optim.Muon(theirs[:2], adjust_lr_fn="match_rms_adamw", **settings),
        torch.optim.AdamW(theirs[2:], **settings, **adam),
    ]
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn_like(one)
            other.grad = one.grad.clone()
        for optimiser in optimisers:
            optimiser.step()
    torch.testing.assert_close(ours[:2], theirs[:2], atol=4e-3, rtol=0)  # torch's is in bfloat16
    torch.testing.assert_close(ours[2:], theirs[2:])
    assert (torch.linalg.svdvals(orthogonalise(torch.randn(3, 8, 16))) - 1).abs().max() < 0.35
