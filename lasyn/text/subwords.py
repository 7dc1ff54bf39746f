"""A sentencepiece model, numbered as fairseq numbers its dictionary."""

import io
import zlib
from collections.abc import Iterable, Sequence

import sentencepiece

from lasyn.errors import InputError
from lasyn.text.vocabulary import Specials

SPECIALS = ("<s>", "<pad>", "</s>", "<unk>")
BOS, PAD, EOS, UNK = range(4)
FAIRSEQ_SPECIALS = Specials(PAD, EOS, UNK, start=EOS, never=(BOS, PAD))
SPACE = "▁"
# Learning holds its sentences in memory, so a large corpus is sampled.
SAMPLED_SENTENCES = 2_000_000


def fingerprint(names: Iterable[str]) -> int:
    """A number that tells one ordered vocabulary or tag set from another."""
    return zlib.crc32("\n".join(names).encode())


def join_pieces(pieces: Iterable[str]) -> str:
    return " ".join("".join(pieces).replace(SPACE, " ").split())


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
                input_sentence_size=SAMPLED_SENTENCES,
                bos_id=BOS,
                pad_id=PAD,
                eos_id=EOS,
                unk_id=UNK,
                minloglevel=2,
                # sentencepiece ignores text that equals these names, so they use wide brackets,
                # which normalised text never has.
                bos_piece="＜bos＞",
                pad_piece="＜pad＞",
                eos_piece="＜eos＞",
                unk_piece="＜unk＞",
            )
        except (RuntimeError, ValueError) as error:
            reason = str(error).rsplit("] ", 1)[-1]
            raise InputError(f"cannot learn --vocab-size {size} pieces: {reason}") from error
        return cls(model.getvalue(), lowercase)

    def encode(self, text: str) -> list[int]:
        """Piece ids, without the end marker."""
        return [self._ids[i] for i in self._spm.encode(text.lower() if self.lowercase else text)]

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
        found = self._spm.encode(
            text.lower() if self.lowercase else text, return_type="offset_mapping"
        )
        spans = found["offsets"]
        if self.lowercase and len(text.lower()) != len(text):  # İ becomes two characters
            origin = [i for i, char in enumerate(text) for _ in char.lower()] + [len(text)]
            spans = [
                (origin[begin], origin[end - 1] + 1 if end > begin else origin[begin])
                for begin, end in spans
            ]
        return [self._ids[i] for i in found["ids"]], spans

    def decode(self, ids: Sequence[int]) -> str:
        return " ".join(self._spm.decode([self._spm_ids[i] for i in ids if i >= UNK]).split())
