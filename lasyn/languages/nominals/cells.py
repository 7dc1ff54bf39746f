"""The features in which words agree."""

from functools import cache
from typing import NamedTuple

from lasyn.languages.analysis import Analysis, Features, features

MASC, FEM, SING, PLUR = "Masc", "Fem", "Sing", "Plur"
NAMES = ("Gender", "Number", "Case")


class Cell(NamedTuple):
    gender: str
    number: str
    case: str = ""

    @property
    def features(self) -> Features:
        return _features(self)


@cache
def _features(cell: Cell) -> Features:
    return features(" ".join(f"{x}={y}" for x, y in zip(NAMES, cell, strict=True) if y))


@cache
def value(marks: Features, name: str) -> str:
    """A feature's value, or nothing."""
    return next((x.partition("=")[2] for x in marks if x.startswith(f"{name}=")), "")


def cell_of(analysis: Analysis) -> Cell:
    return _cell(analysis.features)


@cache
def _cell(marks: Features) -> Cell:
    return Cell(*(value(marks, name) for name in NAMES))
