"""A parsed sentence with the dictionary's analyses of its words."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property

from lasyn.controls.agreement.grammar import Grammar
from lasyn.languages.analysis import Analysis
from lasyn.languages.nominals.cells import FEM, NAMES, PLUR, Cell, cell_of, value
from lasyn.languages.nominals.persons import Kind
from lasyn.languages.nominals.tables import among
from lasyn.text.lexicon import normal
from lasyn.text.syntax import Node, Parse

NOUN, NAME, DET, ADJ, PRON = "NOUN", "NAME", "DET", "ADJ", "PRON"
NOMINAL = (NOUN, NAME)
FAR = 6  # words, beyond which the parser's link is not trusted over a nearer noun
FLOOR = 0.003  # the parser is never surer than this that a value is wrong


class Structure:
    """Words are numbered as in `words`, where a hyphenated word is one."""

    def __init__(
        self, text: str, parse: Parse, grammar: Grammar, names: Collection[str] = ()
    ) -> None:
        """`names` are words that the source has with a capital."""
        self.text, self.grammar, self.table, self.names = text, grammar, grammar.table, names
        self.words = _merged(parse, self.table.after_hyphen)
        self.lows = [normal(word.text) for word in self.words]
        self.kinds: list[str] = []
        self.analyses: list[tuple[Analysis, ...]] = []
        for at in range(len(self.words)):
            kind, analyses = self._classify(at)
            self.kinds.append(kind)
            self.analyses.append(analyses)

    def __len__(self) -> int:
        return len(self.words)

    def low(self, at: int) -> str:
        return self.lows[at] if 0 <= at < len(self.lows) else ""

    def pos(self, at: int) -> str:
        return self.words[at].pos if 0 <= at < len(self.words) else ""

    def kind(self, at: int) -> str:
        return self.kinds[at] if 0 <= at < len(self.kinds) else ""

    def of_kind(self, *kinds: str) -> list[int]:
        return [at for at, kind in enumerate(self.kinds) if kind in kinds]

    def is_a(self, at: int, relations: str) -> bool:
        return among(self.words[at].relation, relations)

    def child(self, at: int, relations: str) -> int | None:
        return next((x for x in self.children[at] if self.is_a(x, relations)), None)

    def above(self, at: int) -> Iterator[int]:
        """The word, its head, and so on."""
        seen: set[int] = set()
        word: int | None = at
        while word is not None and word not in seen:
            seen.add(word)
            yield word
            word = self.words[word].head

    @cached_property
    def children(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.words]
        for at, word in enumerate(self.words):
            if word.head is not None:
                found[word.head].append(at)
        return found

    def cells(self, at: int) -> frozenset[Cell]:
        """Those that its spelling allows."""
        return frozenset(map(cell_of, self.analyses[at])) or self.grammar.cells

    def mark(self, at: int, name: str) -> str:
        """A feature of its first analysis."""
        return (
            value(self.analyses[at][0].features, name)
            if self.kind(at) and self.analyses[at]
            else ""
        )

    def log_odds(self, at: int, cell: Cell) -> float:
        """How well the parser likes this cell for the word."""
        word, total = self.words[at], 0.0
        for name, wanted in zip(NAMES, cell, strict=True):
            odds = word.odds.get(name) or {word.features.get(name, ""): 1.0}
            total += math.log(odds.get(wanted, 0.0) + FLOOR) if wanted else 0.0
        return total

    def preposition(self, at: int) -> str:
        """The one that is contracted into this word."""
        return self.table.contractions.get(self.low(at), "").partition(" ")[0]

    def follows_role(self, at: int) -> bool:
        """Whether it stands after "as"."""
        before = self.low(at - 1), f"{self.low(at - 2)} {self.low(at - 1)}"
        return any(among(each, self.table.roles) for each in before)

    def is_impersonal(self, at: int) -> bool:
        spans = ((a, b) for a in range(max(0, at - 3), at + 1) for b in range(at + 1, at + 6))
        texts = (" ".join(self.lows[a:b]) for a, b in spans)
        listed = any(among(each, self.table.impersonal) for each in texts)
        return listed or self.is_a(at, self.table.expletive)

    def _classify(self, at: int) -> tuple[str, tuple[Analysis, ...]]:
        word, pos = self.words[at], self.pos(at)
        if not any(map(str.isalpha, word.text)):
            return "", ()
        pairs = (f"{self.low(x)} {self.low(x + 1)}" for x in (at - 1, at))
        if any(among(each, self.table.invariable) for each in pairs):
            return "", ()
        pos = PRON if word.text[0] == "-" else pos
        determiners, pronouns = (self._looked_up(at, each) for each in (DET, PRON))
        pos = DET if determiners and among(self.low(at + 1), self.table.superlative) else pos
        partitive = among(self.low(at + 1), self.table.partitive) and pos != "ADP"
        if pronouns and (
            pos == PRON or not determiners or (partitive and self._indefinite(pronouns))
        ):
            return PRON, self._pronoun(at, pronouns)
        following = (
            {cell_of(x) for x in self._nouns(self.words[at + 1].text)}
            if pronouns and self.pos(at + 1) == NOUN
            else ()
        )
        if (
            self.low(at - 1) == ","
            and following
            and not set(map(cell_of, determiners)) & set(following)
        ):
            return PRON, pronouns  # it cannot be that noun's article
        if determiners and (pos in (DET, "ADP", "NUM") or self.pos(at + 1) in (NOUN, DET)):
            return DET, determiners
        if pos in (PRON, DET, "ADP", "CCONJ", "SCONJ", "AUX", "PART", "NUM"):
            return "", ()
        return self._content(at)

    def _content(self, at: int) -> tuple[str, tuple[Analysis, ...]]:
        """The parser's part of speech, unless the dictionary rules it out."""
        word, pos, grammar = self.words[at], self.pos(at), self.grammar
        nouns, adjectives = self._nouns(word.text), self._adjectives(at)
        after_role = self.follows_role(at)
        if (
            adjectives
            and among(self.low(at), grammar.people.greetings)
            and self.pos(at + 1) == NOUN
        ):
            return ADJ, adjectives
        bare = self.kind(at - 1) not in (DET, ADJ) and self.pos(at - 1) not in (DET, "NUM")
        if word.text[0].isupper() and bare and self.is_a(at, self.table.subject) and pos != ADJ:
            # A common noun in the singular would have an article.
            plural = (
                any(cell_of(x).number == PLUR for x in nouns)
                and word.features.get("Number") == PLUR
            )
            if not (plural or (nouns and grammar.nouns.capitalised)):
                return NAME, ()
        if word.text[0].isupper() and not (
            nouns or adjectives or grammar.morphology.knows(word.text)
        ):
            return NAME if bare or pos != NOUN else NOUN, ()
        people = (grammar.persons.kind(x.lemma, cell_of(x).gender) for x in nouns)
        if word.text in self.names and bare and pos != ADJ and Kind.PERSON not in people:
            return NAME, ()
        if pos == "PROPN":
            inside = self.kind(at - 1) in (DET, ADJ) or after_role
            person = any(grammar.persons.kind(x.lemma, FEM) == Kind.PERSON for x in nouns)
            feminine = person and all(cell_of(x).gender == FEM for x in nouns)
            translated = bool(self.names) and word.text not in self.names and not at
            translated &= any(
                grammar.persons.kind(x.lemma, cell_of(x).gender) == Kind.PERSON for x in nouns
            )
            common = translated or word.text.islower() or (grammar.nouns.capitalised and feminine)
            return (NOUN, nouns) if nouns and (inside or common) else (NAME, ())
        after_copula = grammar.is_verb(self.low(self.skip_adverbs(at)), self.table.copulas)
        if adjectives and self.kind(at - 1) == NOUN and word.relation == "amod":
            return ADJ, adjectives
        kinds = {grammar.persons.kind(x.lemma, cell_of(x).gender) for x in nouns}
        is_adverb = pos == "ADV" and self.pos(at + 1) != "PUNCT"
        is_adverb |= among(self.low(at), self.table.adverbials)
        if adjectives and after_copula and not is_adverb and Kind.PERSON not in kinds:
            return ADJ, adjectives
        if (
            nouns
            and not adjectives
            and Kind.PERSON in kinds
            and self.pos(at - 1) not in (PRON, "ADP")
        ):
            return NOUN, nouns
        if pos == NOUN and (nouns or not adjectives or grammar.nouns.capitalised):
            return NOUN, nouns
        if grammar.nouns.capitalised:
            named = at and word.text[0].isupper() and self.pos(at + 1) not in (NOUN, ADJ, "PROPN")
            if named and nouns:
                return NOUN, nouns
            before_noun = self.pos(at + 1) == NOUN and self.kind(at - 1) == DET
            return (ADJ, adjectives) if adjectives and (pos == ADJ or before_noun) else ("", ())
        participle = (
            word.features.get("VerbForm") == "Part" and word.features.get("Tense") != "Pres"
        )
        is_verb = bool(grammar.analyses(word.text, "VERB"))
        if nouns and after_role and pos != "ADV":
            return NOUN, nouns
        if nouns and self._stands_alone(at, nouns):
            return NOUN, nouns
        if adjectives and (pos in (ADJ, NOUN) or participle or (after_copula and pos != "ADV")):
            return ADJ, adjectives
        if nouns and (not is_verb or after_copula or self.kind(at - 1) == DET) and pos != "ADV":
            return NOUN, nouns
        return ADJ if pos == ADJ else "", ()

    def _stands_alone(self, at: int, nouns: tuple[Analysis, ...]) -> bool:
        """Whether a word that may be an adjective has no noun: un scientifique."""
        kinds = {self.grammar.persons.kind(x.lemma, cell_of(x).gender) for x in nouns}
        if self.pos(at + 1) in (NOUN, "PROPN") or among(nouns[0].lemma, self.table.preposed):
            return False
        before = at - 1 - (self.kind(at - 1) == ADJ)
        listed = self.pos(at - 1) == "CCONJ" and self.kind(at - 2) == NOUN
        listed |= self.low(at - 1) == "," and self.pos(at) == NOUN
        led = self.kind(before) == DET and (self.pos(at + 1) != ADJ or Kind.PERSON in kinds)
        return led or (Kind.PERSON in kinds and (listed or self.pos(at - 1) == "ADP"))

    def skip_adverbs(self, at: int) -> int:
        """The place of the word before this one and its adverbs."""
        at -= 1
        while at >= 0 and (self.pos(at) == "ADV" or among(self.low(at), self.table.adverbials)):
            at -= 1
        return at

    def _looked_up(self, at: int, pos: str) -> tuple[Analysis, ...]:
        forms = self.grammar.full_forms(self.words[at].text, self.low(at + 1))
        return tuple(each for form in forms for each in self.grammar.analyses(form, pos))

    def _nouns(self, text: str) -> tuple[Analysis, ...]:
        found = self.grammar.analyses(text, NOUN)
        if self.grammar.nouns.capitalised or text.isupper():
            return found
        return found or self.grammar.analyses(text.lower(), NOUN)

    def _adjectives(self, at: int) -> tuple[Analysis, ...]:
        text, grammar = self.words[at].text, self.grammar
        if text[0].isupper() and text.lower() not in grammar.morphology.words.lemmas:
            return ()  # as in Berliner Mauer
        if found := self._looked_up(at, ADJ):
            return found
        found = grammar.analyses(text.rpartition("-")[2], ADJ)
        return tuple(each._replace(word=text) for each in found)

    def _indefinite(self, pronouns: tuple[Analysis, ...]) -> bool:
        return "PronType=Ind" in pronouns[0].features

    def _pronoun(self, at: int, analyses: tuple[Analysis, ...]) -> tuple[Analysis, ...]:
        """A pronoun with a stressed form has it after a preposition."""
        stressed = self.pos(at - 1) == "ADP" or among(self.low(at + 1), self.table.stressing)
        found = tuple(x for x in analyses if ("Stressed=Yes" in x.features) == stressed)
        return found or (analyses if stressed else ())


def _merged(parse: Parse, clitics: str) -> Parse:
    """With the parts of a hyphenated word as one, which has the features of its noun."""
    groups: list[list[int]] = []
    for at, node in enumerate(parse):
        touches = at and parse[at - 1].end == node.start and parse[at - 1].text[-1].isalnum()
        if (
            touches
            and node.text[0] == "-"
            and node.text[1:]
            and not among(normal(node.text), clitics)
        ):
            groups[-1].append(at)
        else:
            groups.append([at])
    numbers = {at: number for number, group in enumerate(groups) for at in group}
    words: list[Node] = []
    for group in groups:
        nodes = [parse[at] for at in group]
        top = next((node for node in nodes if node.head not in group), nodes[0])
        main = next((node for node in nodes if node.pos == NOUN), top)
        text, head = "".join(x.text for x in nodes), None if top.head in group else top.head
        start, end, above = nodes[0].start, nodes[-1].end, None if head is None else numbers[head]
        if len(nodes) > 1 or above != main.head:
            main = replace(main, text=text, start=start, end=end, head=above, relation=top.relation)
        words.append(main)
    return words
