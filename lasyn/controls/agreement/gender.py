"""Controls that set the gender of the people whose gender the source leaves open."""

from collections.abc import Sequence

from lasyn.controls.agreement.cues import SourceCues
from lasyn.controls.agreement.demands import Agreeing, Setting
from lasyn.controls.agreement.edit import Edit
from lasyn.controls.agreement.people import OTHERS, People, Person
from lasyn.controls.agreement.pronouns import Anaphor, anaphors, nouns_for
from lasyn.controls.agreement.structure import ADJ, NAME, PRON
from lasyn.languages.nominals.cells import PLUR, SING
from lasyn.languages.nominals.persons import OTHER, Kind
from lasyn.languages.schema import ControlTable

FOR_OTHERS = 0.12  # a pronoun with more weight on the source's "it" or "they" is theirs


class GenderControl(Agreeing):
    """One value of such a control. `roles` are the people that it speaks for."""

    def __init__(
        self, name: str, value: str, table: ControlTable, setting: Setting, roles: Sequence[str]
    ) -> None:
        super().__init__(f"{name}={value}", table.step, setting)
        self.name, self.value, self.table, self.roles = name, value, table, tuple(roles)
        self.definition = table.values[value]
        self.gender = self.definition.gender or ""
        self._narrowed = {self.roles: self}

    def beside(self, others: Sequence["GenderControl"]) -> "GenderControl":
        """The same without the people that a narrower control speaks for."""
        taken = {x for each in others if len(each.roles) < len(self.roles) for x in each.roles}
        roles = tuple(each for each in self.roles if each not in taken)
        if roles not in self._narrowed:
            self._narrowed[roles] = GenderControl(
                self.name, self.value, self.table, self.setting, roles
            )
        return self._narrowed[roles]

    def plan(self, edit: Edit, source: SourceCues | None) -> None:
        people = People(edit.links, source)
        own = [x for x in people.all if x.role in self.roles and x.given in (None, self.gender)]
        pronouns = anaphors(edit.links)
        mentioned = any(any(y[1] == SING for y in x.marks) for x in pronouns)

        def shows(person: Person) -> bool:
            return mentioned or any(
                x in people.kinds or edit.links.followers(x) for x in person.mentions
            )

        if any(x.role == OTHERS and not x.plural and shows(x) for x in own):
            # Beside one person, a group is seldom the point: "a teacher of young artists".
            own = [x for x in own if not x.plural or x.role != OTHERS]
        for person in own:
            if not self._is_about_thing(person, people):
                self._change(person, people, edit)
        if OTHERS in self.roles:
            for anaphor in pronouns:
                self._change_pronoun(anaphor, own, people, edit)

    def _is_about_thing(self, person: Person, people: People) -> bool:
        """Whether its nouns are all of the kind that keep their gender."""
        nouns = [people.kinds[x] for x in person.mentions if x in people.kinds]
        return bool(nouns) and set(nouns) == {Kind.NEUTRAL} and person.anchor in people.kinds

    def _change(self, person: Person, people: People, edit: Edit) -> None:
        sentence = edit.sentence
        for at in person.mentions:
            if at in people.lemmas and people.kinds[at] != Kind.NEUTRAL:
                lemma, gender = people.lemmas[at]
                new = lemma if gender == self.gender else people.persons.counterpart(lemma, gender)
                if new:
                    edit.regender(at, self.gender, new)
                else:
                    edit.doubts.append(f"the dictionary has {lemma!r} in one gender only")
            elif sentence.kind(at) == NAME and edit.links.leading.get(at):
                continue  # with an article, it is seldom a person's
            elif sentence.kind(at) in (NAME, ADJ, "") or sentence.mark(at, "PronType") == "Ind":
                edit.regender(at, self.gender)

    def _change_pronoun(
        self, anaphor: Anaphor, own: list[Person], people: People, edit: Edit
    ) -> None:
        old, source, at = OTHER[self.gender], people.source, anaphor.place
        links, sentence = edit.links, edit.sentence
        others = [x for x in own if x.role == OTHERS]
        mentions = {y for x in others for y in x.mentions}
        if (
            (old, PLUR) in anaphor.marks
            and sentence.kind(at) == PRON
            and anaphor.marks <= {(old, PLUR)}
        ):
            nouns = nouns_for(anaphor, links)
            if at in mentions or (nouns and nouns[0] in mentions):
                anaphor.regender(edit, old, self.gender)
            return
        if (old, SING) not in anaphor.marks or people.role(at):
            return
        if any(x.given == old and not x.plural for x in people.all):
            return
        single = [x for x in others if not x.plural and not self._is_about_thing(x, people)]
        nouns = nouns_for(anaphor, links)
        rival = nouns[0] if nouns and nouns[0] not in mentions else None
        if source:
            if any(x.gender == old for x in (*source.pronouns, *source.nouns)):
                return
            spans = source.spans(source.table.others)
            owned = [x for x in anaphors(links) if x.possessive]
            if anaphor.possessive and len(owned) <= len(source.spans(source.table.possessives)):
                return
            if spans and (spans[0][0] == at == 0 or source.on(spans)[at] > FOR_OTHERS):
                return
            is_open = single or not spans
        else:
            is_open = single
            if (
                not single
                and rival is None
                and not sentence.of_kind(NAME)
                and (old, PLUR) not in anaphor.marks
            ):
                edit.doubts.append(
                    f"without the source, {sentence.words[at].text!r} may be a thing"
                )
        if rival is not None and (sentence.is_a(rival, sentence.table.subject) or not single):
            return
        if is_open and (single or sentence.is_a(at, sentence.table.subject)):
            anaphor._replace(marks=frozenset([(old, SING)])).regender(edit, old, self.gender)
