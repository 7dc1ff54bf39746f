"""A word's place in a paradigm, in the features of Universal Dependencies, such as Mood=Imp."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, Protocol

from lasyn.errors import InputError, nearest

Features = frozenset[str]
VALUES = {
    "VerbForm": "Fin Inf Part Ger",
    "Mood": "Ind Sub Cnd Imp",
    "Tense": "Pres Past Imp Pqp Fut",
    "Person": "1 2 3",
    "Number": "Sing Plur",
    "Gender": "Masc Fem Neut",
    "Case": "Nom Acc Dat Gen",
}
KNOWN = {f"{name}={value}" for name, values in VALUES.items() for value in values.split()}


class Analysis(NamedTuple):
    """One cell of a lemma's paradigm."""

    word: str  # a separable verb is one word, as at the end of a clause: anruft
    lemma: str
    pos: str  # a universal part of speech, such as VERB
    features: Features
    particle: str = ""  # the start of `word`, if it can stand apart


class Paradigms(Protocol):
    """What a dictionary knows of one part of speech."""

    def analyses(self, word: str) -> Iterable[Analysis]:
        """Every cell that is spelled `word`."""

    def paradigm(self, lemma: str) -> Iterable[Analysis]:
        """Every cell of `lemma`. Of two with the same features, the usual one is first."""


@cache
def features(text: str) -> Features:
    """From text such as "Mood=Ind Tense=Past"."""
    return frozenset(text.split())


@cache
def alternatives(text: str) -> list[Features]:
    """From a language file's "Mood=Imp | Person=2 Number=Sing". Raises for a misspelt feature."""
    for each in sorted({*text.replace("|", " ").split()} - KNOWN):
        raise InputError(f"unknown feature {each}; the nearest are {nearest(each, KNOWN)}")
    return list(map(features, text.split("|")))


def fits(analysis: Analysis, wanted: Features) -> bool:
    """Whether it has no other value for any of these features. One that it lacks is no obstacle."""
    return overlaid(wanted, analysis.features) >= wanted


def overlaid(old: Features, new: Features) -> Features:
    """`old` with the values of `new` in place of its own."""
    names = {each.partition("=")[0] for each in new}
    return new | {each for each in old if each.partition("=")[0] not in names}
