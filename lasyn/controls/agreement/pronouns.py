"""The third person's pronouns and possessives, and the nouns that they may stand for."""

from typing import NamedTuple

from lasyn.controls.agreement.edit import Edit
from lasyn.controls.agreement.links import Links
from lasyn.controls.agreement.structure import DET, NOUN, PRON
from lasyn.languages.nominals.cells import FEM, PLUR, SING


class Anaphor(NamedTuple):
    place: int
    marks: frozenset[tuple[str, str]]  # each gender and number that what it stands for may have
    possessive: bool = False

    def fits(self, links: Links, noun: int) -> bool:
        return links.cell(noun)[:2] in self.marks

    def regender(self, edit: Edit, old: str, new: str) -> None:
        if self.possessive:
            edit.reown(self.place, old, new)
        else:
            edit.links.cells[self.place] = frozenset(
                x for x in edit.links.cells[self.place] if x.gender == old and x[:2] in self.marks
            )
            edit.regender(self.place, new)


def anaphors(links: Links) -> list[Anaphor]:
    sentence, found = links.sentence, []
    owners = sentence.table.owners
    for at in sentence.of_kind(DET, PRON):
        # A capital marks the polite form, except where the sentence starts.
        inner = any(x.text[0].isalnum() for x in sentence.words[:at][-2:])
        if sentence.words[at].text[0].isupper() and inner and sentence.low(at - 1) not in ':"„«':
            continue
        lemmas = {each.lemma for each in sentence.analyses[at]}
        if sentence.kind(at) == DET and (own := [x for x, y in owners.items() if y in lemmas]):
            plurals = [(gender, PLUR) for gender in owners] * (own == [FEM])
            found.append(Anaphor(at, frozenset([*((x, SING) for x in own), *plurals]), True))
        elif sentence.mark(at, "PronType") == "Prs" and not sentence.is_impersonal(at):
            is_subject = sentence.is_a(at, sentence.table.subject)
            numbers = links.verb_numbers(at) if is_subject else {SING, PLUR}
            cells = [x for x in links.cells[at] if x.number in numbers]
            if not (is_subject and sentence.words[at].features.get("Person") == "2"):
                found.append(Anaphor(at, frozenset(x[:2] for x in cells)))
    return found


def nouns_for(anaphor: Anaphor, links: Links) -> list[int]:
    """The nouns before it that it could stand for, the likeliest first: subjects, then the near."""
    sentence, table = links.sentence, links.sentence.table
    nouns = [x for x in sentence.of_kind(NOUN) if x < anaphor.place and anaphor.fits(links, x)]
    if not anaphor.possessive:
        # An object that was its own clause's subject would be reflexive.
        nouns = [x for x in nouns if not same_clause(links, x, anaphor.place)]
    return sorted(nouns, key=lambda x: (not sentence.is_a(x, table.subject), -x))


def same_clause(links: Links, noun: int, pronoun: int) -> bool:
    """Whether no conjunction, comma or second verb stands between them."""
    sentence = links.sentence
    between = [sentence.pos(x) for x in range(noun + 1, pronoun)]
    parted = {"CCONJ", "SCONJ", "PUNCT"} & set(between) or between.count("VERB") > 1
    inverted = sentence.words[pronoun].text[0] == "-"
    return not (
        parted
        or inverted
        or ("VERB" in between and "ADP" in between[-1:] and sentence.pos(pronoun + 1) == "VERB")
    )
