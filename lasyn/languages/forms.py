"""The forms of a word: listing them, and telling whether two words are forms of one."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from lasyn.errors import InputError
from lasyn.languages.analysis import Analysis, Features, alternatives
from lasyn.languages.conjugation import Conjugation
from lasyn.languages.morphology import Morphology, morphology_of
from lasyn.languages.schema import Inflection, Language, WordClass
from lasyn.text.lexicon import Lexicon, normal

ANYTHING = re.compile(".*")
SHORTEST_STEM = 2
# Without a list of endings, a word may lose this many letters, if this many are left.
ANY_ENDING, ANY_STEM = 3, 4
SHIFT_REACH = 3  # a stem's spelling shifts only in its last letters


@lru_cache(1 << 14)
def has_tag(tag: str, wanted: str) -> bool:
    """Whether `tag` has all the parts of one of the names, such as VVFIN, VVFIN/Past or _/Past."""
    own, *marks = tag.split("/")
    names = (each.split("/") for each in wanted.split())
    return any(base in ("_", own) and {*parts} <= {*marks} for base, *parts in names)


class WordTest(NamedTuple):
    """A condition on a word's spelling and tag."""

    words: re.Pattern | None
    tags: str
    table: WordClass
    dictionary: Morphology | None

    @classmethod
    def read(cls, table: WordClass, dictionary: Morphology | None) -> "WordTest":
        asks = any(x is not None for x in (table.verb, table.lemmas, table.unless, table.noun))
        asks |= bool(table.only_verb or table.perfect)
        if asks and not dictionary:
            raise InputError("a test of verbs or nouns needs a [dictionary]")
        for each in (table.verb, table.unless, table.noun):
            alternatives(each or "")
        words = None if table.words is None else re.compile(table.words)
        return cls(words, table.tags, table, dictionary if asks else None)

    def has_tag(self, tag: str) -> bool:
        return has_tag(tag, self.tags)

    def spelled(self, word: str) -> bool:
        """Whether the word fits with some tag."""
        table, low = self.table, normal(word)
        if self.words and not self.words.fullmatch(low):
            return False
        if table.capital not in (None, word.lstrip("-")[:1].isupper()):
            return False
        if table.joined not in (None, len(word) > 1 and word.startswith("-")):
            return False
        if not self.dictionary:
            return True
        if table.noun is not None:
            nouns = (
                self.dictionary.analyses(word, "NOUN") if "NOUN" in self.dictionary.parts else ()
            )
            return any(_has(each, table.noun) for each in nouns)
        verbs = self.dictionary.analyses(low)
        if table.unless and any(_has(each, table.unless) for each in verbs):
            return False
        if table.only_verb and not self.dictionary.is_only_verb(word.lstrip("-")):
            return False
        if table.perfect:
            verbs = tuple(
                x for x in verbs if self.dictionary.verbs.auxiliary(x.lemma) == table.perfect
            )
        return (table.verb, table.lemmas, table.perfect) == (None, None, None) or any(
            _has(each, table.verb or "") and re.fullmatch(table.lemmas or ".*", each.lemma)
            for each in verbs
        )


def _has(analysis: Analysis, wanted: str) -> bool:
    return any(each <= analysis.features for each in alternatives(wanted))


class Form(NamedTuple):
    """What a word is to be inflected to, such as a participle. `Inflection` has the fields."""

    test: WordTest
    features: Features | None
    of: list[Features]
    lemma: str
    auxiliary: bool
    agrees: Features | None
    table: dict[str, str] | None
    spell: Conjugation | None  # where no rule fits, any inflection that it allows will do
    prefixed: re.Pattern | None  # the words that take one of the language's prefixes
    # What a finite verb is, and what it must then become.
    agree: list[tuple[re.Pattern, re.Pattern]]

    @classmethod
    def read(cls, table: Inflection, language: Language) -> "Form":
        forms, dictionary = language.forms, morphology_of(language.dictionary)
        if table.features is not None and not dictionary:
            raise InputError("features need a [dictionary]")
        agrees = None if table.agrees is None else alternatives(table.agrees)[0]
        return cls(
            WordTest.read(table, dictionary),
            None if table.features is None else alternatives(table.features)[0],
            *(alternatives(table.of), table.lemma, table.auxiliary, agrees, table.table),
            Conjugation(table.spell, forms.stems, forms.inseparable) if table.spell else None,
            re.compile(table.prefixed) if table.prefixed else None,
            [(re.compile(old), re.compile(new)) for old, new in table.agree],
        )

    @property
    def declines(self) -> bool:
        return any(each.startswith("Case=") for each in self.features or ())

    @property
    def nonfinite(self) -> bool:
        return any(x.startswith("VerbForm=") and x != "VerbForm=Fin" for x in self.features or ())

    def allows(self, old: str, new: str, finite: bool) -> bool:
        wanted = (after for before, after in self.agree if finite and before.fullmatch(normal(old)))
        return self.test.spelled(new) and bool(next(wanted, ANYTHING).fullmatch(new))


class Forms:
    """The `[forms]` table of a language file, with its dictionary and a model's lexicon."""

    def __init__(self, language: Language, lexicon: Lexicon) -> None:
        self.language, self.lexicon, table = language, lexicon, language.forms
        self.morphology, self.capitals = morphology_of(language.dictionary), language.tags.capitals
        self.vowel = re.compile(table.vowel)
        self.endings, self.prefixes, self.particles = map(
            str.split, (table.endings, table.prefixes, table.particles)
        )
        self.groups, self.spellings, self.irregular, self.shifts = map(
            _by_member, (table.groups, table.alike, table.stems, table.shifts)
        )
        self.inflections = lru_cache(1 << 12)(self._inflections)
        self._keys = lru_cache(1 << 14)(self._keys_of)

    def alike(self, word: str) -> list[str]:
        """The spellings that sound or elision alone chooses among, as for le and l'."""
        return self.spellings.get(normal(word), [normal(word)])

    def unelided(self, word: str) -> list[str]:
        """The full words that an elided one may stand for, as le and la for l'."""
        low = normal(word)
        full = [x for x in self.alike(low) if not x.endswith("'")] if low.endswith("'") else []
        return [each.capitalize() if word[0].isupper() else each for each in full] or [word]

    def uncontracted(self, word: str) -> str:
        """The last of the words that it stands for, as dem for vom."""
        return self.language.forms.contractions.get(normal(word), normal(word)).split()[-1]

    def before(self, word: str, following: str) -> str:
        """The spelling of `word` that the next word asks for, in lower case."""
        low, group = normal(word), self.alike(word)
        if len(group) != 2 or word.startswith("-") or not following[0].isalnum():
            return low
        return group[bool(self.vowel.match(normal(following)))]

    def exists(self, word: str) -> bool:
        if not self.morphology:
            return self.lexicon.knows(word)
        return normal(word) in self.spellings or self.morphology.knows(word.lstrip("-"))

    def lemmas(self, word: str) -> set[str]:
        """The word and its lemmas. A separable verb also counts without its particle."""
        if not self.morphology:
            return {normal(word)}
        found = {normal(word), normal(self.morphology.words.lemma(word.lstrip("-")) or word)}
        for each in self.morphology.analyses(normal(word)):
            found |= {each.lemma, each.lemma.removeprefix(each.particle)}
        return found

    def related(self, one: str, other: str) -> bool:
        return bool(self._keys(normal(one)) & self._keys(normal(other)))

    def separate(self, word: str) -> tuple[str, str]:
        """A separable verb's particle and the rest, as an and gerufen; or nothing and the word."""
        word, lexicon = normal(word), self.lexicon
        for particle in sorted(self.particles, key=len, reverse=True):
            rest = word.removeprefix(particle)
            is_verb = rest in lexicon.lemmas or rest in self.groups
            is_verb |= rest.startswith(tuple(self.prefixes)) and lexicon.knows(rest)
            if rest != word and len(rest) > SHORTEST_STEM and is_verb:
                return particle, rest
        return "", word

    def conjugate(self, word: str, form: Form, finite: bool) -> list[str]:
        """By the form's rules. Spellings that the lexicon knows push out those that it does not."""
        assert form.spell
        particle, rest = self.separate(word)
        bodies = dict.fromkeys([rest, *(rest.removeprefix(p) for p in self.prefixes if not finite)])
        spelled = [each for body in bodies for each in form.spell(body)]
        prefixed = bool(form.prefixed and form.prefixed.fullmatch(rest))
        choices = [
            [particle + prefix + each for each in spelled]
            for prefix in (*self.prefixes * prefixed, "")
        ]
        known = (list(filter(self.lexicon.knows, each)) for each in choices)
        return next(filter(None, known), [] if form.prefixed else choices[0][:1])

    def regular(self, word: str) -> set[str]:
        """The word with each ending in place of its own, whether or not such a word exists."""
        if normal(word) in self.groups:
            return set()
        stems = self._stems(normal(word), ())
        return {min(stems, key=len) + ending for ending in ("", *self.endings)} if stems else set()

    def doubtful(self, word: str, form: str) -> bool:
        """Whether the lexicon knows the two only as forms of different verbs."""
        own, other = (self.lexicon.lemmas.get(normal(each)) for each in (word, form))
        return bool(own and other and not own & other and normal(word) not in self.groups)

    def _inflections(self, word: str) -> frozenset[str]:
        """Lowercase, and with the word itself. A few may be forms of another word."""
        word, lexicon = normal(word), self.lexicon
        if word in self.groups:
            return frozenset(self.groups[word])
        found = {word, *(f for lemma in lexicon.lemmas.get(word, ()) for f in lexicon.verbs[lemma])}
        if dictionary := self.morphology:
            lemmas = {each.lemma for each in dictionary.analyses(word)}
            found |= {cell.word for each in lemmas for cell in dictionary.verbs.paradigm(each)}
        particle, rest = self.separate(word)
        for head, body in {("", word), (particle, rest)}:
            stems = {other for stem in self._stems(body, ()) for other in self._others(stem)}
            built = {head + stem + ending for stem in stems for ending in ("", *self.endings)}
            found |= set(filter(lexicon.knows, built))
            found |= {head + form for form in self.groups.get(body, ())}
        return frozenset(found - self.groups.keys())

    def _stems(self, word: str, prefixes: list[str] | tuple[()]) -> set[str]:
        """Every way to take a prefix and an ending off."""
        if not self.endings:
            shortest = min(len(word), max(ANY_STEM, len(word) - ANY_ENDING))
            return {word[:end] for end in range(shortest, len(word) + 1)}
        bodies = {word, *(word.removeprefix(prefix) for prefix in prefixes)}
        stems = {body.removesuffix(ending) for body in bodies for ending in ("", *self.endings)}
        return {stem for stem in stems if len(stem) >= SHORTEST_STEM}

    def _others(self, stem: str) -> Iterator[str]:
        """A stem, its irregular stems, and its other spellings."""
        yield stem
        for at in range(len(stem)):
            yield from (stem[:at] + each for each in self.irregular.get(stem[at:], ()))
        for old, group in self.shifts.items():
            if (at := stem.rfind(old, -SHIFT_REACH)) >= 0:
                yield from (stem[:at] + new + stem[at + len(old) :] for new in group)

    def _keys_of(self, word: str) -> frozenset[str]:
        """Two words are related if they share one."""
        if word in self.groups:
            return frozenset(f"={form}" for form in self.groups[word])
        lemmas = {f"={lemma}" for lemma in self.lexicon.lemmas.get(word, ())}
        lemmas |= {f"={lemma}" for lemma in self.lemmas(word)}
        return frozenset(lemmas | set(map(_plain, self._stems(word, self.prefixes))))


def _by_member(groups: list[str]) -> dict[str, list[str]]:
    """For each word, all the words of the groups that it is in."""
    found: dict[str, list[str]] = {}
    for group in groups:
        for word in group.lower().split():
            found.setdefault(word, []).extend(group.lower().split())
    return found


def _plain(stem: str) -> str:
    """Without accents and doubled letters."""
    letters = unicodedata.normalize("NFD", stem.replace("ß", "s"))
    return re.sub(r"(.)\1", r"\1", "".join(c for c in letters if not unicodedata.combining(c)))
