"""What a model can read and write, and what is known of its two languages' words."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cached_property, lru_cache

from lasyn.errors import InputError
from lasyn.languages.morphology import morphology_of
from lasyn.languages.schema import DictionaryTable, Language, Orthography, short_code
from lasyn.languages.word_list import WordList
from lasyn.models.interface import Model
from lasyn.text.coded import CODE

SYMBOLS = ("So", "No", "Sm", "Sk", "Nl")


class KnownLanguage:
    """One of the two languages. Nothing is read from disk until it is needed."""

    def __init__(self, code: str | None, own: Language | None = None) -> None:
        self.code, self.own = short_code(code or ""), own

    @cached_property
    def shipped(self) -> Language:
        return Language.shipped(self.code)

    @cached_property
    def orthography(self) -> Orthography:
        """A language file that was stored with a model may be older than this table."""
        return (self.own and self.own.orthography) or self.shipped.orthography or Orthography()

    @cached_property
    def words(self) -> Mapping[str, str]:
        """Empty for a language that has no word list. Case counts."""
        morphology = morphology_of((self.own and self.own.dictionary) or self.shipped.dictionary)
        listed = morphology.words if morphology else WordList(DictionaryTable(language=self.code))
        try:
            return listed.lemmas
        except InputError:
            return {}

    def knows(self, word: str) -> bool:
        return any(each in self.words for each in (word, word.lower(), word.capitalize()))

    def is_plural(self, word: str) -> bool:
        return bool(re.fullmatch(self.orthography.plural, word, re.IGNORECASE))


class Literacy:
    def __init__(self, model: Model) -> None:
        self.vocabulary = model.vocabulary
        self.source = KnownLanguage(model.source_lang)
        self.target = KnownLanguage(model.target_lang, model.language)
        self.reads = lru_cache(1 << 12)(self._reads)

    @cached_property
    def unwritable(self) -> list[str]:
        """The target language's letters that the model has no piece for."""
        unknown, letters = self.vocabulary.specials.unk, self.target.orthography.letters
        return [each for each in letters if unknown in self.vocabulary.encode(each)]

    def _reads(self, character: str) -> bool:
        """A symbol that the tokeniser rewrites, as it does ² to 2, counts as unreadable."""
        kind = unicodedata.category(character)
        if character.isspace() or CODE.match(character) or kind == "Cs":
            return kind != "Cs"
        encode, plain = self.vocabulary.encode_source, unicodedata.normalize("NFKC", character)
        ids = encode(character)
        if kind in SYMBOLS and plain != character and ids == encode(plain):
            return False
        return self.vocabulary.specials.unk not in ids and ids != encode("")
