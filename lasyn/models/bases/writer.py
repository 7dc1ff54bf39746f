"""Any Hugging Face translation or chat model, writing drafts by transformers' own `generate`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lasyn.errors import InputError
from lasyn.languages.schema import language_name
from lasyn.models.bases.language_tokens import choose_languages
from lasyn.models.batches import by_length
from lasyn.settings import GraftOptions
from lasyn.supervision import check_in

BATCH_PIECES = 600  # of prompts, in one call of `generate`
PIECES_PER_PIECE, MORE_PIECES = 3, 20  # the longest draft, from its source's length
INSTRUCTION = (
    "Translate this {source} text into {target}. Answer with the {target} translation alone."
    "\n\n{text}"
)


class Writer:
    """An encoder-decoder is told the languages in its family's way, and a chat model in words."""

    def __init__(self, name: str, source_lang: str, target_lang: str, device: torch.device) -> None:
        self.name, self.device = name, device
        self.model, self.tokeniser = _load(name, device)
        codes = {"source": source_lang, "target": target_lang}
        self.names = {k: language_name(v) for k, v in codes.items()}
        self.chats = not self.model.config.is_encoder_decoder
        self.settings: dict[str, Any] = {"do_sample": False}
        if self.chats:
            self._prepare_chat()
        else:
            self._prepare_translation(source_lang, target_lang)

    def _prepare_chat(self) -> None:
        if not self.tokeniser.chat_template:
            raise InputError(f"{self.name}: is neither a translation model nor a chat model")
        self.tokeniser.padding_side = "left"
        self.tokeniser.pad_token = self.tokeniser.pad_token or self.tokeniser.eos_token
        self.settings["pad_token_id"] = self.tokeniser.pad_token_id

    def _prepare_translation(self, source_lang: str, target_lang: str) -> None:
        config, tokeniser = self.model.config, self.tokeniser
        tasks = getattr(config, "task_specific_params", None) or {}
        task = tasks.get(f"translation_{source_lang}_to_{target_lang}", {})
        own = {k: v for k, v in self.model.generation_config.to_dict().items() if v is not None}
        if "t5" in config.model_type and f"<2{target_lang}>" not in tokeniser.get_vocab():
            own["prefix"] = "translate {source} to {target}: ".format(**self.names)
        unused: Any = dict.fromkeys(("train", "tagger", "out"))
        pair = GraftOptions(
            base=self.name, source_lang=source_lang, target_lang=target_lang, **unused
        )
        self.prefix, start = choose_languages(tokeniser, config, own | task, pair)
        self.settings |= {k: task[k] for k in ("num_beams", "early_stopping") if k in task}
        self.settings |= zip(("decoder_start_token_id", "forced_bos_token_id"), start, strict=False)
        self.settings["forced_eos_token_id"] = None  # it would hide that a draft was cut off

    @property
    def max_source(self) -> int:
        """The pieces of the longest prompt. A chat model's answer needs room after it."""
        config = self.model.config
        most = getattr(config, "max_position_embeddings", None) or getattr(
            config, "n_positions", 512
        )
        return most // (1 + PIECES_PER_PIECE) if self.chats else most

    def write(self, sentences: Sequence[str]) -> list[str]:
        """Nothing for a sentence that is too long for the model, or whose draft has no end."""
        prompts = {at: self._prompt(text) for at, text in enumerate(sentences)}
        lengths = {at: len(ids) for at, ids in prompts.items() if len(ids) <= self.max_source}
        results: dict[int, str] = {}
        for batch in by_length(lengths, BATCH_PIECES):
            size = max(len(self.tokeniser.tokenize(sentences[at])) for at in batch)
            most = PIECES_PER_PIECE * size + MORE_PIECES
            found = self._generate([prompts[at] for at in batch], most)
            results |= zip(batch, found, strict=True)
        return [results.get(at, "") for at in range(len(sentences))]

    def _prompt(self, text: str) -> list[int]:
        if not self.chats:
            return self.tokeniser(self.prefix + text, verbose=False)["input_ids"]
        # A marker that is typed in the text must not end the user's turn.
        for marker in self.tokeniser.all_special_tokens:
            text = text.replace(marker, f"{marker[0]} {marker[1:]}")
        chat = [{"role": "user", "content": INSTRUCTION.format(text=text, **self.names)}]
        settings = {"add_generation_prompt": True, "enable_thinking": False, "return_dict": False}
        return self.tokeniser.apply_chat_template(chat, **settings)

    def _generate(self, prompts: list[list[int]], most: int) -> list[str]:
        inputs = self.tokeniser.pad({"input_ids": prompts}, return_tensors="pt").to(self.device)
        most = most if self.chats else min(most, self.max_source - 2)
        settings = self.settings | {"max_length": None, "stopping_criteria": [_check_in]}
        ids = self.model.generate(**inputs, **settings, max_new_tokens=most)  # (B, T)
        ids = ids[:, inputs["input_ids"].size(1) if self.chats else 1 :]
        ends = self.model.generation_config.eos_token_id
        ends = ids.new_tensor(self.tokeniser.eos_token_id if ends is None else ends)
        ended = torch.isin(ids, ends).any(1).tolist()
        return [
            self._text(row) if end else "" for row, end in zip(ids.tolist(), ended, strict=True)
        ]

    def _text(self, ids: list[int]) -> str:
        """With U+FFFD for the unknown piece, so that the letter can be restored."""
        tokeniser, unknown = self.tokeniser, self.tokeniser.unk_token_id
        if self.chats or unknown not in ids:
            return " ".join(tokeniser.decode(ids, skip_special_tokens=True).split())
        kept = [each for each in ids if each == unknown or each not in tokeniser.all_special_ids]
        pieces = ["\ufffd" if x == unknown else tokeniser.convert_ids_to_tokens(x) for x in kept]
        return " ".join(tokeniser.convert_tokens_to_string(pieces).split())


def _check_in(ids: Tensor, scores: Any, **_: Any) -> Tensor:
    """A stopping criterion that stops no row, but lets a server stop the whole call."""
    check_in()
    return ids.new_zeros(len(ids), dtype=torch.bool)


def _load(name: str, device: torch.device) -> tuple[Any, Any]:
    import transformers as hf

    hf.logging.set_verbosity_error()
    hf.logging.disable_progress_bar()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs every retry
    try:
        config = hf.AutoConfig.from_pretrained(name, trust_remote_code=False)
        kind = hf.AutoModelForSeq2SeqLM if config.is_encoder_decoder else hf.AutoModelForCausalLM
        # Most CPUs are slow in the 16 bits that chat models are stored in.
        dtype = torch.float32 if device.type == "cpu" else "auto"
        model: Any = kind.from_pretrained(name, dtype=dtype, trust_remote_code=False)
        return model.to(device), hf.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        reason = str(error).strip().partition("\n")[0][:200]
        where = "" if Path(name).exists() else " from huggingface.co"
        raise InputError(f"--draft-model {name}: could not be loaded{where} ({reason})") from error
