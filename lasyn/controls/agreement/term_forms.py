"""A glossary's target term: its head noun, its gender, and the forms that it can take."""

from functools import cached_property

from lasyn.controls.agreement.grammar import Grammar
from lasyn.controls.agreement.structure import ADJ, DET, NOUN
from lasyn.languages.analysis import Analysis, features
from lasyn.languages.nominals.cells import PLUR, SING, Cell, cell_of, value
from lasyn.languages.nominals.tables import among


class TermForms:
    """An article before the term gives its gender, and is no part of it."""

    def __init__(self, target: str, source: str, grammar: Grammar, particles: str = "") -> None:
        self.grammar, self.words = grammar, target.split()
        self.stated: set[str] = set()
        article = grammar.analyses(self.words[0], DET) if self.words[0].islower() else ()
        if article and self.words[1:] and not among(source.split()[0].lower(), particles):
            first = grammar.nouns.table.cases[0]
            cells = [x for x in map(cell_of, article) if x.case == first and x.number == SING]
            self.stated, self.words = {each.gender for each in cells}, self.words[1:]
        self.text = " ".join(self.words)
        self.head = self._head()

    @cached_property
    def analyses(self) -> list[Analysis]:
        """The head's, in its likeliest reading."""
        if self.head is None:
            return []
        word, first = self.words[self.head], self.grammar.nouns.table.cases[0]
        found = self.grammar.analyses(word, NOUN)
        found = found or self.grammar.analyses(word.lower(), NOUN) * (
            not self.grammar.nouns.capitalised
        )
        for fits in (
            lambda x: cell_of(x).case == first,
            lambda x: cell_of(x).gender in self.stated,
            lambda x: x.lemma == word,
            lambda x: cell_of(x).number == SING,
        ):
            found = tuple(filter(fits, found)) or found
        own = [each for each in found if each.lemma == found[0].lemma]
        return own if not self.stated or any(cell_of(x).gender in self.stated for x in own) else []

    @property
    def lemma(self) -> str | None:
        return self.analyses[0].lemma if self.analyses else None

    @property
    def plural(self) -> bool:
        return bool(self.analyses) and cell_of(self.analyses[0]).number == PLUR

    @property
    def genders(self) -> list[str]:
        """Those that it may have, the usual one first. Empty if nothing shows it."""
        if self.stated:
            return sorted(self.stated)
        own = list(dict.fromkeys(cell_of(each).gender for each in self.analyses))
        shown = [{cell_of(x).gender for x in self._adjective(at)} for at in self.adjectives]
        own = [each for each in own if all(each in x for x in shown)] or own
        usual = (
            y for x, y in self.grammar.nouns.table.usual if among((self.lemma or "").lower(), x)
        )
        return [each for each in usual if each in own] or own

    @cached_property
    def adjectives(self) -> list[int]:
        """The places of those that agree with the head."""
        if self.head is None:
            return []
        found = [at for at in range(self.head) if self._adjective(at)]
        for at in range(self.head + 1, len(self.words)) if self.grammar.table.copulas else ():
            cells = {cell_of(each)[:2] for each in self.analyses}
            if not any(cell_of(each)[:2] in cells for each in self._adjective(at)):
                break
            found.append(at)
        return found

    @cached_property
    def spellings(self) -> set[str]:
        """The head's forms in lower case, with those for a person of the other gender."""
        if self.head is None:
            return set()
        lemmas = [self.lemma] if self.lemma else []
        for lemma, gender in (
            (x, y) for x in list(lemmas) for y in self.genders[:1] if y != "Neut"
        ):
            lemmas += filter(None, [self.grammar.persons.counterpart(lemma, gender)])
        forms = (x.word for lemma in lemmas for x in self.grammar.nouns.paradigm(lemma))
        return {each.lower() for each in (self.words[self.head], *forms)}

    def inflected(self, noun: str, cell: Cell, declension: str) -> list[str]:
        """The term's words, with `noun` as its head."""
        words = list(self.words)
        if self.head is not None:
            words[self.head] = _like(noun, words[self.head])
        for at in self.adjectives:
            own = self._adjective(at)[0]
            marks = f"Declension={declension}" * bool(value(own.features, "Declension"))
            forms = self.grammar.forms(own.lemma, cell.features | features(marks), ADJ)
            words[at] = _like(forms[0], words[at]) if forms else words[at]
        return words

    def _adjective(self, at: int) -> tuple[Analysis, ...]:
        word, lemmas = self.words[at].lower(), self.grammar.morphology.words.lemmas
        known = self.words[at].islower() or lemmas.get(word, word) != word
        return self.grammar.analyses(word, ADJ) if known and not self._is_particle(word) else ()

    def _is_particle(self, word: str) -> bool:
        table = self.grammar.table
        listed = any(among(word, words) for _, words in table.government)
        closed = word in table.contractions or self.grammar.analyses(word, DET)
        return bool(listed or closed or any(word in x.split() for x in table.contractions.values()))

    def _head(self) -> int | None:
        """None if the term is no noun or name."""
        words, grammar = self.words, self.grammar
        if not grammar.nouns.capitalised:
            lead = among(words[0].lower(), f"({'|'.join(grammar.table.preposed.split())})\\w*")
            lead = lead and bool(
                words[1:] and self._adjective(0) and grammar.analyses(words[1], NOUN)
            )
            known = grammar.analyses(words[lead].lower(), NOUN)
            unknown = not (grammar.morphology.knows(words[0]) or "'" in words[0])
            return int(lead) if known or unknown or not words[0].islower() else None
        run = next((at for at, x in enumerate(words) if self._is_particle(x)), len(words))
        nouns = [at for at in range(run) if not words[at].islower() and words[at][0].isalpha()]
        ends = nouns and not any(each.islower() for each in words[nouns[-1] + 1 : run])
        return nouns[-1] if ends else None


def _like(new: str, old: str) -> str:
    """With the glossary's own capital."""
    return new[:1].upper() + new[1:] if old[0].isupper() else new
