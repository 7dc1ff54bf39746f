"""The main paths on a pretend GPU, where a tensor that is left on the CPU raises."""

import json
import shutil
from pathlib import Path

import pytest
import torch

import lasyn
from fake_cuda import FakeCuda
from lasyn.models.latent.body import Body, Dropout
from lasyn.models.latent.head import Head
from lasyn.models.latent.loss import Objective, em_loss
from lasyn.storage.shortlist_file import write_shortlist

STORED = max((Path(__file__).parent / "grafting").glob("grafted-v*"))
CAPTIONS = ["Ein Mann liest ein Buch.", "Zwei <b>Hunde</b> rennen."]
CALLS = [
    {"markup": "html", "posteriors": True},
    {"tag_pattern": "EX _*", "beam": 3},
    {"variants": 2},
    {"require": ["dog"], "ban": ["man"]},
]


def texts(results):
    return [[each.text for each in result.hypotheses] for result in results]


def test_the_pretence_refuses_what_cuda_refuses():
    with FakeCuda():
        gpu, cpu = torch.arange(3, device="cuda"), torch.arange(3)
        assert (gpu[cpu] + torch.tensor(1)).device.type == gpu.new_ones(1).device.type == "cuda"
        assert (gpu.cpu() + cpu).numpy().tolist() == [0, 2, 4] and gpu.is_cuda
        for fault in (lambda: gpu + cpu, lambda: cpu[gpu], gpu.numpy, lambda: gpu.gather(0, cpu)):
            with pytest.raises(RuntimeError, match="cuda"):
                fault()


def test_our_own_model_gives_a_cpus_text():
    def run(device):
        model = lasyn.load("multi30k-de-en", device)
        assert model._model.device.type == device
        found = [model.translate(CAPTIONS, **each) for each in CALLS]
        found.append(model.translate(CAPTIONS[0], tag_templates=["DT NN VBZ DT NN ."]))
        found.append(model.revise("a man reads a book.", CAPTIONS[0], tense="past", tags=True))
        return list(map(texts, found)), model.score(CAPTIONS[0], "a man reads.").tags

    expected = run("cpu")
    with FakeCuda():
        assert run("cuda") == expected


def test_a_grafted_model_gives_a_cpus_text(tmp_path):
    folder = shutil.copytree(STORED.parent, tmp_path / "all") / STORED.name
    source = json.loads((folder / "expected.jsonl").read_text().splitlines()[0])["source"]
    size = len(lasyn.load(folder)._model.frozen.embeddings)
    write_shortlist(folder, [each for each in range(size) if each % 9], size)
    lines = [source, "kato <b>katon</b> sekvas ."]

    def run(device, precision="fp32", calls=(*CALLS, {"raw": True})):
        model = lasyn.load(folder, device, precision=precision)
        found = [model.translate(lines, max_len_a=0, max_len_b=16, **each) for each in calls]
        found.append(model.revise("a cat follows a fox.", source, voice="passive", tags=True))
        if parser := model._model.parser:
            assert len(parser.parse(["a cat follows a fox."])[0]) == 6
        return list(map(texts, found))

    expected = run("cpu")
    with FakeCuda():
        assert run("cuda") == expected
        assert all(run("cuda", "bf16", [{}])[0])


def test_a_training_step_gives_a_cpus_loss():
    backbone = lasyn.load("multi30k-de-en")._model.backbone
    ids = torch.randint(4, 50, (3, 6), generator=torch.Generator().manual_seed(0))

    def run(device, dropout):
        weights = {name: x.to(device).clone() for name, x in backbone.weights.items()}
        for each in weights.values():
            each.requires_grad_(each.is_floating_point())
        body, tokens = Body(weights, backbone.config, Dropout(dropout)), ids.to(device)
        states = body.decode(tokens, body.encode(tokens)).flatten(0, 1)
        words, objective = tokens.flatten(), Objective(smoothing=0.1, tag_weight=0.5)
        loss = em_loss(Head.from_weights(weights), states[None], words, words % 9, objective)
        loss.total.backward()
        return loss.total.item()

    expected = run("cpu", 0.0)
    with FakeCuda():
        assert run("cuda", 0.0) == pytest.approx(expected, rel=1e-4)
        assert run("cuda", 0.3) != pytest.approx(expected, rel=1e-4)
