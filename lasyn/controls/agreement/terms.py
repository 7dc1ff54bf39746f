"""A glossary term as a demand: it replaces the word that it stands for."""

from collections.abc import Callable

from lasyn.controls.agreement.cues import SourceCues
from lasyn.controls.agreement.demands import Agreeing, Setting
from lasyn.controls.agreement.edit import Edit
from lasyn.controls.agreement.replacing import Replacement
from lasyn.controls.agreement.structure import ADJ, NAME, NOUN, Structure
from lasyn.controls.agreement.targets import LEAST, content_words, find_target
from lasyn.controls.agreement.term_forms import TermForms
from lasyn.controls.glossary import Occurrence, Term
from lasyn.controls.reader import Sentence
from lasyn.controls.request import GLOSSARY
from lasyn.languages.nominals.cells import PLUR, SING
from lasyn.languages.nominals.tables import among

VERB = "VERB"
PRESENT = 0.25  # what a word gains as the term's translation, if it is the term


class TermControl(Agreeing):
    always_aligns = True

    def __init__(
        self, term: Term, find: Callable[[str], list[Occurrence]], setting: Setting
    ) -> None:
        super().__init__(f"{GLOSSARY}={term.source}", 0, setting)
        self.term, self.find, self.grammar = term, find, setting.grammar
        particles = setting.cues.particles if setting.cues else ""
        self.forms = TermForms(term.target, term.source, self.grammar, particles)
        self.parts = self._parts()

    def plan(self, edit: Edit, source: SourceCues | None) -> None:
        assert source  # a term is found in the source
        own = [each for each in self.find(source.text) if each.term == self.term]
        taken: set[int] = set()
        for occurrence in own:
            others = [each[1:3] for each in own if each != occurrence]
            self._place(occurrence, others, taken, edit, source)

    def fault(self, sentence: Sentence, edit: Edit, draft: str) -> str | None:
        after = self.structure(draft, sentence.text)
        if not any(self._has_term(after, at) for at in range(len(after))):
            return f"{self.forms.text!r} is not in the result"
        return super().fault(sentence, edit, draft)

    def _parts(self) -> set[str]:
        """The parts of speech that the term may have. With none, only a search can place it."""
        grammar, word = self.grammar, self.forms.text
        found = {NOUN} if self.forms.head is not None else set()
        if word.isalpha() and word.islower():
            found |= {VERB} if grammar.morphology.verbs.paradigm(word) else set()
            stems = (word, word[:-1], word[:-2] + word[-1:])
            declined = (
                x.word for stem in stems for x in grammar.morphology.parts[ADJ].paradigm(stem)
            )
            is_adjective = grammar.analyses(word, ADJ) if grammar.table.copulas else not found
            if is_adjective and any(x != word and grammar.morphology.knows(x) for x in declined):
                found.add(ADJ)
        return found

    def _place(
        self,
        occurrence: Occurrence,
        others: list[tuple[int, int]],
        taken: set[int],
        edit: Edit,
        source: SourceCues,
    ) -> None:
        sentence, span = edit.sentence, occurrence[1:3]
        weights, rivals = source.on([span]), source.on(others)
        content = [at for at in content_words(source) if at not in taken]
        scores = {
            at: weights[at] + PRESENT * self._has_term(sentence, at)
            for at in content
            if self._part(sentence, at) or self._has_term(sentence, at, whole=True)
            if weights[at] >= rivals[at] / 2
        }
        likeliest = max(content, key=weights.__getitem__, default=None)
        # The likeliest word may be one that the term cannot replace, such as a verb.
        is_misfit = likeliest is not None and likeliest not in scores and weights[likeliest] > LEAST
        misfit = likeliest if is_misfit else None
        if self.parts == {NOUN} and self._is_verb(occurrence, source, misfit):
            return
        # Where the term occurs twice, so does its translation, and the model attends to both.
        for at in [x for x in scores if others and sentence.lows.count(sentence.low(x)) > 1]:
            if any(sentence.low(x) == sentence.low(at) for x in scores if x < at):
                del scores[at]
        target = find_target(source, span, scores)
        if target and misfit is not None and misfit not in target.places:
            target = target if scores[target.best] > weights[misfit] / 2 else None
        if not target:
            if not any(self._has_term(sentence, at, whole=True) for at in scores):
                word = source.text[slice(*span)]
                edit.doubts.append(f"no word of the translation clearly stands for {word!r}")
            return
        taken.update(target.places)
        joined = target.before or target.after
        if any(self._has_term(sentence, at, whole=not joined) for at in target.places):
            return
        replacement, part = (
            Replacement(edit, source, self.forms, target),
            self._part(sentence, target.best),
        )
        if part == NOUN:
            own = SING if occurrence.listed_plural else None
            replacement.noun(PLUR if self.forms.plural else own)
        elif len(target.places) > 1:
            replacement.doubt(f"several words stand for {self.term.source!r}")
        elif part == ADJ:
            replacement.adjective()
        else:
            replacement.verb()

    def _part(self, sentence: Structure, at: int) -> str | None:
        """The part of speech in which the term could replace this word."""
        kind, pos = sentence.kind(at), sentence.pos(at)
        if kind in (NOUN, NAME):
            return NOUN if NOUN in self.parts else None
        if VERB in self.parts and pos == VERB and self.grammar.analyses(sentence.low(at), VERB):
            return VERB
        bare = pos == "ADV" and not self.grammar.table.copulas
        return ADJ if ADJ in self.parts and (kind == ADJ or pos == ADJ or bare) else None

    def _is_verb(self, occurrence: Occurrence, source: SourceCues, word: int | None) -> bool:
        """Whether the source uses the term as a verb, so that a noun cannot stand for it."""
        if occurrence.conjugated:
            return True
        before = source.text[: occurrence.start].lower().replace("'", " ").split()[-1:]
        if before and among(before[0], source.table.subjects):
            return True
        placed = not before or among(before[0], source.table.before_verb)
        return placed and word is not None and source.draft.pos(word) == VERB

    def _has_term(self, sentence: Structure, at: int, whole: bool = False) -> bool:
        """Whether the word is the term's head in some form, or else a compound of it."""
        low, forms, grammar = sentence.low(at), self.forms, self.grammar
        if VERB in self.parts and any(x.lemma == forms.text for x in grammar.analyses(low, VERB)):
            return True
        if ADJ in self.parts and grammar.morphology.words.lemma(low) == forms.text:
            return True
        if forms.head is None:
            return low == forms.text
        if low not in forms.spellings:
            joined = "-".join(forms.words).lower()
            inside = (
                joined.removesuffix("e") in low or grammar.nouns.link(forms.text).lower() in low
            ) or low.endswith(tuple(forms.spellings))
            return not whole and inside and (grammar.nouns.capitalised or "-" in low)
        cased = not forms.words[forms.head][1:].islower() and forms.words[forms.head][1:].isalpha()
        if cased and not sentence.words[at].text.startswith(forms.words[forms.head]):
            return False
        text = sentence.text.lower().replace("’", "'")
        near = text[
            max(0, sentence.words[at].start - 2 * len(forms.text)) : sentence.words[at].end
            + 2 * len(forms.text)
        ]
        stems = (
            x[: max(3, len(x) - 2)] if n in forms.adjectives else x
            for n, x in enumerate(forms.words)
            if n != forms.head
        )
        return all(each.lower().replace("’", "'") in near for each in stems)
