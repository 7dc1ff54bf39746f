"""T5 as transformers runs it: the reference and the baselines of the other scripts here."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

BASE = "google-t5/t5-small"
BATCH = 16


class Transformers:
    """`generate` with the model's own settings for translating English into `language`."""

    def __init__(self, language: str, base: str = BASE) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(base)
        self.model: Any = AutoModelForSeq2SeqLM.from_pretrained(base).eval()
        self.settings = dict(
            self.model.config.task_specific_params[f"translation_en_to_{language}"]
        )
        self.prefix = self.settings.pop("prefix")

    def use_onednn(self) -> "Transformers":
        """Take the same fp32 products by oneDNN, which halves a long run on AMD's cores."""
        multiply = torch.ops.mkldnn._linear_pointwise
        for layer in self.model.modules():
            if isinstance(layer, torch.nn.Linear):
                packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 64)
                vars(layer)["forward"] = lambda x, w=packed, b=layer.bias: multiply(
                    x.contiguous(), w, b, "none", [], ""
                )
        return self

    @torch.inference_mode()
    def translate(
        self, lines: Sequence[str], cache: Path | None = None, **settings: Any
    ) -> list[str]:
        """The best output of each line. `cache` keeps finished lines, so a stopped run goes on."""
        done = (
            dict(map(json.loads, cache.open(encoding="utf-8"))) if cache and cache.exists() else {}
        )
        todo = sorted(set(lines) - set(done), key=lambda line: (len(line), line))
        for start in range(0, len(todo), BATCH):
            batch = todo[start : start + BATCH]
            inputs = self.tokenizer(
                [self.prefix + s for s in batch], return_tensors="pt", padding=True
            )
            ids = self.model.generate(**inputs, **self.settings | settings)
            pairs = list(
                zip(batch, self.tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True)
            )
            done.update(pairs)
            if cache:
                with cache.open("a", encoding="utf-8") as file:
                    file.writelines(json.dumps(pair) + "\n" for pair in pairs)
        return [done[line] for line in lines]
