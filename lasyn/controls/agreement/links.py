"""Which word each word agrees with. The parser proposes, and the words' own forms must allow it."""

import math
from collections.abc import Callable, Iterable

from lasyn.controls.agreement.predicates import Predicates
from lasyn.controls.agreement.structure import ADJ, DET, FAR, NAME, NOMINAL, NOUN, PRON, Structure
from lasyn.languages.nominals.cells import PLUR, SING, Cell, cell_of, value
from lasyn.languages.nominals.tables import among

STRONG = "Strong"


class Links:
    """A word's *controller* is the noun, name or pronoun whose gender it takes."""

    def __init__(self, sentence: Structure) -> None:
        self.sentence, self.table = sentence, sentence.table
        self.predicates = Predicates(self)
        self.controllers: dict[int, int] = {}
        self.joint: dict[int, list[int]] = {}  # a predicate, and the subjects that it has in common
        self.unsure: dict[int, int] = {}  # a word, and another noun that it could agree with
        self.leading: dict[int, list[int]] = {}  # a noun's determiners, and adjectives before it
        self.cells = [sentence.cells(at) for at in range(len(sentence))]
        for at in sentence.of_kind(DET) + sentence.of_kind(ADJ):
            self._link_leading(at)
        for at in sentence.of_kind(ADJ) if self.table.copulas else ():
            if at not in self.controllers:
                self.predicates.link(at)
        for at in sentence.of_kind(PRON):
            self._link_pronoun(at)

    def followers(self, at: int) -> list[int]:
        return sorted(word for word, controller in self.controllers.items() if controller == at)

    def determiner(self, noun: int) -> int | None:
        """The last, if there are two."""
        own = [at for at in self.leading.get(noun, ()) if self.sentence.kind(at) == DET]
        return max(own, default=None)

    def start(self, noun: int) -> int:
        """Of the noun's phrase."""
        return min([noun, *self.leading.get(noun, ())])

    def declension(self, noun: int) -> str:
        """That of its adjectives."""
        at = self.determiner(noun)
        return (self.sentence.mark(at, "Declension") if at is not None else "") or STRONG

    def odds(self, at: int, cells: Iterable[Cell] | None = None) -> list[tuple[Cell, float]]:
        """The probability of each cell that the word's phrase allows, the likeliest first."""
        sentence, start = self.sentence, self.start(at)
        allowed = set(self.cells[at] if cells is None else cells)
        before = sentence.preposition(start) or sentence.low(sentence.skip_adverbs(start))
        if sentence.preposition(start) or sentence.pos(sentence.skip_adverbs(start)) == "ADP":
            for cases, words in self.table.government:
                governed = {x for x in allowed if x.case in cases.split() and among(before, words)}
                allowed = governed or allowed
        if sentence.is_a(at, self.table.predicate):
            first = sentence.grammar.nouns.table.cases[0]
            allowed = {each for each in allowed if each.case == first} or allowed
        voters = [at, *self.leading.get(at, ())[:1]]
        scores = {
            x: math.exp(sum(sentence.log_odds(y, x) for y in voters) / len(voters)) for x in allowed
        }
        total = sum(scores.values())
        return sorted(
            ((x, score / total) for x, score in scores.items()), key=lambda x: (-x[1], x[0])
        )

    def cell(self, at: int) -> Cell:
        return self.odds(at)[0][0]

    def narrow(self, at: int, keep: Callable[[Cell], bool]) -> None:
        """Unless that leaves the word no cell."""
        self.cells[at] = frozenset(filter(keep, self.cells[at])) or self.cells[at]

    def agree(self, word: int, controller: int) -> bool:
        """In gender and number."""
        return bool({x[:2] for x in self.cells[word]} & {x[:2] for x in self.cells[controller]})

    def subject(self, at: int) -> int | None:
        """Of the clause that the word is in. That of a relative clause is the noun before it."""
        sentence, table = self.sentence, self.table
        for word in sentence.above(at):
            if (found := sentence.child(word, table.subject)) is not None and found != at:
                return self.referent(found)
            head = sentence.words[word].head
            if head is None:
                break
            if sentence.is_a(word, table.predicate) and sentence.kind(word) == ADJ:
                own = sentence.child(head, table.object)
                if own is not None and not among(sentence.low(own), table.clitics):
                    return own
            if sentence.is_a(word, table.relative_clause):
                return head
        first = sentence.low(0)
        return 0 if among(first, sentence.grammar.people.addressee) else None

    def referent(self, at: int) -> int | None:
        """The word itself, or the one that a relative pronoun stands for."""
        sentence = self.sentence
        if among(sentence.low(at), f"{self.table.subject_relative} {self.table.object_relative}"):
            return self.antecedent(at)
        relative = sentence.kind(at) == PRON and sentence.mark(at, "PronType") == "Rel"
        return self.controllers.get(at, self.antecedent(at)) if relative else at

    def _link_leading(self, at: int) -> None:
        sentence, near = self.sentence, self._next_noun(at)
        head = sentence.words[at].head
        far = head if head is not None and head > at and sentence.kind(head) in NOMINAL else None
        if sentence.kind(at) == ADJ and self.table.copulas:
            # Most adjectives follow their noun, or are predicates.
            before = sentence.skip_adverbs(at)
            far, near = None, near if near == far or sentence.kind(before) == DET else None
            is_predicate = sentence.grammar.is_verb(sentence.low(before), self.table.copulas)
            if (
                before >= 0
                and sentence.kind(before) in (NOUN, ADJ)
                and before not in self.controllers
            ) or is_predicate:
                near = None
            elif near is None and sentence.kind(at + 1) == NOUN:
                near = at + 1
        elif self.table.copulas:
            far = None
        for noun in dict.fromkeys(each for each in (near, far) if each is not None):
            cells = self.cells[at]
            if sentence.kind(at) == ADJ:
                wanted = ("", self.declension(noun))
                own = (
                    x for x in sentence.analyses[at] if value(x.features, "Declension") in wanted
                )
                cells = frozenset(map(cell_of, own)) & self.cells[noun] or cells
            if shared := cells & self.cells[noun]:
                self._lead(at, noun, shared)
                return
        if near is not None and sentence.kind(near) == NOUN and far in (None, near):
            # The draft has a wrong ending here, which a change to the noun will mend.
            loose = {x[1:] for x in self.cells[at]}
            shared = frozenset(x for x in self.cells[near] if x[1:] in loose)
            if shared or sentence.kind(at) == ADJ:
                self._lead(at, near, shared or self.cells[near])

    def _lead(self, at: int, noun: int, cells: frozenset[Cell]) -> None:
        self.controllers[at], self.cells[noun] = noun, cells
        self.leading.setdefault(noun, []).append(at)

    def _next_noun(self, at: int) -> int | None:
        """Across adjectives, adverbs, numbers and quotation marks."""
        sentence = self.sentence
        for word in range(at + 1, len(sentence)):
            kind, pos = sentence.kind(word), sentence.pos(word)
            if kind in NOMINAL:
                return word
            between = pos in ("CCONJ", "PUNCT") and sentence.kind(word - 1) == ADJ
            between &= sentence.low(word) in ",/" or pos == "CCONJ"
            skipped = kind == ADJ or pos in ("ADV", "NUM", ADJ) or sentence.low(word) in "\"„“«'"
            ordinal = sentence.low(word) == "." and sentence.low(word - 1).isdigit()
            doubled = kind == DET and word == at + 1 and not sentence.preposition(word)
            doubled &= sentence.kind(at) == DET and not sentence.mark(at, "Declension")
            if not (skipped or ordinal or doubled or between or sentence.low(word)[0].isdigit()):
                return None
            if between and sentence.kind(word + 1) in NOMINAL:
                return None
        return None

    def _link_pronoun(self, at: int) -> None:
        sentence, kind = self.sentence, self.sentence.mark(at, "PronType")
        if kind == "Rel" and (noun := self.antecedent(at)) is not None:
            self.controllers[at] = noun
        elif kind == "Ind" and among(sentence.low(at + 1), self.table.partitive):
            noun = self._next_noun(at + 1 + (sentence.kind(at + 2) == DET))
            if noun is not None and any(each.number == PLUR for each in self.cells[noun]):
                self.controllers[at] = noun

    def antecedent(self, at: int) -> int | None:
        """The word that a relative pronoun stands for."""
        sentence = self.sentence
        if sentence.kind(at) == PRON and not self.table.copulas:
            before = at - 1 - (sentence.pos(at - 1) == "ADP")
            if (
                sentence.pos(before) not in ("PUNCT", "CCONJ")
                and sentence.mark(before, "PronType") != "Ind"
            ):
                return None  # a demonstrative
        clause = next(
            (x for x in sentence.above(at) if sentence.is_a(x, self.table.relative_clause)), None
        )
        parsed = None if clause is None else sentence.words[clause].head
        earlier = [
            x
            for x in range(at - 1, -1, -1)
            if sentence.kind(x) in NOMINAL or sentence.pos(x) == PRON
        ]
        # A bare noun after a preposition is seldom meant: une histoire de détective dans laquelle.
        bare = {x for x in earlier if sentence.pos(x - 1) == "ADP" and sentence.kind(x - 1) != DET}
        fitting = (x for x in (parsed, *earlier) if x is not None and x in earlier)
        found = list(dict.fromkeys(x for x in fitting if self._may_stand_for(at, x)))
        if not found or (sentence.kind(at) != PRON):
            return found[0] if found else None
        nearest = max(found)
        if parsed not in found or parsed == nearest:
            return nearest if parsed == nearest or at - nearest <= FAR else None
        chosen, rival = (parsed, nearest) if at - parsed <= FAR else (nearest, parsed)
        if sentence.kind(rival) == NOUN and rival not in bare:
            self.unsure[at] = rival
        return chosen

    def _may_stand_for(self, pronoun: int, word: int) -> bool:
        sentence = self.sentence
        if sentence.kind(pronoun) != PRON:
            return True
        if sentence.kind(word) == "" or sentence.mark(word, "PronType") == "Rel":
            return False
        own = {x[:2] for x in self.cells[pronoun]}
        if sentence.is_a(pronoun, self.table.subject):
            own = {x for x in own if x[1] in self.verb_numbers(pronoun)} or own
        cells = {self.cell(word)} if sentence.kind(word) == NOUN else self.cells[word]
        numbers = (SING,) if sentence.kind(word) == NAME else (SING, PLUR)
        return any(x[:2] in own and x.number in numbers for x in cells)

    def verb_numbers(self, subject: int) -> set[str]:
        """Those that the subject's verb allows."""
        sentence, head = self.sentence, self.sentence.words[subject].head
        verbs = () if head is None else sentence.grammar.analyses(sentence.low(head), "VERB")
        found = {value(x.features, "Number") for x in verbs if "Person=3" in x.features}
        return found or {SING, PLUR}
