"""`lasyn evaluate`: quality, significance, diversity and adherence."""

from collections.abc import Sequence
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from lasyn.constraints.pattern import compile_pattern
from lasyn.constraints.templates import parse_templates, read_templates
from lasyn.data.options import TagKind
from lasyn.data.outputs import read_outputs
from lasyn.data.tagging import Tagger
from lasyn.errors import InputError
from lasyn.text.lines import Length, common_length, read_lines
from lasyn.text.tagset import TagSet
from transmetrics import text

Report = dict[str, float | int | str]
Outputs = Sequence[Sequence[str]]
Tagged = list[list[tuple[int, ...]]]  # the tag ids of each output of each sentence


def evaluate(
    hypotheses: Path | str,
    *,
    reference: Path | str | None = None,
    baseline: Path | str | None = None,
    lowercase: bool = False,
    several: bool = False,
    tagger: str | None = None,
    tagset: TagKind = "fine",
    tag_templates: Path | str | None = None,
    tag_pattern: str | None = None,
) -> Report:
    """Every figure that the given files allow, by name."""
    if baseline and not reference:
        raise InputError("--baseline needs --reference")
    if (tag_templates or tag_pattern) and not tagger:
        raise InputError("adherence is judged by tagging the output again, so give --tagger")
    outputs = read_outputs(hypotheses, several)
    references = list(read_lines(reference)) if reference else []
    others = [group[0] for group in read_outputs(baseline, several)] if baseline else []
    templates = list(read_lines(tag_templates)) if tag_templates else []
    files = (
        (hypotheses, map(any, outputs)),
        (reference, references),
        (baseline, others),
        (tag_templates, templates),
    )
    size = common_length(*(Length.of(path, lines) for path, lines in files if path))
    if not size:
        raise InputError(f"{hypotheses}: no sentence to score")
    for lines in (outputs, references, others, templates):
        del lines[size:]

    report: Report = {"sentences": len(outputs)}
    if reference:
        report |= _quality([group[0] for group in outputs], references, others, lowercase)
    if any(len(group) > 1 for group in outputs):
        report["outputs a sentence"] = sum(map(len, outputs)) / len(outputs)
        if reference:
            report["mean BLEU"] = text.mean_bleu(outputs, references, lowercase)
        report["pairwise BLEU"] = text.pairwise_bleu(outputs, lowercase)
    cased = [[line.lower() for line in group] for group in outputs] if lowercase else outputs
    report |= {f"distinct-{n}": text.distinct(cased, n) for n in (1, 2)}
    if tagger:
        found, known = _tag(outputs, Tagger(tagger, tagset))
        report["distinct tag sequences"] = sum(len(set(group)) for group in found) / len(found)
        if tag_pattern:
            automaton = compile_pattern(tag_pattern, known)
            # A line without a translation counts as a miss.
            obeys = [bool(tags) and automaton.accepts(tags) for group in found for tags in group]
            report["pattern obeyed"] = sum(obeys) / len(obeys)
        if tag_templates:
            given = read_templates(tag_templates, known, templates)
            wanted = [parse_templates(line, known) for line in given]
            if not any(wanted):
                raise InputError(f"{tag_templates}: holds no template")
            report["template tags followed"] = _followed(wanted, found)
    return report


def _quality(best: list[str], references: list[str], others: list[str], lowercase: bool) -> Report:
    report: Report = {}
    p_values = text.paired_p_values(best, others, references, lowercase) if others else {}
    for name, metric in (("BLEU", text.bleu), ("chrF", text.chrf)):
        report[name], report[f"{name} signature"] = metric(best, references, lowercase)
        if others:
            report[f"baseline {name}"] = metric(others, references, lowercase).value
            report[f"{name} p-value"] = p_values[name]
    if others:
        difference = text.bleu_difference([best], [others], references, lowercase)
        report["BLEU difference, 95%"] = f"{difference:+.2f}"
    return report


def _tag(outputs: Outputs, tagger: Tagger) -> tuple[Tagged, TagSet]:
    tagged = tagger(line for group in outputs for line in group)
    names = [[[word.tag for word in next(tagged)] for _ in group] for group in outputs]
    seen = {tag for group in names for tags in group for tag in tags}
    tagset = TagSet(tuple(sorted(seen | tagger.labels)))
    return [[tuple(tagset.ids[tag] for tag in tags) for tags in group] for group in names], tagset


def _followed(templates: list[list[list[int]]], found: Tagged) -> float:
    """One less the edit distance to the outputs' tags, over the templates' length."""
    total = wrong = 0
    for wanted, group in zip(templates, found, strict=True):
        each = max(1, len(group) // max(1, len(wanted)))  # outputs for each template
        for index, template in enumerate(wanted):
            tags = group[index * each] if index * each < len(group) else ()
            total += len(template)
            wrong += min(len(template), Levenshtein.distance(template, tags))
    return 1 - wrong / total
