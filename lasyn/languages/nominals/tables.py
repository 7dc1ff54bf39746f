"""What a language file says about agreement. docs/agreement.md describes each key."""

import re
from functools import cache
from typing import Annotated, Literal

from pydantic import AfterValidator, model_validator

from lasyn.schemas import FrozenSchema

Gender = Literal["Masc", "Fem", "Neut"]


@cache
def any_of(words: str) -> re.Pattern[str]:
    """The pattern for a list of words, each of which is a regular expression."""
    return re.compile("|".join(words.split()) or "(?!)")


def among(word: str, words: str) -> bool:
    return bool(any_of(words).fullmatch(word))


def _checked(words: str) -> str:
    try:
        any_of(words)
    except re.error as error:
        raise ValueError(error) from error
    return words


Words = Annotated[str, AfterValidator(_checked)]


class Endings(FrozenSchema):
    """A paradigm: each gender's singular, then the plural, with | between and a word a case."""

    forms: str  # - is no ending, and ? is no form
    stems: str = ""
    pos: Literal["DET", "PRON", "ADJ"] = "DET"  # ADJ has no stems: it serves unlisted ones
    marks: str = ""  # features that all its cells have


class Guess(FrozenSchema):
    """The gender and plural of nouns that the dictionary lacks."""

    words: Words
    gender: Gender
    plural: str  # an ending
    genitive: str = ""
    dative: str = ""  # after the plural's


class NominalTable(FrozenSchema):
    """[dictionary.nominals]"""

    words: Literal["german-nouns", "lefff"]  # the dictionary
    genders: tuple[Gender, ...]
    cases: tuple[str, ...] = ("",)
    paradigms: tuple[Endings, ...] = ()
    guesses: tuple[Guess, ...] = ()
    links: str = ""  # what may join a compound's parts; without any, there are no compounds
    common: Words = ""  # nouns for people, with one form for both genders
    added: str = ""  # nouns that the dictionary lacks, as masculine:feminine
    usual: tuple[tuple[Words, Gender], ...] = ()  # of nouns that have two genders

    @model_validator(mode="after")
    def _fits(self) -> "NominalTable":
        count = len(self.genders)
        for each in self.paradigms:
            columns = [column.split() for column in each.forms.split("|")]
            if len(columns) not in (count + 1, 2 * count) or {*map(len, columns)} != {
                len(self.cases)
            }:
                raise ValueError(f"{each.forms!r} must have a form for each gender and case")
        _check_pairs(self.added)
        return self


class PeopleTable(FrozenSchema):
    """[agreement.people]: which nouns are for people. All words are in lower case."""

    endings: str = ""  # masculine:feminine, in the order in which they are tried
    guessed: str = ""  # the same, for doubtful nouns whose feminine only the word list has
    regular: Words = ""  # people, even if the dictionary has no feminine for them
    things: Words = ""  # not people, though they have a feminine
    doubtful: Words = ""  # people only where the sentence says that somebody is one
    tools: Words = ""  # compounds that are doubtful if the dictionary has no feminine for them
    hints: tuple[tuple[Words, Words], ...] = ()  # doubtful nouns, and source words that settle it
    idioms: Words = ""  # phrases that end in such a noun, and mention nobody
    neutral: Words = ""  # people whose noun keeps its gender
    kin: str = ""  # masculine:feminine, for nouns that themselves give a gender
    speaker: Words = ""
    addressee: Words = ""
    we: Words = ""
    greetings: Words = ""  # before a noun that is addressed
    not_of_people: Words = ""  # adjectives which show that a name is a place's or a firm's

    @model_validator(mode="after")
    def _fits(self) -> "PeopleTable":
        _check_pairs(f"{self.endings} {self.guessed} {self.kin}")
        return self


class CueTable(FrozenSchema):
    """[agreement.cues]: what the words of a source in this language show."""

    masculine: Words  # nouns, titles and adjectives
    feminine: Words
    titles: Words = ""  # those among them that are no surname, even with a capital
    modifiers: Words = ""  # those that give the gender of the word after them
    he: Words  # pronouns
    she: Words
    objects: Words = ""  # those among them that are not their own clause's subject
    either: Words = ""  # nouns for which the target may have only a masculine and a feminine
    others: Words = ""  # pronouns for things and groups
    possessives: Words = ""  # those among them that are
    particles: Words = ""  # words that are no part of a compound
    of: str = "(?!)"  # between a noun and one that a compound would put first
    plurals: str = ""  # endings
    plural_nouns: Words = ""
    subjects: Words = ""  # after which a word is a verb
    before_verb: Words = ""  # after which it may be one


class AgreementTable(FrozenSchema):
    """[agreement]"""

    subject: Words = ""  # relations, by the parser's names
    object: Words = ""
    complement: Words = ""  # a verb's object, or a clause in its place
    predicate: Words = ""
    conjunct: Words = ""
    apposition: Words = ""
    relative_clause: Words = ""
    particle: Words = ""  # of a separable verb
    expletive: Words = ""
    government: tuple[tuple[str, Words], ...] = ()  # cases, and the prepositions that take them
    contractions: dict[str, str] = {}
    vowel: Words = ""  # the start of a word before which others elide
    before_vowel: dict[str, str] = {}
    respell: tuple[
        tuple[re.Pattern[str], str], ...
    ] = ()  # what else a changed word does to its neighbour
    owners: dict[Gender, str] = {}  # the stems of the third person's possessives
    partitive: Words = ""  # what follows "one" in "one of the"
    roles: Words = ""  # "as", in "works as a teacher"
    compared: Words = ""  # adjectives that look like comparatives or superlatives
    reflexive: Words = ""
    impersonal: Words = ""  # a pronoun and the words after it, if it stands for nothing
    # The rest is for languages whose adjectives follow their noun, and agree as predicates.
    copulas: Words = ""  # lemmas
    perfect: Words = ""  # the lemma of the auxiliary after which only an object is agreed with
    object_relative: Words = ""
    subject_relative: Words = ""
    after_hyphen: Words = ""  # words that a hyphen does not make part of the one before
    stressing: Words = ""  # words after a pronoun that give it its stressed form
    adverbials: Words = ""  # may stand between a copula and its predicate, like adverbs
    clitics: Words = ""
    clitic_subjects: Words = ""  # those among them that are subjects too
    indirect: Words = ""  # participles whose pronoun is an indirect object
    invariable: Words = ""  # words, and pairs of words
    superlative: Words = ""  # between an article and its adjective
    preposed: Words = ""  # adjectives that stand before their noun
    people: PeopleTable | None = None
    cues: CueTable | None = None


def pairs(text: str) -> list[tuple[str, str]]:
    """From text such as "acteur:actrice roi:reine"."""
    return [each.partition(":")[::2] for each in text.split()]


def _check_pairs(text: str) -> None:
    for each in text.split():
        if each.count(":") != 1:
            raise ValueError(f"{each!r} must be masculine:feminine")
