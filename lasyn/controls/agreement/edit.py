"""Changing one word's gender or lemma, with the words that agree with it."""

from lasyn.controls.agreement.links import Links
from lasyn.controls.agreement.spelling import written
from lasyn.controls.agreement.structure import ADJ, DET, NOUN, PRON
from lasyn.languages.analysis import Analysis, features
from lasyn.languages.nominals.cells import FEM, MASC, SING, Cell, cell_of, value

SURE = 0.97  # a case that the parser likes less is in doubt, if another would be written otherwise


class Edit:
    """The changes to one sentence. `doubts` says why the result may be wrong."""

    def __init__(self, links: Links) -> None:
        self.links, self.sentence, self.grammar = links, links.sentence, links.sentence.grammar
        self.words: dict[int, str] = {}  # without elision or contraction; empty if it is gone
        self.genders: dict[int, str] = {}
        self.doubts: list[str] = []
        self.rivals: dict[int, str] = {}  # for a word whose case is in doubt, the next likeliest
        self.cases: dict[int, str] = {}  # in place of the likeliest

    def text(self) -> str:
        for at, subjects in self.links.joint.items():
            if self.genders.keys() & subjects:
                own = {self.genders.get(x) or self.links.cell(x).gender for x in subjects}
                self.follow(at, self.links.cell(at)._replace(gender=FEM if own == {FEM} else MASC))
        return written(self.sentence, self.words)

    def cell(self, at: int, cells: set[Cell] | None = None) -> Cell:
        """The word's present one. A doubtful case is noted."""
        odds = self.links.odds(at, cells)
        best, cases = odds[0][0], dict[str, float]()
        for cell, share in (each for each in odds if each[0].number == best.number):
            cases[cell.case] = cases.get(cell.case, 0.0) + share
        first, *others = sorted(cases, key=cases.__getitem__, reverse=True)
        if others and cases[first] < SURE * sum(cases.values()):
            self.rivals[at] = others[0]
        return best._replace(case=self.cases.get(at, first))

    def regender(self, at: int, gender: str, lemma: str | None = None) -> None:
        """A noun becomes `lemma`. A pronoun or an adjective keeps its own, and a name stays."""
        cell = self.cell(at)._replace(gender=gender)
        if lemma:
            self.words[at] = self.noun(at, lemma, cell) or self.sentence.words[at].text
        elif self.sentence.kind(at) in (PRON, ADJ):
            self.follow(at, cell)
        self.adapt(at, cell)

    def noun(self, at: int, lemma: str, cell: Cell, declension: str = "") -> str | None:
        """The form of `lemma` that can stand in this word's place."""
        if cell.number == SING and cell.case and not (declension or self.links.leading.get(at)):
            cell = cell._replace(
                case=self.grammar.nouns.table.cases[0]
            )  # a bare noun has no ending
        wanted = ("", declension or self.links.declension(at))
        cells = self.grammar.morphology.forms(lemma, cell.features, NOUN)
        forms = [each.word for each in cells if value(each.features, "Declension") in wanted]
        old = self.sentence.words[at].text
        if not forms:
            self.doubts.append(f"the dictionary has no fitting form of {lemma!r}")
        same = (
            x
            for x in forms
            if x.lower() == old.lower() and self.links.cell(at).gender == cell.gender
        )
        return next(same, forms[0] if forms else None)

    def adapt(self, at: int, cell: Cell) -> None:
        """Give the words that agree with this one its new cell."""
        links, old = self.links, self.links.cell(at)
        self.genders[at] = cell.gender
        for word, rival in links.unsure.items() if cell.gender != old.gender else ():
            if at in (rival, links.controllers.get(word)):
                self.doubts.append(f"{self.sentence.words[word].text!r} could belong to two nouns")
        for word in links.followers(at):
            if word in links.leading.get(at, ()):
                self.follow(word, cell, links.declension(at))
                continue
            fitting = {x for x in links.cells[word] if x[:2] == old[:2]}
            own = self.cell(word, fitting or None)._replace(gender=cell.gender)
            own = own._replace(number=cell.number) if own.number == old.number else own
            self.follow(word, own)
            if self.sentence.kind(word) == PRON and word not in self.genders:
                self.adapt(word, own)

    def reown(self, at: int, old: str, new: str) -> None:
        """A possessive's owner has changed gender."""
        owners = dict[str, str](self.sentence.table.owners.items())
        word = self.words.get(at, self.sentence.low(at))
        self.words[at] = owners[new] + word.removeprefix(owners[old])

    def follow(self, at: int, cell: Cell, declension: str = "") -> None:
        sentence = self.sentence
        analyses, text = sentence.analyses[at], sentence.words[at].text
        forms = [x for each in _lemmas(analyses, cell) for x in self._forms(each, cell, declension)]
        if not forms and analyses and sentence.kind(at) == DET:
            self.doubts.append(f"{text!r} has no fitting form")
        if not forms:
            # An unknown word in -e has one form for both genders, and a capital marks a name.
            changes = self.links.cell(self.links.controllers.get(at, at)).gender != cell.gender
            if changes and not analyses and text.islower() and not text.endswith(("e", "es")):
                self.doubts.append(
                    f"{text!r} may have to agree, but the dictionary lacks its forms"
                )
            return
        present = self.grammar.full_forms(text, sentence.low(at + 1))
        form = next((each for each in forms if each in present), forms[0])
        if sentence.kind(at) == ADJ and "-" in text and "-" not in form:
            form = f"{text.rpartition('-')[0]}-{form}"
        self.words[at] = f"{sentence.preposition(at)} {form}".strip()

    def _forms(self, own: Analysis, cell: Cell, declension: str) -> list[str]:
        declined = own.pos != DET and declension and value(own.features, "Declension")
        marks = features(f"Declension={declension}" if declined else "")
        return self.grammar.forms(own.lemma, cell.features | marks, own.pos)


def _lemmas(analyses: tuple[Analysis, ...], cell: Cell) -> list[Analysis]:
    """One analysis for each lemma that the word may have in this number."""
    fitting = [each for each in analyses if cell_of(each).number == cell.number] or analyses
    return list({each.lemma: each for each in fitting}.values())
