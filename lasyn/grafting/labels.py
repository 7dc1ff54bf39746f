"""The tags that a head learns: spaCy's, with features on verbs and forms of address.

A tag is a name with features after slashes, such as VVFIN/Past/Ind/3 or PPER/formal.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from lasyn.data.tagging import load_pipeline
from lasyn.errors import InputError
from lasyn.languages.schema import Language, short_code
from lasyn.text.lexicon import Lexicon, normal

# What a finite verb has if spaCy is silent.
FINITE = {"Tense": "Pres", "Mood": "Ind", "Person": "3"}
PARTS = ("Tag", "VerbForm", *FINITE, "Address")
MOST_TEXTS = 50_000  # kept in memory for the parser to learn from
MOST_FORMS = 50_000  # counted at once, so that memory does not grow with the text


class Label(NamedTuple):
    """One word's tag."""

    tag: str
    spacy: str  # before the language file's rules


class Labeller:
    """Tags the words of a model's pieces, and counts the verbs' forms on the way."""

    def __init__(self, tagger: str, source_lang: str, target_lang: str, language: Language) -> None:
        self.name, self.source_lang = tagger, short_code(source_lang)
        self.nlp = load_pipeline(tagger, exclude=["parser", "ner", "senter"])
        if self.nlp.lang not in ("xx", short_code(target_lang)):
            raise InputError(f"{tagger}: tags {self.nlp.lang}, but --target-lang is {target_lang}")
        self.features = language.tags.verb_features
        self.rules = [(re.compile(rule.words), rule) for rule in language.tags.rules]
        self.verbs: Counter[tuple[str, str]] = Counter()
        self.words: Counter[str] = Counter()
        self.texts: list[str] = []

    @property
    def version(self) -> str:
        meta = self.nlp.meta
        return f"{meta['lang']}_{meta['name']} {meta['version']}"

    def __call__(
        self, sources: Sequence[str], texts: Sequence[str], words: Sequence[list[str]]
    ) -> Iterator[list[Label | None]]:
        """A label for each of `words`, from the token of `texts` in which it starts."""
        self.texts += texts[: MOST_TEXTS - len(self.texts)]
        docs = self.nlp.pipe(texts, batch_size=64)
        for source, doc, sentence in zip(sources, docs, words, strict=True):
            text, ends = doc.text, [token.idx + len(token) for token in doc]
            labels: list[Label | None] = []
            at = 0
            for word in sentence:
                begin = text.find(word, at, at + len(word) + 2) if word else -1
                if begin < 0:  # a character that the base cannot write
                    labels.append(None)
                    at = text.find(" ", at + 1) % (len(text) + 1)
                    continue
                at = begin + len(word)
                # A clitic's hyphen may be a token of its own.
                token = doc[bisect_right(ends, at - len(word.lstrip("-") or word))]
                labels.append(self._label(token, word, text[:begin], text[at:], source))
            self.words.update(sentence)
            yield labels
        for counts in (self.verbs, self.words):
            _keep_commonest(counts)

    def lexicon(self) -> Lexicon:
        verbs: dict[str, list[str]] = {}
        for lemma, form in sorted(self.verbs):
            verbs.setdefault(lemma, []).append(form)
        vocab = self.nlp.vocab
        known = [vocab.strings[key] for key in vocab.vectors.key2row if key in vocab.strings]
        return Lexicon.build(verbs, [*self.words, *known])

    def _label(self, token: Any, word: str, before: str, after: str, source: str) -> Label:
        parts = self._parts(token)
        original = _join(parts)
        for pattern, rule in self.rules:
            if (
                pattern.fullmatch(word)
                and re.match(rule.tags, _join(parts))
                and re.search(f"(?:{rule.before})$", before[-200:])
                and re.match(rule.after, after)
                and (
                    not rule.source
                    or re.search(rule.source.get(self.source_lang, "(?!)"), source, re.IGNORECASE)
                )
            ):
                if FINITE.keys() & rule.set.keys():
                    parts = FINITE | parts | {"VerbForm": ""}
                elif "Tag" in rule.set:
                    parts = {}
                parts.update(rule.set.items())
        if token.pos_ in ("VERB", "AUX") and token.text == word and token.lemma_:
            self.verbs[token.lemma_.lower(), normal(word)] += 1
        return Label(_join(parts), original)

    def _parts(self, token: Any) -> dict[str, str]:
        tag, morph = token.tag_ or token.pos_, token.morph.to_dict()
        if not tag:
            raise InputError(f"spaCy model {self.name} gives no tags")
        parts, universal = {"Tag": tag}, tag in ("VERB", "AUX")
        form = morph.get("VerbForm", "Fin" if "Mood" in morph else "")
        # STTS says in its own tag which verbs are finite.
        finite = tag.endswith("FIN") or (form == "Fin" and not re.match("V[VAM]", tag))
        if self.features and finite and (universal or tag[0] == "V" or token.pos_ == "VERB"):
            parts |= {name: morph.get(name, usual) for name, usual in FINITE.items()}
            if parts["Tense"] == "Imp":  # the imperative mood has the same name
                parts["Tense"] = "Impf"
        elif self.features and universal:
            parts["VerbForm"] = form
        return parts


def _join(parts: dict[str, str]) -> str:
    return "/".join(parts[name] for name in PARTS if parts.get(name))


def _keep_commonest(counts: Counter) -> None:
    if len(counts) > 2 * MOST_FORMS:
        for key, _ in counts.most_common()[MOST_FORMS:]:
            del counts[key]
