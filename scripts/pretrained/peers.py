"""T5 as transformers runs it: the reference and the baselines of the other scripts here."""

from collections.abc import Sequence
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
        """Take the same fp32 products by oneDNN, which shortens a long run."""
        multiply = torch.ops.mkldnn._linear_pointwise
        for layer in self.model.modules():
            if isinstance(layer, torch.nn.Linear):
                packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 64)
                vars(layer)["forward"] = lambda x, w=packed, b=layer.bias: multiply(
                    x.contiguous(), w, b, "none", [], ""
                )
        return self

    @torch.inference_mode()
    def translate(self, lines: Sequence[str], **settings: Any) -> list[str]:
        """The outputs of each line in turn. Lines of like length share a batch."""
        done: dict[int, list[str]] = {}
        order = sorted(range(len(lines)), key=lambda at: len(lines[at]))
        each = settings.get("num_return_sequences", 1)
        for start in range(0, len(order), BATCH):
            batch = order[start : start + BATCH]
            prompts = [self.prefix + lines[at] for at in batch]
            inputs = self.tokenizer(prompts, return_tensors="pt", padding=True)
            ids = self.model.generate(**inputs, **self.settings | settings)
            texts = self.tokenizer.batch_decode(ids, skip_special_tokens=True)
            done |= {at: texts[n * each : (n + 1) * each] for n, at in enumerate(batch)}
        return [text for at in range(len(lines)) for text in done[at]]
