"""A sentencepiece model, numbered as fairseq numbers its dictionary."""

import io
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from itertools import groupby

import sentencepiece

from lasyn.errors import InputError
from lasyn.text.vocabulary import Specials

SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")
BOS, PAD, EOS, UNK = range(4)
FAIRSEQ_SPECIALS = Specials(PAD, EOS, UNK, start=EOS, never=(BOS, PAD))
SPACE = "▁"
BYTE_PIECES = re.compile("(?:<0x[0-9A-F]{2}>)+")  # how a model with byte fallback spells rare text
# Learning holds its sentences in memory, so a large corpus is sampled.
SAMPLED_SENTENCES = 2_000_000
LEARNT_LINE_BYTES = 20_000  # longer lines are left out; no model takes them whole


def fingerprint(names: Iterable[str]) -> int:
    """A number that tells one ordered vocabulary or tag set from another."""
    return zlib.crc32("\n".join(names).encode())


def join_pieces(pieces: Iterable[str]) -> str:
    """The text that pieces spell, for when their model is not at hand."""
    runs = groupby(pieces, lambda piece: bool(BYTE_PIECES.fullmatch(piece)))
    text = "".join(
        spell_bytes("".join(run)) if is_bytes else "".join(run) for is_bytes, run in runs
    )
    return " ".join(text.replace(SPACE, " ").split())


def spell_bytes(text: str) -> str:
    """Turn <0xE2><0x82><0xAC> into €."""
    return BYTE_PIECES.sub(
        lambda run: bytes.fromhex(re.sub("<0x|>", "", run[0])).decode(errors="replace"), text
    )


class Subwords:
    """The `Vocabulary` of our own models: one sentencepiece model for both languages."""

    specials = FAIRSEQ_SPECIALS

    def __init__(self, model: bytes, lowercase: bool, origin: object = "the model") -> None:
        self.model = model
        self.lowercase = lowercase
        self._spm = sentencepiece.SentencePieceProcessor()
        try:
            self._spm.LoadFromSerializedProto(model)
        except (RuntimeError, ValueError) as error:
            raise InputError(f"{origin}: not a sentencepiece model") from error
        self.pieces = list(SPECIALS)
        self._ids = []  # sentencepiece's id -> ours
        for index in range(len(self._spm)):
            piece = self._spm.id_to_piece(index)
            special = self._spm.is_control(index) or self._spm.is_unknown(index)
            if special or piece in SPECIALS:
                self._ids.append(UNK)
            else:
                self._ids.append(len(self.pieces))
                self.pieces.append(piece)
        self._spm_ids = {ours: theirs for theirs, ours in enumerate(self._ids)}
        self._spm_ids[UNK] = self._spm.unk_id()

    @classmethod
    def learn(cls, lines: Iterable[str], size: int, lowercase: bool) -> "Subwords":
        """Learn `size` BPE pieces, or as many as the text has if that is fewer."""
        model = io.BytesIO()
        sentencepiece.set_random_generator_seed(1)
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(line.lower() if lowercase else line for line in lines),
                model_writer=model,
                model_type="bpe",
                vocab_size=size,
                hard_vocab_limit=False,
                character_coverage=1.0,
                # The default rewrites text, such as 10⁶ to 106, and no model could write it back.
                normalization_rule_name="identity",
                input_sentence_size=SAMPLED_SENTENCES,
                max_sentence_length=LEARNT_LINE_BYTES,
                bos_id=BOS,
                pad_id=PAD,
                eos_id=EOS,
                unk_id=UNK,
                minloglevel=2,
                # sentencepiece skips text that equals these names. No text does, because it
                # turns spaces into ▁ first.
                bos_piece="<start marker>",
                pad_piece="<padding marker>",
                eos_piece="<end marker>",
                unk_piece="<unknown marker>",
            )
        except (RuntimeError, ValueError) as error:
            reason = str(error).rsplit("] ", 1)[-1]
            raise InputError(f"cannot learn --vocab-size {size} pieces: {reason}") from error
        return cls(model.getvalue(), lowercase)

    def encode(self, text: str) -> list[int]:
        """Piece ids, without the end marker."""
        text = self._folded(text)
        ids = self._encode(text)
        return self._encode(text.translate(self._respellings(text))) if UNK in ids else ids

    def _folded(self, text: str) -> str:
        return (text.lower() if self.lowercase else text).replace(SPACE, " ")

    def _encode(self, text: str) -> list[int]:
        return [self._ids[i] for i in self._spm.encode(text)]

    def _respellings(self, text: str) -> dict[int, str]:
        """A `str.translate` table from unknown characters to known plain forms: ﬁ to fi."""
        table = {}
        for char in set(text):
            plain = self._folded(unicodedata.normalize("NFKC", char))
            differs = plain != char and " " not in plain
            if differs and UNK in self._encode(char) and UNK not in self._encode(plain):
                table[ord(char)] = plain
        return table

    def spelling(self, piece: int) -> str:
        return self.pieces[piece].replace(SPACE, " ") if piece >= len(SPECIALS) else ""

    def encode_source(self, text: str) -> list[int]:
        return [*self.encode(text), EOS]

    def unknown(self, text: str) -> str:
        """The characters of `text` that no piece spells, each once."""
        if UNK not in self.encode(text):
            return ""
        return "".join(char for char in dict.fromkeys(text) if UNK in self.encode(char))

    def encode_with_spans(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        """Piece ids, and the characters of `text` that each came from."""
        folded = self._folded(text)
        table = {} if folded.isascii() else self._respellings(folded)
        spelt = folded.translate(table)
        found = self._spm.encode(spelt, return_type="offset_mapping")
        spans = found["offsets"]
        if len(spelt) != len(text):  # İ in lowercase and ﬁ become two characters each
            forms = (self._folded(char).translate(table) for char in text)
            origin = [i for i, form in enumerate(forms) for _ in form] + [len(text)]
            spans = [
                (origin[begin], origin[end - 1] + 1 if end > begin else origin[begin])
                for begin, end in spans
            ]
        return [self._ids[i] for i in found["ids"]], spans

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self._spm.decode([self._spm_ids[i] for i in ids if i >= UNK]).split())
