"""A `Translator` whose model is a function on strings, for testing the pipeline's other steps."""

from types import SimpleNamespace
from unittest.mock import patch

import torch

from lasyn.languages.schema import Language
from lasyn.models.interface import Reading
from lasyn.text.lexicon import Lexicon
from lasyn.text.vocabulary import Specials
from lasyn.text.words import Boundaries
from lasyn.translator import Translator

UNKNOWN = "{}<`~ÄÖÀÇœ"  # as for T5, and so is everything past Latin-1 but quotation marks


class Characters:
    """A piece for each character."""

    specials = Specials(pad=0, eos=1, unk=2, start=0)

    def encode(self, text):
        return [ord(x) if x not in UNKNOWN and (x <= "ÿ" or x in "„“”’") else 2 for x in text]

    def encode_source(self, text):
        return [*self.encode(text), 1]

    def spelling(self, piece):
        return chr(piece) * (piece > 2)

    def decode(self, ids):
        return " ".join("".join(map(self.spelling, ids)).split())


class Script:
    """The drafter. It gives `say(sentence)`: one translation or several."""

    picks_variants = True

    def __init__(self, model, say):
        self.model, self.say, self.asked = model, say, []

    def check(self, options, templates=()):
        pass

    def search(self, sources, options, templates=None, cache=None):
        texts = list(map(self.model.vocabulary.decode, sources))
        self.asked += texts
        answers = ([x] if isinstance(x, str) else x for x in map(self.say, texts))
        return [list(map(self.reading, each)) for each in answers]

    def reading(self, text):
        pieces, boundaries = self.model.vocabulary.encode_source(text), self.model.boundaries
        spans, words = boundaries.spans(pieces[:-1]), boundaries.words(pieces[:-1])
        return Reading(pieces, spans, words, [0] * len(words), [0.0] * len(pieces), 0.0)


def same_letters(source, target):
    """Attention to the source's pieces that are the same: (B, N), (B, T) -> (B, 3, T, N)"""
    same = (target[:, :, None] == source[:, None]).float()
    return torch.stack([same.roll(1, 1), same, same], 1)


def scripted(say=str, languages=("en", "en"), attention=same_letters):
    """The translator has no controls, and its drafter as `script`. A dict is a phrase book."""
    vocabulary, language = Characters(), Language.shipped(languages[1])
    model = SimpleNamespace(
        vocabulary=vocabulary,
        specials=vocabulary.specials,
        boundaries=Boundaries(vocabulary, 256, language.words),
        backbone=SimpleNamespace(max_source=2000, max_target=2000),
        tagset=SimpleNamespace(names=["X"]),
        source_lang=languages[0],
        target_lang=languages[1],
        language=language,
        lexicon=Lexicon(),
        defaults={},
        improvises=False,
        device=torch.device("cpu"),
        width=512,
        attention=lambda source, target, cache: attention(source, target),
        with_posteriors=None,
    )
    script = Script(model, (lambda x: say.get(x, x)) if isinstance(say, dict) else say)
    with patch("lasyn.pipeline.run.drafter_for", lambda _: script):
        translator = Translator(model)
    translator.script, translator._pipeline._insist = script, lambda rows: [[] for _ in rows]
    translator._pipeline.revise = lambda segments, cache: list(segments)
    return translator
