"""What a language file may hold. docs/languages.md describes each key."""

import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from lasyn.errors import InputError
from lasyn.languages.nominals.tables import AgreementTable, NominalTable
from lasyn.languages.shipped import FOLDER
from lasyn.schemas import FrozenSchema, Schema, check_version, validated
from lasyn.text.tagset import TagSet
from lasyn.text.words import Joiners

VERSION = 2
VERSION_1_STEPS = {"voice": 1, "tense": 2, "formality": 3}  # it had no `step`


def _compiled(pattern: str) -> str:
    try:
        return re.compile(pattern).pattern
    except re.error as error:
        raise ValueError(error) from error


Regex = Annotated[str, AfterValidator(_compiled)]


class TagRule(Schema):
    """Sets parts of a word's tag if all its regular expressions match."""

    words: Regex  # the whole word
    set: dict[Literal["Tag", "VerbForm", "Tense", "Mood", "Person", "Address"], str]
    tags: Regex = ""  # the start of spaCy's tag
    before: Regex = ""  # the end of the text before the word
    after: Regex = ""  # the start of the text after it
    source: dict[str, Regex] = {}  # for each source language; ignores case


class TagTable(Schema):
    verb_features: bool = True
    capitals: str | None = None  # the tags of words that have a capital wherever they stand
    rules: list[TagRule] = []


class FormTable(Schema):
    endings: str = ""
    prefixes: str = ""
    particles: str = ""
    inseparable: str = ""
    stems: list[str] = []
    shifts: list[str] = []
    groups: list[str] = []
    alike: list[str] = []
    contractions: dict[str, str] = {}  # such as vom = "von dem"
    negations: Regex = "(?!)"  # words, of which a variant must keep the number
    vowel: Regex = "[aeiouyœàâéèêîïôû]"  # the start of a word before which others are elided


class Variant(FrozenSchema):
    """Other spellings for some cells of a verb's table. Those that the word list has are kept."""

    of: str = ""  # features
    word: Regex
    to: str
    agreeing: bool = False  # they are masculine and feminine, in the singular and then the plural


class Pronoun(FrozenSchema):
    """A pronoun that tells a verb's person and number."""

    words: Regex
    features: str
    tags: str = "_"


class Orthography(Schema):
    letters: str = ""  # tried where a base writes its unknown piece, commonest first
    alone: str = ""  # those of them that are words
    modern: list[tuple[Regex, str]] = []  # old spellings that a base may write, and today's
    quotes: tuple[str, str] | None = None
    common: str = ""  # frequent small words that other languages lack
    plural: Regex = "(?!)"  # a word that looks like a plural noun


class DictionaryTable(FrozenSchema):
    language: str  # its code in ablaut and simplemma
    endings: str = ""  # a few of the verbs', by which a word's other lemmas are found
    irregular: str = ""  # verbs whose forms the word list may give to other lemmas
    regular: Regex = "(?!)"  # listed lemmas that are verbs even if the list lacks their forms
    particles: str = ""  # of separable verbs
    respell: tuple[tuple[Regex, str], ...] = ()  # older spellings, and today's
    auxiliaries: tuple[tuple[Regex, str], ...] = ()  # lemmas whose perfect ablaut gets wrong
    variants: tuple[Variant, ...] = ()
    nominals: NominalTable | None = None
    subjects: tuple[Pronoun, ...] = ()
    objects: tuple[Pronoun, ...] = ()


class WordClass(Schema):
    words: str | None = None
    tags: str = "_"
    capital: bool | None = None
    joined: bool | None = None  # by a hyphen, to the word before it
    # By the dictionary. Features may have alternatives, separated by |.
    verb: str | None = None  # some analysis as a verb has these features
    lemmas: Regex | None = None  # and one of these lemmas
    unless: str | None = None  # no analysis has these
    only_verb: bool = False  # the word list has it as no other part of speech
    perfect: str | None = None  # its perfect takes this auxiliary
    noun: str | None = None  # some analysis as a noun has these


class Mark(WordClass):
    """Gives a word another class, in a context where @ stands before the word."""

    at: str
    name: str = Field(alias="as")
    source: dict[str, Regex] = {}  # for each source language; ignores case


class Inflection(WordClass):
    # By the dictionary.
    features: str | None = None  # laid over the word's own
    of: str = ""  # the word is read by the first of these alternatives that it fits
    lemma: str = ""  # another verb takes the word's place
    auxiliary: bool = False  # the verb that makes the word's perfect does
    agrees: str | None = None  # the part after = is a noun phrase, which has this case
    # By a list of words, such as pronouns. Any other word stays.
    table: dict[str, str] | None = None
    # By rules.
    spell: list[tuple[str, str]] = []
    prefixed: Regex | None = None
    agree: list[tuple[Regex, Regex]] = []


class Change(Schema):
    """What becomes of single words, in a context where @ stands before the word."""

    at: str
    word: Regex = ".*"
    to: str = ""
    form: str = ""
    keep: bool = False
    drop: bool = False


class Rewrite(Schema):
    pattern: str = Field(alias="from")
    to: str = ""


class Obstacle(Schema):
    """A construction that the rules would get wrong."""

    at: str
    reason: str


class Implied(Schema):
    """When a value applies although its control is not set."""

    by: str  # another control, such as formality=informal
    source: dict[str, Regex] = {}
    draft: Regex = "(?!)"

    def fits(self, source_lang: str, source: str, draft: str) -> bool:
        in_source = re.search(self.source.get(source_lang, "(?!)"), source, re.IGNORECASE)
        return bool(in_source or re.search(self.draft, draft))


class Definition(Schema):
    """One value of a control."""

    meaning: str
    pattern: str = "_*"
    change: list[Change] = []
    rewrite: list[Rewrite] = []
    variant: bool = False
    marked: bool = False  # as a variant, it stresses a phrase or is formal, and so comes later
    gender: Literal["Masc", "Fem"] | None = None  # what the control's `people` become
    cues: str = ""  # a sentence holds unless some word is spelled as one of these classes
    refuse: list[Obstacle] = []  # in the draft
    check: list[Obstacle] = []  # in the changed text
    implied: Implied | None = None
    replaces: str = ""  # another control, which says nothing beside this one


class ControlTable(Schema, extra="allow"):
    """A control. Its other tables are its values."""

    __pydantic_extra__: dict[str, Definition] = Field(init=False)
    needs: str = ""
    step: int = 9  # of several controls, the one with the lowest step is applied first
    parsed: bool = False  # the tags come from the model's parser, if it has one
    helpers: str = ""  # lemmas that a change may add or remove
    extends: str = ""  # a control above, whose classes, marks and helpers come before this one's
    people: list[Literal["speaker", "addressee", "others"]] = []  # if it sets their gender
    classes: dict[str, WordClass | str] = {}  # a string is a macro
    marks: list[Mark] = []

    def suits(self, tagset: TagSet) -> bool:
        return all(map(tagset.matching, self.needs.split()))

    @property
    def values(self) -> dict[str, Definition]:
        return self.__pydantic_extra__


class Language(Schema, extra="allow"):
    """A language file. Its other tables are its controls."""

    __pydantic_extra__: dict[str, ControlTable] = Field(init=False)
    _origin: str = "no language file"
    version: int = 1
    words: Joiners = Joiners()
    tags: TagTable = TagTable()
    forms: FormTable = FormTable()
    dictionary: DictionaryTable | None = None
    orthography: Orthography | None = None
    agreement: AgreementTable = AgreementTable()
    inflections: dict[str, Inflection] = {}

    @property
    def controls(self) -> dict[str, ControlTable]:
        return self.__pydantic_extra__

    @property
    def origin(self) -> str:
        return self._origin

    @classmethod
    def read(cls, path: Path, stored: bool = False) -> "Language":
        """A file that is `stored` in a model must open, so its unknown keys only get a warning."""
        try:
            tables = tomllib.loads(path.read_text("utf-8-sig"))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: the file must be UTF-8") from error
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{path}: {error}") from error
        check_version(tables.get("version", 1), VERSION, path)
        language = validated(cls, tables, path, forgiving=stored)
        language._origin = str(path)
        for name in VERSION_1_STEPS.keys() & language.controls if language.version == 1 else ():
            language.controls[name].step = VERSION_1_STEPS[name]
        for name, table in language.controls.items():
            if table.extends:
                if not (base := language.controls.get(table.extends)):
                    raise InputError(f"{path}: {name}.extends: there is no control {table.extends}")
                table.classes, table.marks = base.classes | table.classes, base.marks + table.marks
                table.helpers += f" {base.helpers}"
        return language

    @classmethod
    def shipped(cls, code: str | None, tagset: TagSet | None = None) -> "Language":
        """The package's file for a code such as de or fr_CA. Other languages get an empty one.

        An old model that does not know its language gets the first file that suits its tags.
        """
        if code is None and tagset:
            for language in map(cls.read, sorted(FOLDER.glob("*.toml"))):
                if any(table.suits(tagset) for table in language.controls.values()):
                    return language
        path = FOLDER / f"{short_code(code or '')}.toml"
        return cls.read(path) if path.is_file() else cls()

    @contextmanager
    def reading(self, table: str) -> Iterator[None]:
        """Name the file and the table if a pattern or a rule in it does not compile."""
        try:
            yield
        except (InputError, re.error) as error:
            raise InputError(f"{self.origin}: [{table}]: {error}") from error


def short_code(language: str) -> str:
    return re.split(r"[\W_]", language)[0].lower()


def language_name(language: str) -> str:
    """The language's English name, or its code where CLDR has none."""
    from babel import Locale

    return Locale("en").languages.get(short_code(language), language)
