"""The people in a sentence: the words that mention each, and whether the source gives a gender."""

from dataclasses import dataclass, field

from lasyn.controls.agreement.cues import SourceCues
from lasyn.controls.agreement.links import Links
from lasyn.controls.agreement.structure import ADJ, DET, NAME, NOUN, PRON
from lasyn.languages.nominals.cells import FEM, MASC, PLUR, SING, cell_of
from lasyn.languages.nominals.persons import Kind
from lasyn.languages.nominals.tables import among

SPEAKER, ADDRESSEE, OTHERS = "speaker", "addressee", "others"
ALIGNED = 0.15  # the least weight on a source word that makes a word its translation


@dataclass
class Person:
    """One person, or one group."""

    anchor: int  # the word that the others are said of
    role: str = OTHERS
    mentions: list[int] = field(default_factory=list)
    given: str | None = None  # the gender, if the sentence itself gives it
    plural: bool = False


class People:
    def __init__(self, links: Links, source: SourceCues | None) -> None:
        self.links, self.sentence, self.source = links, links.sentence, source
        self.table, self.persons = self.sentence.grammar.people, self.sentence.grammar.persons
        self.kinds: dict[int, Kind] = {}
        self.lemmas: dict[int, tuple[str, str]] = {}  # each person noun's lemma and gender
        for at in self.sentence.of_kind(NOUN):
            self._classify(at)
        for at in self.kinds:
            self._settle(at)
        self.all = self._grouped()
        for person in self.all:
            person.given = self._given_by_nouns(person)
        self._give_by_pronouns()

    def role(self, at: int) -> str | None:
        """If the word is I or you."""
        sentence, word = self.sentence, self.sentence.words[at]
        if sentence.kind(at) in (NOUN, DET, NAME):
            return None
        if among(sentence.low(at), self.table.speaker):
            return SPEAKER
        if sentence.kind(at) == PRON and sentence.is_a(at, sentence.table.subject):
            # Sie and ihr are also she and her.
            numbers = self.links.verb_numbers(at)
            third = numbers == {SING} or (not at and self.source and self.source.spans("they"))
            if third:
                return None
        elif sentence.kind(at) == PRON and not word.text[0].isupper():
            return None
        forms = (sentence.low(at), word.text)
        return ADDRESSEE if any(among(x, self.table.addressee) for x in forms) else None

    def _classify(self, at: int) -> None:
        cell, analyses = self.links.cell(at), self.sentence.analyses[at]
        fitting = [x for x in analyses if cell_of(x)[:2] == cell[:2]] or analyses
        readings = dict.fromkeys((x.lemma, cell_of(x).gender) for x in fitting)
        kinds = [(self.persons.kind(*each), each) for each in readings]
        kind, reading = max(kinds, key=lambda x: x[0].value, default=(Kind.THING, ("", "")))
        phrases = (" ".join(self.sentence.lows[max(0, at - n) : at + 1]) for n in (1, 2))
        if (
            kind == Kind.THING
            or self._is_name(at)
            or any(among(x, self.table.idioms) for x in phrases)
        ):
            return
        if kind == Kind.DOUBTFUL and self.source:
            hints = (y for x, y in self.table.hints if among(reading[0].lower(), x))
            kind = Kind.PERSON if any(map(self.source.spans, hints)) else kind
        self.kinds[at], self.lemmas[at] = kind, reading

    def _settle(self, at: int) -> None:
        """Lehrer may be one or several, which the sentence or else its source shows."""
        links, sentence, anchor = self.links, self.sentence, self._anchor(at)
        if anchor != at and sentence.is_a(anchor, sentence.table.subject):
            first = sentence.grammar.nouns.table.cases[0]
            if not (
                sentence.preposition(links.start(at)) or sentence.pos(links.start(at) - 1) == "ADP"
            ) or sentence.follows_role(links.start(at)):
                links.narrow(at, lambda cell: cell.case == first)
        if len({each.number for each in links.cells[at]}) == 1:
            return
        joint = sentence.child(anchor, sentence.table.conjunct) is not None
        if (
            anchor != at
            and not joint
            and (sentence.kind(anchor) == NAME or self.role(anchor) == SPEAKER)
        ):
            number = SING
        elif self.source:
            number = PLUR if self.source.is_plural(at) else SING
        else:
            return
        links.narrow(at, lambda cell: cell.number == number)
        cell = links.cell(at)
        self.lemmas[at] = next(
            ((x.lemma, cell.gender) for x in sentence.analyses[at] if cell_of(x) == cell),
            self.lemmas[at],
        )

    def _is_name(self, at: int) -> bool:
        """A surname, or a part of a title that was left in the source's language."""
        sentence, source, text = self.sentence, self.source, self.sentence.words[at].text
        if not self.links.leading.get(at) and sentence.kind(at - 1) == NAME:
            title = sentence.kind(at + 1) == NAME or sentence.words[at - 1].text.endswith("s")
            if not title and (
                sentence.words[at].head == at - 1 or bool(source and source.has_name(text))
            ):
                return text[0].isupper()
        if not (source and source.has_name(text)):
            return False
        before_name = sentence.kind(at + 1) == NAME and sentence.kind(at - 1) != NAME
        acts = sentence.is_a(at, f"{sentence.table.subject} {sentence.table.object}")
        acts |= sentence.pos(at - 1) == "ADP" and not sentence.follows_role(at)
        return acts and not (
            before_name or self.links.leading.get(at) or self.said_of(at) is not None
        )

    def said_of(self, at: int) -> int | None:
        """The word that is said to be this noun, as in "X is a teacher" and "X, a teacher"."""
        links, sentence, table = self.links, self.sentence, self.sentence.table
        start, head = links.start(at), sentence.words[at].head
        for word in links.followers(at):
            if sentence.mark(word, "PronType") == "Ind":  # one of the teachers
                return self.said_of(word)
        before = sentence.skip_adverbs(start)
        if sentence.kind(before) == PRON and sentence.kind(at) == PRON:
            before = sentence.skip_adverbs(before)
        if sentence.grammar.is_verb(sentence.low(before), table.copulas):
            return links.predicates.copula_subject(at, before)
        if head is not None and sentence.is_a(at, table.conjunct):
            first = next(
                (x for x in sentence.above(head) if sentence.kind(x) in (NOUN, NAME)), None
            )
            if first is not None and first < at and self.said_of(first) is not None:
                return first
        if sentence.follows_role(start) and links.determiner(at) is None:
            verb = next((x for x in sentence.above(at) if sentence.pos(x) == "VERB"), None)
            own = None if verb is None else sentence.child(verb, table.object)
            is_person = own is not None and (
                sentence.pos(own) in (PRON, "PROPN") or own in self.kinds
            )
            reflexive = own is not None and among(sentence.low(own), table.reflexive)
            return own if is_person and not reflexive else links.subject(at)
        if sentence.is_a(at, table.predicate) or sentence.child(at, table.subject) is not None:
            return links.subject(at)
        if (
            head is not None
            and sentence.is_a(at, table.apposition)
            and sentence.kind(at + 1) != NAME
        ):
            return head
        if sentence.kind(at + 1) == NAME and self.kinds.get(at, Kind.DOUBTFUL) != Kind.DOUBTFUL:
            return at + 1
        if sentence.low(start - 1) == "," and sentence.kind(start - 2) == NAME:
            return start - 2
        return None

    def _anchor(self, at: int) -> int:
        seen = [at]
        while self.sentence.kind(seen[-1]) in (NOUN, PRON):
            found = self.said_of(seen[-1])
            if found is None or found in seen:
                break
            seen.append(found)
        return seen[-1]

    def _grouped(self) -> list[Person]:
        links, sentence, found = self.links, self.sentence, dict[int, Person]()

        def add(at: int, anchor: int) -> None:
            role = self.role(anchor) or (ADDRESSEE if self._is_addressed(anchor) else OTHERS)
            person = found.setdefault(anchor, Person(anchor, role, [anchor]))
            person.mentions += [at] * (at not in person.mentions)

        for at, kind in self.kinds.items():
            anchor = self._anchor(at)
            sure = (
                self.kinds.get(anchor, Kind.DOUBTFUL) != Kind.DOUBTFUL
                or sentence.pos(anchor) == "PROPN"
            )
            if kind != Kind.DOUBTFUL or (anchor != at and (sure or self._is_personal(anchor))):
                add(at, anchor)
        for at in range(len(sentence)):
            alone = sentence.kind(at) == ADJ and at not in links.controllers
            we = among(sentence.low(at), self.table.we)
            if (self.role(at) or we) and (links.followers(at) or alone):
                add(at, at)
            elif sentence.kind(at) == PRON and sentence.mark(at, "PronType") == "Ind":
                anchor = self._anchor(at)
                if (
                    at not in links.controllers
                    and anchor != at
                    and (anchor in found or self.role(anchor))
                ):
                    add(at, anchor)
        nouns = [x for x in found.values() if x.role == OTHERS and self._is_singular(x)]
        for at in sentence.of_kind(NAME):
            if at not in found and self._is_persons_name(at, alone=not nouns):
                add(at, at)
        for person in found.values():
            person.plural = not self._is_singular(person)
        return sorted(found.values(), key=lambda each: each.anchor)

    def _is_personal(self, at: int) -> bool:
        """Whether it is I or you, or a pronoun that the source has no "it" for."""
        personal = self.sentence.mark(at, "PronType") == "Prs" and self.source
        return bool(
            self.role(at)
            or (personal and self.source and not self.source.spans(self.source.table.others))
        )

    def _is_singular(self, person: Person) -> bool:
        nouns = [x for x in person.mentions if x in self.kinds]
        partitive = any(
            self.sentence.mark(y, "PronType") == "Ind"
            for x in nouns
            for y in self.links.followers(x)
        )
        if among(self.sentence.low(person.anchor), self.table.we):
            return False
        singular = any(self.links.cell(x).number != PLUR for x in nouns)
        return singular or not nouns or (partitive and len(person.mentions) > 1)

    def _is_addressed(self, at: int) -> bool:
        """A noun after a greeting, or by itself between commas in a sentence that has a you."""
        sentence, start = self.sentence, self.links.start(at)
        near = (sentence.low(x) for x in range(max(0, start - 2), at))
        greeted = (
            any(among(x, self.table.greetings) for x in near) and sentence.pos(start - 1) != "ADP"
        )
        ends = not sentence.low(at + 1)[:1].isalnum() or sentence.kind(at + 1) == NAME
        return at in self.kinds and greeted and ends

    def _is_persons_name(self, at: int, alone: bool) -> bool:
        """A name that is a subject, unless it has an article or is said to be what no person is."""
        links, sentence = self.links, self.sentence
        lemmas = (x.lemma for word in links.followers(at) for x in sentence.analyses[word])
        if links.leading.get(at) or any(among(x, self.table.not_of_people) for x in lemmas):
            return False
        things = [
            x for x in sentence.of_kind(NOUN) if x not in self.kinds and self.said_of(x) == at
        ]
        is_subject = sentence.is_a(at, sentence.table.subject)
        is_subject |= any(x > at + 1 for x in links.followers(at))
        nouns = (
            x
            for word in links.followers(at)
            for x in sentence.grammar.analyses(sentence.low(word), NOUN)
        )
        alone |= any(self.persons.kind(x.lemma, cell_of(x).gender) == Kind.PERSON for x in nouns)
        return is_subject and alone and not things and not sentence.words[at].text.isupper()

    def _given_by_nouns(self, person: Person) -> str | None:
        sentence, source = self.sentence, self.source
        titles = [
            x - gap for x in person.mentions for gap in (1, 2, 3) if self._is_title(x - gap, x)
        ]
        either = source and source.spans(source.table.either) and not source.nouns
        for at in (*person.mentions, *titles):
            for gender in (MASC, FEM):
                is_kin = self.kinds.get(at) == Kind.KIN and self.lemmas[at][1] == gender
                is_title = at in titles and sentence.low(at) in self.persons.kin[gender]
                if (is_kin or is_title) and not either:
                    return gender
        if not source:
            return None
        for cue in source.nouns:
            # An adjective or a title gives the gender of the noun after it: a female doctor.
            span, following = cue[:2], [x.span() for x in source.words if x.start() > cue.end][:1]
            is_modifier = among(source.text[cue.start : cue.end].lower(), source.table.modifiers)
            weights = source.on([span, *following] if is_modifier else [span])
            nouns = sentence.of_kind(NOUN, NAME)
            best = max(nouns, key=lambda x: weights[x] * (1 + (x in self.kinds)), default=None)
            if best in person.mentions and weights[best] > ALIGNED:
                return cue.gender
        if sentence.mark(person.anchor, "PronType") == "Prs" and source.pronouns:
            own = {x.gender for x in self.links.cells[person.anchor] if x.number == SING}
            return next((x.gender for x in source.pronouns if x.gender in own), None)
        return None

    def _is_title(self, at: int, name: int) -> bool:
        """Whether it stands before a name or another title, as Mr does."""
        sentence = self.sentence
        between = all(
            sentence.kind(x) in (NAME, NOUN) or sentence.low(x) == "." for x in range(at + 1, name)
        )
        bare = sentence.kind(name) == NAME or not self.links.leading.get(name)
        return (
            at >= 0
            and between
            and bare
            and sentence.low(name - 1) != "." * (sentence.kind(at) == NOUN)
        )

    def _give_by_pronouns(self) -> None:
        """A he or she of the source is taken for the likeliest person before it."""
        source, sentence = self.source, self.sentence
        for gender in (MASC, FEM) if source else ():
            assert source
            cue = next((x for x in source.pronouns if x.gender == gender), None)
            if not cue or any(x.gender == gender and x.start < cue.start for x in source.nouns):
                continue
            people = [x for x in self.all if x.role == OTHERS and not x.plural and not x.given]
            subjects = [x for x in people if sentence.is_a(x.anchor, sentence.table.subject)]
            before = [x for x in people if source.origin(x.anchor) < cue.start]
            if cue.is_object:
                found = [x for x in reversed(before) if x not in subjects]
            else:
                found = [x for x in before if x in subjects] or before[::-1]
                # As in "In her book, the author says".
                found = found or [
                    x
                    for x in subjects
                    if cue.start and "," in source.text[cue.end : source.origin(x.anchor)]
                ]
            for person in found[:1]:
                person.given = gender
