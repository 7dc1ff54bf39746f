"""A stock fairseq model's text as a `Vocabulary`: sentencepiece, or Moses with subword-nmt."""

import html
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import sentencepiece

from lasyn.errors import InputError
from lasyn.settings import GraftOptions
from lasyn.text.subwords import SPACE, SPECIALS, UNK
from lasyn.text.vocabulary import Specials

JOINER = "@@"  # ends each piece of a word but its last
ESCAPED = re.compile("&(amp|apos|quot);")
# A side's settings: its language, its dictionary and subword model, and how its text was prepared.
Settings = dict[str, Any]


def read_dictionary(path: Path) -> list[str]:
    """A fairseq dictionary's pieces by id, the four markers first."""
    pieces = list(SPECIALS)
    for number, line in enumerate(_lines(path, "give the dictionaries' folder as --data-bin"), 1):
        entry = re.fullmatch(r"(.+) -?\d+( #fairseq:overwrite)?\s*", line)
        if not entry:
            raise InputError(f"{path}:{number}: a dictionary's line is a piece and its count")
        pieces.append(entry[1])
    return pieces


def _lines(path: Path, hint: str) -> list[str]:
    """Unlike users' text, pieces must stay exactly as they are written."""
    try:
        return path.read_text("utf-8-sig").rstrip("\n").split("\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; {hint}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text; {hint}") from error


class Side:
    """One language of the model. A subclass splits its text into pieces, and joins them again."""

    file_names: tuple[str, ...]  # what its subword model is usually called
    known: set[str]  # the pieces that the subword model can give

    def __init__(self, settings: Settings, path: Path) -> None:
        self.settings = settings

    def split(self, text: str) -> list[str]:
        raise NotImplementedError

    def join(self, pieces: list[str]) -> str:
        raise NotImplementedError

    def spelling(self, piece: str) -> str:
        raise NotImplementedError

    def _cased(self, text: str) -> str:
        return text.lower() if self.settings["lowercase"] else text


class SentencePieceSide(Side):
    """Raw text, split by sentencepiece."""

    file_names = ("*.model",)

    def __init__(self, settings: Settings, path: Path) -> None:
        super().__init__(settings, path)
        try:
            self.model = sentencepiece.SentencePieceProcessor(model_file=str(path))
        except (RuntimeError, OSError, ValueError) as error:
            raise InputError(f"{path}: not a sentencepiece model") from error
        self.known = set(self.model.id_to_piece(list(range(len(self.model)))))

    def split(self, text: str) -> list[str]:
        return self.model.encode(self._cased(text), out_type=str)

    def join(self, pieces: list[str]) -> str:
        return self.model.decode_pieces(pieces).replace(" ⁇ ", SPECIALS[UNK]) if pieces else ""

    def spelling(self, piece: str) -> str:
        return piece.replace(SPACE, " ")


class MosesSide(Side):
    """Text tokenised by Moses' rules, then split by the merges of subword-nmt or fastBPE."""

    file_names = ("code", "code.*", "*codes", "*codes.*")

    def __init__(self, settings: Settings, path: Path) -> None:
        from sacremoses import MosesDetokenizer, MosesTokenizer
        from subword_nmt.apply_bpe import BPE

        super().__init__(settings, path)
        self.tokeniser = MosesTokenizer(settings["language"])
        self.detokeniser = MosesDetokenizer(settings["language"])
        lines = _lines(path, "give subword-nmt's codes as --subwords")
        version = lines.pop(0) if lines[0].startswith("#version:") else "#version: 0.1"
        merges = [line.strip(" ").split(" ") for line in lines]
        if all(len(merge) == 3 for merge in merges):  # fastBPE adds each merge's count
            version, merges = "#version: 0.2", [merge[:2] for merge in merges]
        if not merges or any(len(merge) != 2 for merge in merges):
            raise InputError(f"{path}: not the codes of subword-nmt, with one merge a line")
        self.bpe = BPE(io.StringIO("\n".join([version, *map(" ".join, merges)])))
        units = {*map("".join, merges), *(unit for merge in merges for unit in merge)}
        self.known = {u.removesuffix("</w>") if "</w>" in u else u + JOINER for u in units}

    def split(self, text: str) -> list[str]:
        dashes, escape = self.settings["split_dashes"], self.settings["escape"]
        # Lowercasing comes second, since Moses tells an abbreviation by its case.
        words = self.tokeniser.tokenize(text, dashes, return_str=True, escape=escape)
        return self.bpe.segment(self._cased(words)).split()

    def join(self, pieces: list[str]) -> str:
        words = "".join(f"{piece} " for piece in pieces).replace(f"{JOINER} ", "")
        return self.detokeniser.detokenize(words.split())

    def spelling(self, piece: str) -> str:
        return html.unescape(f"{piece} ".replace(f"{JOINER} ", "").replace("@-@", "-"))


SIDES: dict[str, type[Side]] = {"sentencepiece": SentencePieceSide, "moses": MosesSide}


class StockVocabulary:
    """The `Vocabulary` of a stock model. As in fairseq, an unknown piece is printed as <unk>."""

    def __init__(self, sides: list[Side], pieces: list[list[str]], specials: Specials) -> None:
        self.source, self.target = sides
        self.specials, self.pieces = specials, pieces[1]
        self.markers = {specials.eos, *specials.never}
        # The markers get no ids here, so that a typed </s> is only an unknown piece.
        self.source_ids, self.target_ids = (
            {piece: index for index, piece in enumerate(each) if index > UNK} for each in pieces
        )

    def encode_source(self, text: str) -> list[int]:
        ids = [self.source_ids.get(piece, UNK) for piece in self.source.split(text)]
        return [*ids, self.specials.eos]

    def encode(self, text: str) -> list[int]:
        return [self.target_ids.get(piece, UNK) for piece in self.target.split(text)]

    def decode(self, ids: Sequence[int]) -> str:
        pieces = [self.pieces[index] for index in ids if index not in self.markers]
        return " ".join(self.target.join(pieces).split())

    def spelling(self, piece: int) -> str:
        return "" if piece in self.markers else self.target.spelling(self.pieces[piece])


def describe_text(
    options: GraftOptions, dictionaries: list[Path], pieces: list[list[str]], folders: list[Path]
) -> list[Settings]:
    """The source's and the target's settings. A checkpoint lacks them, but its pieces show them."""
    sides = []
    languages = options.source_lang, options.target_lang
    for language, dictionary, own in zip(languages, dictionaries, pieces, strict=True):
        kind = "sentencepiece" if any(piece.startswith(SPACE) for piece in own) else "moses"
        path = _find_subwords(options.subwords, folders, language, SIDES[kind].file_names)
        settings = {
            "kind": kind,
            "language": language,
            "dictionary": str(dictionary),
            "subwords": str(path),
            "lowercase": options.lowercase or all(piece == piece.lower() for piece in own),
            "split_dashes": "@-@" in own,
            "escape": any(map(ESCAPED.search, own)),
        }
        if 2 * len(SIDES[kind](settings, path).known.intersection(own)) < len(own) - len(SPECIALS):
            raise InputError(f"{path}: has other pieces than {dictionary}; give --subwords")
        sides.append(settings)
    return sides


def _find_subwords(
    given: Path | None, folders: list[Path], language: str, names: Sequence[str]
) -> Path:
    """One file for both languages, or among several the one that has the language in its name."""
    if given and given.is_file():
        return given.absolute()
    if given:
        folders, names = [given.absolute().parent], [f"{given.name}.*"]
    for folder in folders:
        found = sorted({path for name in names for path in folder.glob(name) if path.is_file()})
        own = [path for path in found if language in re.split(r"[._]", path.name)] or found
        if len(own) > 1:
            listed = ", ".join(path.name for path in own)
            raise InputError(f"{folder}: has {listed}; give one of them as --subwords")
        if own:
            return own[0]
    if given:
        raise InputError(f"{given}: no such file")
    raise InputError(f"{folders[0]}: has no {' or '.join(names)}; give --subwords")


def open_text(
    sides: list[Settings], files: Mapping[str, Path], specials: Specials
) -> StockVocabulary:
    """`files` says where each of the files that `sides` names is now."""
    return StockVocabulary(
        [SIDES[side["kind"]](side, files[side["subwords"]]) for side in sides],
        [read_dictionary(files[side["dictionary"]]) for side in sides],
        specials,
    )
