import json

import pytest
import torch

import lasyn
from commands import run, train_args

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize(
    "controls", [{}, {"latent_score": "joint"}, {"tag_pattern": "_* VBN IN _*"}, {"variants": 3}]
)
def test_a_gpu_finds_what_a_cpu_finds(model, translator, corpus, controls):
    lines = (corpus / "test.xx").read_text().splitlines()
    on_cpu, on_gpu = (
        [result.hypotheses[0].score for result in each.translate(lines, **controls)]
        for each in (translator, lasyn.load(model, "cuda"))
    )
    assert on_gpu == pytest.approx(on_cpu, abs=1e-3)


@pytest.mark.parametrize("flags", ["", "--bf16-autocast", "--fp16 --fp16-no-flatten-grads"])
def test_training_on_a_gpu_learns(data, tmp_path, flags):
    flags += " --em-steps 2 --consistency-weight 1 --max-update 200 --distributed-world-size 1"
    done = run(*(each for each in train_args(data, tmp_path, flags) if each != "--cpu"))
    last = [line for line in (done.out + done.err).splitlines() if "valid_ppl" in line][-1]
    assert float(json.loads(last[last.index("{") :])["valid_ppl"]) < 3
