"""Whether inline tags come back well formed, at no cost in BLEU, and on the right words."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice, product
from statistics import mean
from typing import Any

import torch
from common import NAMES, Row, Study
from lxml import etree

import lasyn
from lasyn.options import SearchOptions
from lasyn.pipeline.align import align, by_position, words_of
from lasyn.pipeline.frame import StandIn
from lasyn.pipeline.literacy import Literacy
from lasyn.pipeline.place import Placement
from lasyn.pipeline.protect import lay_out
from transmetrics.text import bleu

PARTS = {"glossary": "glossary", "eurlex": "EUR-Lex"}
TAG = re.compile("(<[^<>]*>)")
Spans = dict[str, set[int]]  # the words inside each element, by its start tag


@cache
def shipped(language: str) -> lasyn.Translator:
    """It searches each sentence once, since the three systems share most of theirs."""
    translator = lasyn.load(f"t5-small-en-{language}")
    drafter: Any = translator._pipeline.drafter
    search, known = drafter.search, dict[tuple[int, ...], Any]()

    def once(sources: list[list[int]], *others: Any) -> list:
        new = [each for each in dict.fromkeys(map(tuple, sources)) if each not in known]
        known.update(zip(new, search(list(map(list, new)), *others) if new else (), strict=True))
        return [known[tuple(each)] for each in sources]

    drafter.search = once
    return translator


def plain(line: str) -> str:
    """An empty element parts words, as the tabs of this data do."""
    return " ".join(html.unescape(TAG.sub("", re.sub(r"<[^<>]*/>(?=\w)", " ", line))).split())


def translate(system: str, language: str, lines: list[str]) -> list[str]:
    translator = shipped(language)
    if system == "plain text":
        return [html.escape(each.text) for each in translator.translate(list(map(plain, lines)))]
    if system == "whole sentences":
        return [each.text for each in translator.translate(lines, markup="xml")]
    parts = [TAG.split(each) for each in lines]
    texts = [html.unescape(text) for each in parts for text in each[::2]]
    found = iter(translator.translate(texts))
    for each in parts:
        pairs = zip(each[::2], islice(found, len(each[::2])), strict=True)
        each[::2] = [x.replace(x.strip() or "\0", html.escape(y.text)) for x, y in pairs]
    return list(map("".join, parts))


def tree(line: str) -> list | None:
    """Each element with its ancestors. None unless the line is well formed."""
    try:
        root = etree.fromstring(f"<_>{line}</_>")
    except etree.XMLSyntaxError:
        return None
    return sorted([(x.tag, x.items()) for x in (y, *y.iterancestors())] for y in root.iter())


def free_rows(study: Study) -> Iterator[Row]:
    for language, part in product(NAMES, PARTS):
        paths = (f"markup/{part}.{{}}.{each}" for each in ("en", language))
        sources, references = (study.lines(each)[:: study.every] for each in paths)
        for system in ("plain text", "fragments", "whole sentences"):
            run = partial(translate, system, language, sources)
            found = study.kept(f"markup.{language}.{part}.{system}.{study.every}", run)
            whole = [tree(x) == tree(y) is not None for x, y in zip(sources, found, strict=True)]
            yield {
                "English to": NAMES[language],
                "part": PARTS[part],
                "lines": len(sources),
                "system": system,
                "well formed, with all tags": None if system == "plain text" else mean(whole) + 0.0,
                "BLEU without tags": bleu([*map(plain, found)], [*map(plain, references)]).value,
            }


def spans(line: str) -> Spans:
    """Words are counted, so a space just inside or outside a tag makes no difference."""
    found, stack, before = {}, [], ""
    for part in TAG.split(line):
        count = len(words_of(plain(before)))
        if part.startswith("<g"):
            stack.append((part, count))
        elif part == "</g>":
            tag, first = stack.pop()
            found[tag] = set(range(first, count))
        before += part
    return found


@torch.inference_mode()
def forced(system: str, language: str, sources: Sequence[str], targets: list[str]) -> list[str]:
    """The targets with the sources' tags. A line of several parts is given up, and gets none."""
    model, options = shipped(language)._model, SearchOptions(markup="xml")
    literacy = Literacy(model)
    layouts = [lay_out(each, options, True, literacy) for each in sources]
    frames = {
        at: replace(own[0], stand_ins=tuple(StandIn(plain(x) or "X") for x in own[0].protected))
        for at, (own, _) in enumerate(layouts)
        if len(own) == 1
    }
    pairs = {at: (each.plain, targets[at]) for at, each in frames.items() if each.tagged}
    aligned = align(model, [*pairs.values()]) if system == "attention" else None
    alignments = dict(zip(pairs, aligned or (by_position(*x) for x in pairs.values()), strict=True))
    results = []
    for at, (text, (own, gaps)) in enumerate(zip(targets, layouts, strict=True)):
        letters = [*map(html.escape, text), ""]
        if at in pairs:
            for each in reversed(Placement(frames[at], text, alignments[at], False).inserts):
                tag = each.text if each.text.startswith(("<g", "</g")) else ""
                letters[each.start] = tag + letters[each.start]
        opening, closing = ("".join(re.findall("</?g[^>]*>", x)) for x in (gaps[0], gaps[-1]))
        if not own:  # only a number, which all its elements hold
            opening, closing = opening.replace("</g>", ""), "</g>" * opening.count("</g>")
        results.append(opening + "".join(letters) + closing if len(own) < 2 else "")
    return results


def forced_rows(study: Study) -> Iterator[Row]:
    for language, part in product(NAMES, PARTS):
        sources, references = (study.lines(f"markup/{part}.{{}}.{x}") for x in ("en", language))
        for system in ("the same position", "attention"):
            run = partial(forced, system, language, sources, list(map(plain, references)))
            found = study.kept(f"forced.{language}.{part}.{system}", run)
            scores = []  # whether the span is only part of its line, whether exact, and its F1
            for source, reference, ours in zip(sources, references, map(spans, found), strict=True):
                given, size = spans(source), len(words_of(plain(source)))
                for tag, gold in spans(reference).items():
                    if gold and given.get(tag):
                        own = ours.get(tag, set())
                        f1 = 2 * len(own & gold) / (len(own) + len(gold))
                        scores.append((len(given[tag]) < size, float(own == gold), f1))
            inner = [each for each in scores if each[0]]
            row: Row = {"English to": NAMES[language], "part": PARTS[part], "placed by": system}
            for name, own_scores in (("spans", scores), ("inner spans", inner)):
                row[name] = len(own_scores)
                if own_scores:
                    _, exact, f1s = zip(*own_scores, strict=True)
                    row[f"{name}: exact, F1"] = f"{mean(exact):.1%}, {mean(f1s):.3f}"
            yield row


if __name__ == "__main__":
    study = Study(__doc__)
    study.table("forced", forced_rows(study), {})
    formats = {"well formed, with all tags": ".1%", "BLEU without tags": ".2f"}
    study.table("markup", free_rows(study), formats)
