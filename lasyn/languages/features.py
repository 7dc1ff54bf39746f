"""Catching a misspelt feature in a language file's tags, which would match no word in silence."""

from collections.abc import Iterable, Iterator

from lasyn.errors import InputError, nearest
from lasyn.languages.schema import Language, WordClass

# What `lasyn graft` can put after a slash: Universal Dependencies' verb forms, tenses, moods and
# persons, and the forms of address.
FEATURES = """Conv Fin Gdv Ger Inf Part Sup Vnoun Fut Impf Past Pqp Pres Adm Cnd Des Imp Ind Int Irr
Jus Nec Opt Pot Prp Qot Sub 0 1 2 3 4 formal informal"""
# A parser's tags also have these, and end with the word's relation, in lower case.
PARSED = "Nom Acc Dat Gen Sing Plur Masc Fem Neut ROOT"


def check_features(language: Language, tags: Iterable[str] = ()) -> None:
    """`tags` are a model's, whose features are known too."""
    known = {
        *FEATURES.split(),
        *PARSED.split(),
        *(part for tag in tags for part in tag.split("/")[1:]),
    }
    known |= {value for rule in language.tags.rules for value in rule.set.values()}
    for key, text in _tag_lists(language):
        for feature in {part for tag in text.split() for part in tag.split("/")[1:]} - known:
            if feature.islower() and getattr(
                language.controls.get(key.split(".")[0]), "parsed", False
            ):
                continue
            raise InputError(
                f"{language.origin}: {key}: no tag has the feature {feature}; "
                f"the nearest are {nearest(feature, known)}"
            )


def _tag_lists(language: Language) -> Iterator[tuple[str, str]]:
    for name, inflection in language.inflections.items():
        yield f"inflections.{name}.tags", inflection.tags
    for name, table in language.controls.items():
        yield f"{name}.needs", table.needs
        for label, each in table.classes.items():
            if isinstance(each, WordClass):
                yield f"{name}.classes.{label}.tags", each.tags
