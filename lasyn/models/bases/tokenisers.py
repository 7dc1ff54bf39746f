"""A Hugging Face model's own tokeniser as a `Vocabulary`."""

import html
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lasyn.errors import InputError
from lasyn.text.subwords import SPACE
from lasyn.text.vocabulary import Specials

PROBE = "She didn't pay 3½ € , “naïve”  ﬁsh ! Œuvre: Straße, мир… l'été ?"
# What transformers' `clean_up_tokenization_spaces` closes up.
LOOSE = re.compile(r" (?=[.?!,]|n't|'m|'s|'ve|'re)| (') ")


def transformers_tokeniser(folder: Path) -> Any:
    from transformers import AutoTokenizer

    try:
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError, TypeError, AssertionError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{folder}: its tokeniser cannot be loaded ({reason})") from error


def describe_tokeniser(
    tokeniser: Any, folder: Path, prefix: str, specials: Specials
) -> dict[str, Any]:
    """The settings of `open_tokeniser`, from a tokeniser that is set to the source language."""
    markers = tokeniser("")["input_ids"]
    end = markers.index(specials.eos)
    text = {
        "prefix": prefix,
        "before": markers[:end],
        "after": markers[end:],
        "markers": sorted({*tokeniser.all_special_ids, *specials.lead, specials.start}),
        "tidy": bool(tokeniser.clean_up_tokenization_spaces),
        "standalone": (folder / "tokenizer.json").is_file(),
    }
    # Some of transformers' classes build another tokeniser than their tokenizer.json describes.
    if text["standalone"]:
        quick, ids = StandaloneTokeniser(folder, text, specials), tokeniser(PROBE)["input_ids"]
        same_ids = [*markers[:end], *quick.encode(PROBE), *markers[end:]] == ids
        decoded = tokeniser.decode(ids, skip_special_tokens=True)
        text["standalone"] = same_ids and quick.decode(ids) == " ".join(decoded.split())
    return text


def open_tokeniser(folder: Path, text: dict[str, Any], specials: Specials) -> "Tokeniser":
    kind = StandaloneTokeniser if text["standalone"] else TransformersTokeniser
    return kind(folder, text, specials)


class Tokeniser:
    """What both ways of running a tokeniser share: the prefix and the markers."""

    pieces: list[str]

    def __init__(self, text: dict[str, Any], specials: Specials) -> None:
        self.text, self.specials, self.markers = text, specials, set(text["markers"])

    def encode_source(self, text: str) -> list[int]:
        ids = self._plain(self._split(self.text["prefix"] + text, target=False))
        return [*self.text["before"], *ids, *self.text["after"]]

    def encode(self, text: str) -> list[int]:
        return self._plain(self._split(text, target=True))

    def decode(self, ids: Sequence[int]) -> str:
        known = [i for i in ids if i not in self.markers and i < len(self.pieces)]
        return " ".join(self._join(known).split())

    def spelling(self, piece: int) -> str:
        if piece in self.markers or piece >= len(self.pieces):
            return ""
        return self.pieces[piece].replace(SPACE, " ")

    def _plain(self, ids: list[int]) -> list[int]:
        """A typed </s> or <pad> must not end the text or be taken for padding."""
        specials = self.specials
        return [specials.unk if i in (specials.pad, specials.eos) else i for i in ids]

    def _split(self, text: str, target: bool) -> list[int]:
        raise NotImplementedError

    def _join(self, ids: list[int]) -> str:
        raise NotImplementedError


class StandaloneTokeniser(Tokeniser):
    """Runs tokenizer.json by the tokenizers library alone, which imports in milliseconds."""

    def __init__(self, folder: Path, text: dict[str, Any], specials: Specials) -> None:
        from tokenizers import Tokenizer

        super().__init__(text, specials)
        self.inner = inner = Tokenizer.from_file(str(folder / "tokenizer.json"))
        inner.no_truncation()
        inner.no_padding()
        self.pieces = [inner.id_to_token(i) or "" for i in range(inner.get_vocab_size())]

    def _split(self, text: str, target: bool) -> list[int]:
        return self.inner.encode(text, add_special_tokens=False).ids

    def _join(self, ids: list[int]) -> str:
        text = self.inner.decode(ids)
        return LOOSE.sub(lambda match: match[1] or "", text) if self.text["tidy"] else text


class TransformersTokeniser(Tokeniser):
    """Runs transformers' own class, as Marian, M2M-100 and FSMT need."""

    def __init__(self, folder: Path, text: dict[str, Any], specials: Specials) -> None:
        super().__init__(text, specials)
        self.inner = inner = transformers_tokeniser(folder)
        self.fsmt = hasattr(inner, "moses_tokenize")
        # FSMT's and Marian's get_tgt_vocab raise a TypeError.
        if self.fsmt:
            self.ids = {piece: index for index, piece in inner.decoder.items()}
        else:
            two_sided = getattr(inner, "separate_vocabs", False)
            self.ids = inner.target_encoder if two_sided else inner.get_vocab()
        names = {index: piece for piece, index in self.ids.items()}
        self.pieces = [names.get(index, "") for index in range(max(names) + 1)]

    def spelling(self, piece: int) -> str:
        text = super().spelling(piece)
        if self.fsmt:
            return html.unescape(text.replace("</w>", " ").replace("@-@", "-"))
        return text

    def _split(self, text: str, target: bool) -> list[int]:
        inner = self.inner
        if target and self.fsmt:  # its own methods number every text by the source's vocabulary
            language = inner.tgt_lang
            text = inner.moses_pipeline(text.lower() if inner.do_lower_case else text, language)
            words = inner.moses_tokenize(text, language)
            pieces = [piece for word in words for piece in inner.bpe(word).split()]
            return [self.ids.get(piece, self.specials.unk) for piece in pieces]
        side = "text_target" if target and hasattr(inner, "spm_target") else "text"
        return inner(**{side: text}, add_special_tokens=False, verbose=False)["input_ids"]

    def _join(self, ids: list[int]) -> str:
        return self.inner.decode(ids, skip_special_tokens=True)
