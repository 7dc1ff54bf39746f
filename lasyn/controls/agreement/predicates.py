"""What an adjective or a participle agrees with, if it follows its noun or is a predicate."""

from typing import TYPE_CHECKING

from lasyn.controls.agreement.structure import ADJ, DET, FAR, NAME, NOMINAL, NOUN, PRON
from lasyn.languages.nominals.cells import PLUR
from lasyn.languages.nominals.tables import among

if TYPE_CHECKING:
    from lasyn.controls.agreement.links import Links

VERBS = ("VERB", "AUX")


class Predicates:
    """Only languages with `copulas` have such agreement."""

    def __init__(self, links: "Links") -> None:
        self.links, self.sentence, self.table = links, links.sentence, links.table

    def link(self, at: int) -> None:
        sentence = self.sentence
        if among(sentence.low(at), self.table.invariable):
            return
        for found in self._candidates(at):
            if found is None:
                continue
            if self._is_joint(at, found):
                self.links.joint[at] = [found, *self._conjuncts(found)]
                return
            if self.links.agree(at, found):
                self.links.controllers[at] = found
                self._link_article(at, found)
                return

    def _candidates(self, at: int) -> list[int | None]:
        """What an adjective or participle may agree with, the likeliest first."""
        sentence, table, grammar = self.sentence, self.table, self.sentence.grammar
        before, head = self._before(at), sentence.words[at].head
        if grammar.is_verb(sentence.low(before), table.copulas):
            subject = self.copula_subject(at, before)
            # The parser may take the end of a phrase such as mot de passe for the subject.
            if (
                subject
                and sentence.pos(subject - 1) == "ADP"
                and sentence.kind(subject - 2) == NOUN
            ):
                return [subject - 2]
            return [subject]
        if grammar.is_verb(sentence.low(before), table.perfect):
            return [self._object_before(at, before)]
        if sentence.kind(before) == DET:  # la plus grande, le seul
            noun = before - 1 if sentence.kind(before - 1) in (NOUN, ADJ) else None
            if noun is not None:
                return [self.links.controllers.get(noun, noun)]
            copula = self._before(before)
            is_copula = grammar.is_verb(sentence.low(copula), table.copulas)
            return [self.copula_subject(at, copula)] if is_copula else []
        parsed = head if head is not None and head < at and sentence.kind(head) == NOUN else None
        if sentence.kind(before) in NOMINAL:
            earlier = [x for x in range(before - 1, -1, -1) if sentence.kind(x) == NOUN][:1]
            if (
                sentence.is_a(at, table.predicate)
                and head is not None
                and sentence.pos(head) == "VERB"
            ):
                return [before]
            if parsed is not None and at - parsed > FAR:
                return [before, parsed]
            return [parsed, before, *earlier] if before == at - 1 or parsed else [before]
        if sentence.kind(before) == ADJ and before in self.links.controllers:
            return [self.links.controllers[before], parsed]
        joined = sentence.pos(before) == "CCONJ" or sentence.low(before) == ","
        if joined and sentence.kind(before - 1) == ADJ and before - 1 in self.links.controllers:
            return [self.links.controllers[before - 1]]
        if head is not None and sentence.kind(head) == ADJ and sentence.is_a(at, table.conjunct):
            return [self.links.controllers.get(head)]
        if head is not None and sentence.kind(head) in NOMINAL and before >= 0:
            return [head]
        detached = before < 0 or sentence.pos(before) == "PUNCT" or sentence.pos(before) == "SCONJ"
        if detached or sentence.is_a(at, table.predicate) or sentence.follows_role(at):
            return [self.links.subject(at)]
        return []

    def _before(self, at: int) -> int:
        """Also across an inverted subject and an inserted phrase's copula: est-il prêt."""
        sentence = self.sentence
        before = sentence.skip_adverbs(at)
        while (
            before > 0 and sentence.words[before].text[0] == "-" and sentence.words[before].text[1:]
        ):
            before = sentence.skip_adverbs(before)
        if sentence.pos(before) not in VERBS and sentence.kind(before) not in (DET, ADJ):
            own = [x for x in sentence.children[at] if x < at and sentence.pos(x) == "AUX"]
            return max(own, default=before)
        return before

    def copula_subject(self, at: int, copula: int) -> int | None:
        sentence, table, people = self.sentence, self.table, self.sentence.grammar.people
        verb = copula
        while sentence.pos(self._before(verb)) == "AUX" and self._before(verb) < verb:
            verb = self._before(verb)
        word, clitics = verb - 1, []
        while (
            among(sentence.low(word), f"{table.clitics} {table.adverbials}")
            or sentence.pos(word) == "ADV"
        ):
            clitics += [word] * among(sentence.low(word), table.clitics)
            word -= 1
        personal = f"{people.speaker} {people.addressee} {people.we}"
        inverted = [x for x in range(verb + 1, at) if sentence.words[x].text[0] == "-"]
        subject: int | None
        if inverted and sentence.child(at, table.subject) in (None, *inverted):
            subject = inverted[-1]
        elif sentence.pos(word) == PRON:
            subject = self.links.referent(word)
        elif sentence.kind(word) == NAME and sentence.pos(word - 1) not in (
            "ADP",
            "PROPN",
            DET,
            NOUN,
        ):
            subject = word
        elif clitics and among(sentence.low(clitics[-1]), table.clitic_subjects):
            subject = clitics.pop()
        elif among(sentence.low(copula), personal):
            subject = copula
        else:
            subject = self.links.subject(at)
            if subject is None or (
                sentence.kind(subject) != NAME and not sentence.is_a(subject, table.subject)
            ):
                subject = (
                    self._first_subject(verb)
                    if subject is None or sentence.pos(word) in ("CCONJ", "PUNCT")
                    else subject
                )
        # A reflexive verb agrees only if its pronoun is the direct object.
        is_participle = sentence.pos(at) == "VERB" and sentence.pos(copula) == "AUX"
        if clitics and is_participle and not self._takes_pronoun(at, reflexive=True):
            return None
        return subject

    def _first_subject(self, before: int) -> int | None:
        """A verb that the parser gave no subject most often shares the main clause's."""
        sentence = self.sentence
        subjects = (x for x in range(before) if sentence.is_a(x, self.table.subject))
        opening = (x for x in sentence.of_kind(*NOMINAL) if x < before and not self.links.start(x))
        return next(subjects, next(opening, None))

    def _takes_pronoun(self, participle: int, reflexive: bool = False) -> bool:
        """Whether a pronoun before it is its direct object."""
        sentence, table = self.sentence, self.table
        lemmas = {each.lemma for each in sentence.analyses[participle]}
        infinitive = sentence.pos(participle + 1) == "VERB" and sentence.kind(participle + 1) != ADJ
        if infinitive or any(among(each, table.indirect) for each in lemmas):
            return False
        others = table.object if reflexive else table.complement
        later = (x for x in sentence.children[participle] if x > participle)
        return not any(sentence.is_a(x, others) and sentence.kind(x) != ADJ for x in later)

    def _object_before(self, at: int, auxiliary: int) -> int | None:
        sentence, table = self.sentence, self.table
        word = auxiliary - 1
        if sentence.kind(word) == PRON and sentence.lows[word] != sentence.lows[word].rstrip("'"):
            return word if sentence.pos(at + 1) != "VERB" else None
        is_object = among(sentence.low(word), table.clitics) and not sentence.is_a(
            word, table.subject
        )
        if is_object and sentence.pos(word - 1) not in ("", "PUNCT", "SCONJ", "CCONJ"):
            return word if self._takes_pronoun(at) else None
        for word in range(auxiliary - 1, 0, -1):
            if among(sentence.low(word), table.object_relative):
                relative = sentence.pos(word) == PRON or sentence.is_a(at, table.relative_clause)
                relative &= not sentence.follows_role(word + 1)
                later = [
                    x
                    for x in sentence.children[at]
                    if x > at and sentence.is_a(x, table.complement)
                ]
                return self.links.antecedent(word) if relative and not later else None
            if sentence.pos(word) in (*VERBS, "PUNCT") or among(
                sentence.low(word), table.subject_relative
            ):
                break
        return None

    def _link_article(self, at: int, controller: int) -> None:
        """That of a superlative, and an adverb that agrees: toute seule."""
        sentence = self.sentence
        before = sentence.skip_adverbs(at)
        if sentence.kind(before) == DET and before not in self.links.controllers:
            self.links.controllers[before] = controller
        analyses = sentence.grammar.analyses(sentence.low(at - 1), DET)
        if (
            analyses
            and before < at - 1
            and not sentence.grammar.starts_with_vowel(sentence.low(at))
        ):
            sentence.kinds[at - 1], sentence.analyses[at - 1] = DET, analyses
            self.links.controllers[at - 1], self.links.cells[at - 1] = (
                controller,
                sentence.cells(at - 1),
            )

    def _conjuncts(self, at: int) -> list[int]:
        sentence = self.sentence
        return [x for x in sentence.children[at] if sentence.is_a(x, self.table.conjunct)]

    def _is_joint(self, at: int, subject: int) -> bool:
        plural = all(each.number == PLUR for each in self.links.cells[at])
        is_subject = self.sentence.is_a(subject, self.table.subject)
        return plural and is_subject and any(x < at for x in self._conjuncts(subject))
