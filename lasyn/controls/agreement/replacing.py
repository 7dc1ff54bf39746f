"""Putting a term in the place of a draft's words."""

from lasyn.controls.agreement.cues import SourceCues
from lasyn.controls.agreement.edit import Edit
from lasyn.controls.agreement.pronouns import anaphors, nouns_for
from lasyn.controls.agreement.structure import ADJ, NAME, NOUN
from lasyn.controls.agreement.targets import Target
from lasyn.controls.agreement.term_forms import TermForms
from lasyn.languages.analysis import features, overlaid
from lasyn.languages.nominals.cells import PLUR, SING, Cell, cell_of
from lasyn.languages.nominals.nouns import Compound
from lasyn.languages.nominals.persons import Kind
from lasyn.languages.nominals.tables import among

FOR_THINGS = 0.2  # a pronoun with more weight on the source's "it" is a thing's


class Replacement:
    """Of one occurrence. What cannot be done surely is noted in the edit's doubts."""

    def __init__(self, edit: Edit, source: SourceCues, term: TermForms, target: Target) -> None:
        self.edit, self.source, self.term, self.target = edit, source, term, target
        self.links, self.sentence, self.grammar = edit.links, edit.sentence, edit.grammar
        self.old = self.sentence.words[target.best].text

    def noun(self, number: str | None) -> None:
        """`number` is the term's own, if it is not to take the draft's."""
        head, target, nouns = self._head(), self.target, self.grammar.nouns
        if not (target.before or target.after) or (
            len(target.places) > 1 and not nouns.capitalised
        ):
            return self._phrase(head, number)
        parts = self._split(self.sentence.words[head].text)
        if target.before and target.after and parts:
            # Either neighbour may be the compound's other part, or it has three.
            first = parts.first.rstrip("-")
            inner = self._split(first) or self._split(first[:-1])
            if inner and len(first) > 9:
                return self._first_part(head, parts, inner.first)
        if not parts or (target.before and target.after):
            return self.doubt(f"{self.old!r} stands for more than the term")
        if target.before:
            return self._phrase(head, number, parts.first)
        return self._first_part(head, parts)

    def adjective(self) -> None:
        at, links, grammar = self.target.best, self.links, self.grammar
        word, controller = self.term.text, self.links.controllers.get(self.target.best)
        if self.sentence.kind(at) != ADJ:  # a form without an ending
            self.edit.words[at] = word
            return None
        if among(self.sentence.low(at), grammar.table.compared):
            return self.doubt(f"{self.old!r} may be a comparative or a superlative")
        stems = [x.lemma for x in grammar.analyses(word, ADJ)[:1] if grammar.table.copulas]
        stems = stems or [word, word.removesuffix("e"), word[:-2] + word[-1:]]
        cell = links.cell(at)
        if controller is not None:
            cell = self.edit.cell(controller)
        declined = self.sentence.mark(at, "Declension") and controller is not None
        marks = features(f"Declension={links.declension(controller or 0)}" if declined else "")
        forms = (x for stem in stems for x in grammar.forms(stem, cell.features | marks, ADJ))
        form = next((each for each in forms if grammar.morphology.knows(each)), None)
        if not form:
            return self.doubt(f"the dictionary has no fitting form of {word!r}")
        leads = (
            controller is not None and at < controller and at in links.leading.get(controller, ())
        )
        if (
            leads
            and controller
            and grammar.table.preposed
            and not among(word, grammar.table.preposed)
        ):
            self.edit.words[controller] = f"{self.sentence.words[controller].text} {form}"
            form = ""
        self.edit.words[at] = form
        if controller is not None and leads:  # its article may elide, or no longer
            for each in (x for x in links.leading[controller] if x != at):
                self.edit.follow(each, cell, links.declension(controller))
        return None

    def verb(self) -> None:
        at, morphology, lemma = self.target.best, self.grammar.morphology, self.term.text
        parsed = features(" ".join(f"{x}={y}" for x, y in self.sentence.words[at].features.items()))
        old = max(morphology.analyses(self.old), key=lambda x: len(x.features & parsed))
        new = morphology.forms(lemma, old.features)
        apart = any(
            self.sentence.is_a(x, self.grammar.table.particle) for x in self.sentence.children[at]
        )
        finite, verbs = "VerbForm=Fin" in old.features, morphology.verbs
        if (
            not new
            or apart
            or (new[0].particle and (finite or among(self.sentence.low(at - 1), "zu")))
        ):
            return self.doubt(f"{lemma!r} cannot simply take the place of {self.old!r}")
        if "VerbForm=Part" in old.features and verbs.auxiliary(lemma) != verbs.auxiliary(old.lemma):
            return self.doubt(f"{lemma!r} takes another auxiliary than {self.old!r}")
        forms = [each.word for each in new]
        for each in (
            self.grammar.analyses(forms[0], ADJ)[:1] if self.sentence.kind(at) == ADJ else ()
        ):
            forms = self.grammar.forms(each.lemma, self.links.cell(at).features, ADJ) or forms
        self.edit.words[at] = forms[0]
        return None

    def doubt(self, reason: str) -> None:
        self.edit.doubts.append(reason)

    def _head(self) -> int:
        """The first noun, or the last of those that stand together where compounds are built so."""
        sentence, places = self.sentence, self.target.places
        at = next(x for x in places if sentence.kind(x) in (NOUN, NAME))
        while (
            self.grammar.nouns.capitalised
            and at + 1 in places
            and sentence.kind(at + 1) in (NOUN, NAME)
        ):
            at += 1
        return at

    def _split(self, word: str) -> Compound | None:
        """At a hyphen, or into the two most even parts."""
        first, hyphen, head = word.rpartition("-")
        if first and head:
            return Compound(first + hyphen, head)
        found = self.grammar.nouns.compounds(word)
        return max(found, key=lambda x: min(len(x.first), len(x.head)), default=None)

    def _first_part(self, at: int, parts: Compound, before: str = "") -> None:
        nouns, term = self.grammar.nouns, self.term
        if term.adjectives:
            return self.doubt(f"{term.text!r} cannot be the first part of a compound")
        loose = (
            not term.lemma or "-" in term.text or len(term.words) > 1 or not term.text[1:].islower()
        )
        first = "-".join(term.words) + "-" if loose else nouns.link(term.text)
        first += "-" * (
            not loose and (parts.first.endswith("-") and not nouns.analyses(parts.head))
        )
        self.edit.words[at] = nouns.compound(nouns.compound(before, first), parts.head)
        return None

    def _phrase(self, head: int, number: str | None, first: str = "") -> None:
        edit, links, term = self.edit, self.links, self.term
        for at in (x for x in self.target.places if x != head):
            for each in links.followers(at):
                links.controllers[each] = head
                if each < at < head:
                    links.leading.setdefault(head, []).append(each)
        old = edit.cell(head)
        lemma, gender = self._lemma(head, old)
        cell = old._replace(gender=gender or old.gender, number=number or old.number)
        declension = links.declension(head)
        noun: str | None = term.words[term.head or 0]
        if lemma:
            noun = edit.noun(head, lemma, cell, declension * bool(term.adjectives))
        elif cell.number == PLUR and not term.text.endswith("s"):
            self.doubt(f"the dictionary lacks the plural of {term.text!r}")
        if not noun:
            return
        words = term.inflected(noun, cell, declension)
        if first:
            at = term.head or 0
            hyphen = "-" * (not first.endswith("-") and not words[at][1:].islower())
            words[at] = self.grammar.nouns.compound(first + hyphen, words[at])
        # Where plurals show no gender and nothing elides, the neighbours may need no change.
        same = cell[:2] == old[:2] or cell.number == old.number == PLUR
        if self.grammar.table.copulas or not same:
            edit.adapt(head, cell)
        edit.words |= {at: "" for at in self.target.places if not (first and at < head)}
        edit.words[head] = " ".join(words)
        shown = [x for x in links.followers(head) if x not in self.target.places]
        if shown and not gender and (cell.number == SING or self.grammar.table.copulas):
            self.doubt(f"the gender of {term.text!r} is unknown; give its article in the glossary")
        if cell.number != old.number:
            self._renumber(head, cell)
        if cell[:2] != old[:2]:
            self._pronouns(head, old, cell)

    def _lemma(self, head: int, old: Cell) -> tuple[str | None, str | None]:
        """With its gender. A person keeps theirs."""
        persons, lemma, genders = self.grammar.persons, self.term.lemma, self.term.genders
        if not (lemma and genders):
            return None, next(iter(genders), None)
        if persons.kind(lemma, genders[0]) == Kind.PERSON:
            was = (persons.kind(x.lemma, cell_of(x).gender) for x in self.sentence.analyses[head])
            if Kind.PERSON in was and old.gender not in genders and genders[0] == "Masc":
                return persons.counterpart(lemma, genders[0]), old.gender
            if old.gender in genders:
                return lemma, old.gender
        return lemma, genders[0]

    def _renumber(self, head: int, cell: Cell) -> None:
        """A subject's verb follows. Any other word that shows the number leaves a doubt."""
        sentence, links, table = self.sentence, self.links, self.grammar.table
        counted = sentence.pos(links.start(head) - 1) == "NUM" or sentence.pos(head - 1) == "NUM"
        if counted or sentence.child(head, table.relative_clause) is not None:
            self.doubt(f"{self.term.text!r} has another number than {self.old!r}")
        clause = sentence.words[head].head
        if clause is None or not sentence.is_a(head, table.subject):
            return
        verbs = [
            x for x in (clause, *sentence.children[clause]) if sentence.pos(x) in ("VERB", "AUX")
        ]
        finite = [x for x in verbs if sentence.words[x].features.get("VerbForm") == "Fin"]
        analyses = [y for x in finite[:1] for y in self.grammar.analyses(sentence.low(x), "VERB")]
        wanted = features(f"Number={cell.number}")
        forms = [
            form
            for each in analyses
            if "Person=3" in each.features and not each.particle
            for form in self.grammar.forms(each.lemma, overlaid(each.features, wanted), "VERB")
        ]
        if len(finite) == 1 and forms:
            self.edit.words[finite[0]] = forms[0]
        else:
            self.doubt(f"the verb may not agree with {self.term.text!r}")

    def _pronouns(self, head: int, old: Cell, new: Cell) -> None:
        source, spans = self.source, self.source.spans(self.source.table.others)
        for anaphor in anaphors(self.links) if spans else ():
            nouns, at = nouns_for(anaphor, self.links), anaphor.place
            if head not in nouns or (source.pronouns and source.on(spans)[at] < FOR_THINGS):
                continue
            unmarked = old.number == new.number == PLUR and not self.grammar.table.copulas
            if unmarked or (anaphor.possessive and new.number == old.number == PLUR):
                continue
            subjects = (x for x in self.sentence.of_kind(NOUN, NAME) if x < at and x != head)
            named = [x for x in subjects if self.sentence.is_a(x, self.grammar.table.subject)]
            if anaphor.possessive and any(
                self.sentence.kind(x) == NAME or x in nouns for x in named
            ):
                continue
            if len(nouns) > 1 or new.number != old.number:
                self.doubt(
                    f"{self.sentence.words[at].text!r} may have to agree with {self.term.text!r}"
                )
            if nouns[0] == head and new.number == old.number:
                anaphor._replace(marks=frozenset([old[:2]])).regender(
                    self.edit, old.gender, new.gender
                )
