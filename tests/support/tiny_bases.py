"""A tiny Hugging Face model of each family, briefly trained on the synthetic language pair.

The synthetic source language goes by the code de, since the multilingual families need a real one.
"""

import io
import json
from itertools import accumulate
from typing import NamedTuple

import sentencepiece
import spacy
import torch
import transformers as hf
from subword_nmt.learn_bpe import learn_bpe

from lasyn.data.synthetic import write_corpus

SIZES = {"d_model": 32, "max_position_embeddings": 64, "dropout": 0.0, "init_std": 0.1} | {
    f"{side}_{name}": size
    for side in ("encoder", "decoder")
    for name, size in {"layers": 2, "attention_heads": 2, "ffn_dim": 48}.items()
}
T5_PREFIX = "to English: "


class Tiny(NamedTuple):
    model: object
    tokeniser: object
    start: list  # the decoder's first ids
    prefix: str = ""

    def generate(self, lines, most, **settings):
        inputs = self.tokeniser([self.prefix + s for s in lines], return_tensors="pt", padding=True)
        forced = {"forced_bos_token_id": self.start[1]} if self.start[1:] else {}
        settings |= {"decoder_start_token_id": self.start[0], "forced_eos_token_id": None}
        ids = self.model.generate(**inputs, **forced, **settings, max_length=len(self.start) + most)
        texts = self.tokeniser.batch_decode(ids[:, len(self.start) :], skip_special_tokens=True)
        return [" ".join(text.split()) for text in texts]


def write_text(folder):
    """train.{de,en}, and a spaCy pipeline `tagger` that gives each word its one tag."""
    write_corpus(folder / "train", 240, seed=0)
    (folder / "train.xx").rename(folder / "train.de")
    words, tags = ((folder / f"train.{s}").read_text().split() for s in ("en", "tags"))
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("attribute_ruler")
    for word, tag in dict(zip(words, tags, strict=True)).items():
        ruler.add([[{"ORTH": word}]], {"TAG": tag})
    nlp.to_disk(folder / "tagger")
    english = folder / "train.en"
    english.write_text(english.read_text().replace(" .", "."))


def build(family, text, folder, steps=50):
    """Save a model of `family` in `folder`. `text` is `write_text`'s folder."""
    folder.mkdir(exist_ok=True)
    sources, targets = ((text / f"train.{s}").read_text().splitlines() for s in ("de", "en"))
    torch.manual_seed(0)
    tiny = FAMILIES[family](folder, [*sources, *targets, T5_PREFIX])
    _train(tiny, sources, targets, steps)
    tiny.model.save_pretrained(folder)
    tiny.tokeniser.save_pretrained(folder)
    return tiny


def _train(tiny, sources, targets, steps):
    model, tokeniser, start, prefix = tiny
    end, pad = model.config.eos_token_id, tokeniser.pad_token_id
    encoded = tokeniser(text_target=targets, add_special_tokens=False)["input_ids"]
    rows = [torch.tensor([*start, *ids, end]) for ids in encoded]
    optimiser = torch.optim.Adam(model.parameters(), 1e-2, (0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.1, steps)
    for name, weight in [*model.named_parameters(), *model.named_buffers()]:
        if name.endswith("bias"):  # they start at zero, where a wrong one would not show
            weight.data += torch.randn_like(weight) / 10
    for _ in range(steps):
        batch = torch.randint(len(rows), (16,)).tolist()
        inputs = tokeniser([prefix + sources[i] for i in batch], return_tensors="pt", padding=True)
        target = torch.nn.utils.rnn.pad_sequence([rows[i] for i in batch], True, pad)
        logits = model(**inputs, decoder_input_ids=target[:, :-1], use_cache=False).logits
        torch.nn.functional.cross_entropy(logits.mT, target[:, 1:], ignore_index=pad).backward()
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    model.eval()


def _pieces(folder, lines):
    """A sentencepiece model's path, and its ordinary pieces with their scores."""
    path = folder / "pieces.spm"
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=file, vocab_size=150, model_type="bpe",
            hard_vocab_limit=False, character_coverage=1.0, minloglevel=2, num_threads=1,
        )  # fmt: skip
    model = sentencepiece.SentencePieceProcessor(str(path))
    return str(path), [(model.id_to_piece(i), -1.0) for i in range(3, len(model))]


def _numbered(path, pieces):
    path.write_text(json.dumps({piece: i for i, piece in enumerate(dict.fromkeys(pieces))}))
    return str(path)


def _t5(folder, lines, **settings):
    specials = [(piece, 0.0) for piece in ("<pad>", "</s>", "<unk>")]
    tokeniser = hf.T5Tokenizer(specials + _pieces(folder, lines)[1], extra_ids=0)
    task = {"prefix": T5_PREFIX, "num_beams": 4, "early_stopping": True}
    config = hf.T5Config(
        vocab_size=len(tokeniser), d_model=32, d_kv=8, d_ff=48, num_layers=2, num_heads=2,
        dropout_rate=0.0, decoder_start_token_id=0, n_positions=64,
        task_specific_params={"translation_de_to_en": task}, **settings,
    )  # fmt: skip
    return Tiny(hf.T5ForConditionalGeneration(config), tokeniser, [0], T5_PREFIX)


def _flan(folder, lines):
    return _t5(folder, lines, feed_forward_proj="gated-gelu", tie_word_embeddings=False)


def _marian(folder, lines):
    path, scored = _pieces(folder, lines)
    pieces = ["</s>", "<unk>", ">>eng<<", ">>fra<<", *dict(scored), "<pad>"]
    tokeniser = hf.MarianTokenizer(path, path, _numbered(folder / "vocab.json", pieces))
    pad = len(pieces) - 1
    config = hf.MarianConfig(
        vocab_size=pad + 1, decoder_vocab_size=pad + 1, pad_token_id=pad, eos_token_id=0,
        decoder_start_token_id=pad, scale_embedding=True, activation_function="swish", **SIZES,
    )  # fmt: skip
    model = hf.MarianMTModel(config)
    model.generation_config.bad_words_ids = [[pad]]
    return Tiny(model, tokeniser, [pad], ">>eng<< ")


def _m2m_model(size):
    config = hf.M2M100Config(vocab_size=size, encoder_layerdrop=0.0, decoder_layerdrop=0.0, **SIZES)
    return hf.M2M100ForConditionalGeneration(config)


def _m2m(folder, lines):
    path, scored = _pieces(folder, lines)
    vocab = _numbered(folder / "vocab.json", ["<s>", "<pad>", "</s>", "<unk>", *dict(scored)])
    tokeniser = hf.M2M100Tokenizer(vocab, path, src_lang="de", tgt_lang="en")
    return Tiny(_m2m_model(len(scored) + 112), tokeniser, [2, tokeniser.get_lang_id("en")])


def _nllb(folder, lines):
    pieces = dict(_pieces(folder, lines)[1])
    # Each piece is merged from the left, one letter at a time.
    grown = dict.fromkeys(part for piece in pieces for part in accumulate(piece))
    names = dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *"".join(pieces), *grown])
    tokeniser = hf.NllbTokenizer(
        {name: i for i, name in enumerate(names)},
        [(part[:-1], part[-1]) for part in grown if len(part) > 1],
        extra_special_tokens=["deu_Latn", "eng_Latn", "fra_Latn"],
        src_lang="deu_Latn",
        tgt_lang="eng_Latn",
    )
    start = [2, tokeniser.convert_tokens_to_ids("eng_Latn")]
    return Tiny(_m2m_model(len(tokeniser)), tokeniser, start)


def _mbart(folder, lines, kind=hf.MBartTokenizer):
    specials = [(piece, 0.0) for piece in ("<s>", "<pad>", "</s>", "<unk>")]
    tokeniser = kind(specials + _pieces(folder, lines)[1], src_lang="de_DE", tgt_lang="en_XX")
    config = hf.MBartConfig(vocab_size=len(tokeniser), scale_embedding=True, **SIZES)
    start = [2] * (kind is not hf.MBartTokenizer) + [tokeniser.convert_tokens_to_ids("en_XX")]
    return Tiny(hf.MBartForConditionalGeneration(config), tokeniser, start)


def _fsmt(folder, lines):
    codes = io.StringIO()
    learn_bpe(io.StringIO("\n".join(lines).replace(".", " .")), codes, 90)
    merges = codes.getvalue().splitlines()[1:]
    (folder / "merges.txt").write_text("".join(f"{each} 1\n" for each in merges))
    letters = [c + end for c in sorted({*"".join(lines)} - {" "}) for end in ("", "</w>")]
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *letters, *(m.replace(" ", "") for m in merges)]
    vocabs = [_numbered(folder / f"vocab-{side}.json", pieces) for side in ("src", "tgt")]
    tokeniser = hf.FSMTTokenizer(["de", "en"], *vocabs, str(folder / "merges.txt"))
    size = len(set(pieces))
    config = hf.FSMTConfig(langs=["de", "en"], src_vocab_size=size, tgt_vocab_size=size, **SIZES)
    return Tiny(hf.FSMTForConditionalGeneration(config), tokeniser, [2])


FAMILIES = {
    "t5": _t5,
    "flan-t5": _flan,
    "marian": _marian,
    "m2m-100": _m2m,
    "nllb": _nllb,
    "mbart": _mbart,
    "mbart-50": lambda folder, lines: _mbart(folder, lines, hf.MBart50Tokenizer),
    "fsmt": _fsmt,
}
