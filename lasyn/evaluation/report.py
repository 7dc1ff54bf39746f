"""`lasyn evaluate`: quality, significance, diversity and adherence."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from rapidfuzz.distance import Levenshtein

from lasyn.data.outputs import Output, read_outputs, read_records, read_references
from lasyn.data.tagging import Tagger
from lasyn.errors import InputError
from lasyn.evaluation import adherence
from lasyn.grafting.labels import Labeller
from lasyn.languages.schema import Language
from lasyn.options import SearchOptions
from lasyn.records import request_of
from lasyn.search.automata.pattern import compile_pattern
from lasyn.search.automata.templates import parse_templates, read_templates
from lasyn.settings import TagKind, Tokenizer
from lasyn.text.lines import Length, clean, common_length, read_lines
from lasyn.text.tagset import TagSet
from transmetrics import text
from transmetrics.formality import MARKED, Level, matched, unmarked
from transmetrics.gender import gender_shares

logger = logging.getLogger("lasyn")

Report = dict[str, float | int | str]
Outputs = Sequence[Sequence[str]]
Tagged = list[list[tuple[int, ...]]]  # the tag ids of each output of each sentence


def evaluate(
    hypotheses: Path | str,
    *,
    reference: Path | str | Sequence[Path | str] | None = None,
    num_refs: int | None = None,
    tokenize: Tokenizer | None = None,
    baseline: Path | str | None = None,
    lowercase: bool = False,
    several: bool = False,
    tagger: str | None = None,
    tagset: TagKind = "fine",
    tag_templates: Path | str | None = None,
    tag_pattern: str | None = None,
    formality: Level | None = None,
    formal_reference: Path | str | None = None,
    informal_reference: Path | str | None = None,
    gender: str | None = None,
    feminine_reference: Path | str | None = None,
    masculine_reference: Path | str | None = None,
    tense: str | None = None,
    voice: str | None = None,
    control: str | Sequence[str] = (),
    require: str | Sequence[str] = (),
    ban: str | Sequence[str] = (),
    prefix: str | None = None,
    glossary: Path | str | None = None,
    inflect: bool = False,
    source_lang: str | None = None,
    target_lang: str | None = None,
    language_file: Path | str | None = None,
) -> Report:
    """Every figure that the given files allow, by name. Warnings go to the logger `lasyn`.

    The controls are those that the translations were asked for. A row of `lasyn translate --jsonl`
    brings its own.
    """
    levels = _read_levels(formality, formal_reference, informal_reference)
    genders = _read_genders(gender, feminine_reference, masculine_reference)
    if (tense or voice or control) and not tagger:
        raise InputError("tense and voice are judged by tagging the output again, so give --tagger")
    if baseline and not (reference or formality or gender):
        raise InputError("--baseline needs --reference")
    if (tag_templates or tag_pattern) and not tagger:
        raise InputError("adherence is judged by tagging the output again, so give --tagger")
    if num_refs is not None and num_refs < 1:
        raise InputError("--num-refs must be at least 1")
    records = read_records(hypotheses, several)
    paths = list(
        filter(None, [reference] if isinstance(reference, Path | str) else reference or [])
    )
    tables = [read_references(path, num_refs) for path in paths]
    others = [group[0] for group in read_outputs(baseline, several)] if baseline else []
    templates = list(read_lines(tag_templates, keep_tabs=True)) if tag_templates else []
    files = (
        (hypotheses, (any(each.texts) for each in records)),
        *((path, map(any, table)) for path, table in zip(paths, tables, strict=True)),
        *zip((formal_reference, informal_reference), levels.values(), strict=False),
        *zip((feminine_reference, masculine_reference), genders.values(), strict=False),
        (baseline, others),
        (tag_templates, map(str.strip, templates)),
    )
    size = common_length(*(Length.of(path, lines) for path, lines in files if path))
    if not size:
        raise InputError(f"{hypotheses}: no sentence to score")
    records, others, templates = records[:size], others[:size], templates[:size]
    levels = {name: lines[:size] for name, lines in levels.items()}
    genders = {name: lines[:size] for name, lines in genders.items()}
    outputs = [each.texts for each in records]
    if formality and not tables:
        tables = [[[unmarked(line)] for line in levels[formality]]]
    if gender and not tables:
        tables = [[[line] for line in genders[gender]]]
    references = [[line for table in tables for line in table[n]] for n in range(size)]
    best = [group[0] for group in outputs]
    tokenizer = _choose_tokenizer(tokenize, [group[0] for group in references] if tables else best)

    report: Report = {"sentences": len(outputs)}
    if tables:
        report |= _quality(best, references, others, lowercase, tokenizer)
    if formality:
        report |= _formality(best, levels, formality)
        if others:
            report |= {f"baseline {k}": v for k, v in _formality(others, levels, formality).items()}
    if gender:
        report |= _gender(best, genders, gender)
        if others:
            report |= {f"baseline {k}": v for k, v in _gender(others, genders, gender).items()}
    report |= _diversity(outputs, references if tables else None, lowercase, tokenizer)
    if tagger:
        spacy = Tagger(tagger, tagset)
        target_lang = target_lang or spacy.language
        report |= _tag_figures(outputs, spacy, tag_pattern, tag_templates, templates)

    asked: dict[str, Any] = {
        "tense": tense,
        "voice": voice,
        "require": require,
        "ban": ban,
        "prefix": prefix,
    }
    asked |= {"control": control, "inflect": inflect}
    language = (
        Language.read(Path(language_file)) if language_file else Language.shipped(target_lang)
    )
    answers = [_answer(each, asked, list(language.controls)) for each in records]
    report |= adherence.statuses(answers)
    report |= adherence.terms(answers, glossary, language, (source_lang, target_lang))
    if tagger and any(adherence.tagged_controls(each.asked, language) for each in answers):
        labeller = Labeller(tagger, source_lang or "", target_lang or "", language)
        report |= adherence.grammar(answers, labeller, language)
    return report


def _read_levels(
    wanted: str | None, formal: Path | str | None, informal: Path | str | None
) -> dict[str, list[str]]:
    """The marked references of each level, or nothing if formality is not to be scored."""
    if not (wanted or formal or informal):
        return {}
    if not (wanted and formal and informal):
        raise InputError("--formality, --formal-reference and --informal-reference go together")
    if wanted not in get_args(Level):
        raise InputError(f"--formality must be formal or informal, not {wanted}")
    levels = {}
    for name, path in (("formal", formal), ("informal", informal)):
        levels[name] = list(read_lines(path, keep_invisible=True))
        if not any(map(MARKED.search, levels[name])):
            raise InputError(f"{path}: marks no phrase with [F] and [/F]")
    return levels


def _formality(best: list[str], levels: dict[str, list[str]], wanted: Level) -> Report:
    spaced = text.suited_tokenizer(list(map(unmarked, levels[wanted]))) == "13a"
    found = matched(best, levels["formal"], levels["informal"], spaced)
    return {
        "formality accuracy": found.accuracy(wanted),
        "segments matched": sum(found),
        "segments matched as wanted": getattr(found, wanted),
    }


def _read_genders(
    wanted: str | None, feminine: Path | str | None, masculine: Path | str | None
) -> dict[str, list[str]]:
    """The references of each gender, or nothing if gender is not to be scored."""
    if not (wanted or feminine or masculine):
        return {}
    if not (wanted and feminine and masculine):
        raise InputError("--gender, --feminine-reference and --masculine-reference go together")
    found = {"feminine": list(read_lines(feminine)), "masculine": list(read_lines(masculine))}
    if wanted not in found:
        raise InputError(f"--gender must be feminine or masculine, not {wanted}")
    if found["feminine"] == found["masculine"]:
        raise InputError(f"{feminine} and {masculine} have the same text")
    return found


def _gender(best: list[str], genders: dict[str, list[str]], wanted: str) -> Report:
    (other,) = (lines for name, lines in genders.items() if name != wanted)
    shares = gender_shares(best, genders[wanted], other)
    return {
        "gender: no wrong word": shares.no_wrong_word,
        "gender: and a right one": shares.and_a_right_one,
    }


def _answer(record: Output, asked: dict[str, Any], names: list[str]) -> adherence.Answer:
    fields = record.fields
    options = SearchOptions.from_keywords(asked)
    try:
        # A row with an error may owe it to its own request, so that one is not read.
        if not fields.get("error") and (own := request_of(fields, names)):
            options = SearchOptions.from_keywords(asked, None, names, own)
    except InputError as error:
        raise InputError(f"{record.place}: {error}") from error
    source = fields["source"] if isinstance(fields.get("source"), str) else None
    return adherence.Answer(record.texts[0], options, source, fields.get("status"))


def _choose_tokenizer(given: str | None, lines: list[str]) -> str:
    if given not in (None, *get_args(Tokenizer)):
        raise InputError(f"--tokenize {given}: choose from {' '.join(get_args(Tokenizer))}")
    suited = text.suited_tokenizer(lines)
    if suited != "13a" and given in (None, "13a", "intl"):
        advice = f"{given} cannot split it; try" if given else "it is scored with"
        logger.warning("the text has no spaces between words, so %s --tokenize %s", advice, suited)
    try:
        text.distinct([], 1, given or suited)
    except RuntimeError as error:  # MeCab is an extra of sacreBLEU
        extra = str(given)[:2]
        raise InputError(f"--tokenize {given} needs: pip install 'sacrebleu[{extra}]'") from error
    return given or suited


def _quality(
    best: list[str], references: Outputs, others: list[str], lowercase: bool, tokenizer: str
) -> Report:
    report: Report = {}
    settings = references, lowercase, tokenizer
    p_values = text.paired_p_values(best, others, *settings) if others else {}
    metrics = {
        "BLEU": lambda lines: text.bleu(lines, *settings),
        "chrF": lambda lines: text.chrf(lines, references, lowercase),
    }
    for name, metric in metrics.items():
        report[name], report[f"{name} signature"] = metric(best)
        if others:
            report[f"baseline {name}"] = metric(others).value
            report[f"{name} p-value"] = p_values[name]
    if others:
        difference = text.bleu_difference([best], [others], *settings)
        report["BLEU difference, 95%"] = f"{difference:+.2f}"
    return report


def _diversity(
    outputs: Outputs, references: Outputs | None, lowercase: bool, tokenizer: str
) -> Report:
    report: Report = {}
    if any(len(group) > 1 for group in outputs):
        report["outputs a sentence"] = sum(map(len, outputs)) / len(outputs)
        if references:
            report["mean BLEU"] = text.mean_bleu(outputs, references, lowercase, tokenizer)
        report["pairwise BLEU"] = text.pairwise_bleu(outputs, lowercase, tokenizer)
    cased = [[line.lower() for line in group] for group in outputs] if lowercase else outputs
    return report | {f"distinct-{n}": text.distinct(cased, n, tokenizer) for n in (1, 2)}


def _tag_figures(
    outputs: Outputs,
    tagger: Tagger,
    pattern: str | None,
    template_file: Path | str | None,
    templates: list[str],
) -> Report:
    found, known = _tag(outputs, tagger)
    report: Report = {"distinct tag sequences": sum(len(set(each)) for each in found) / len(found)}
    if pattern:
        automaton = compile_pattern(pattern, known)
        # A line without a translation counts as a miss.
        obeys = [bool(tags) and automaton.accepts(tags) for group in found for tags in group]
        report["pattern obeyed"] = sum(obeys) / len(obeys)
    if template_file:
        given = read_templates(template_file, known, templates)
        wanted = [parse_templates(line, known) for line in given]
        if not any(wanted):
            raise InputError(f"{template_file}: holds no template")
        report["template tags followed"] = _followed(wanted, found)
    return report


def _tag(outputs: Outputs, tagger: Tagger) -> tuple[Tagged, TagSet]:
    tagged = tagger(clean(line) for group in outputs for line in group)
    names = [[[word.tag for word in next(tagged)] for _ in group] for group in outputs]
    seen = {tag for group in names for tags in group for tag in tags}
    tagset = TagSet(tuple(sorted(seen | tagger.labels)))
    return [[tuple(tagset.ids[tag] for tag in tags) for tags in group] for group in names], tagset


def _followed(templates: list[list[list[int]]], found: Tagged) -> float:
    """1 - (edit distance between templates and outputs' tags) / (length of the templates)."""
    total = wrong = 0
    for wanted, group in zip(templates, found, strict=True):
        each = max(1, len(group) // max(1, len(wanted)))  # outputs for each template
        for index, template in enumerate(wanted):
            tags = group[index * each] if index * each < len(group) else ()
            total += len(template)
            wrong += min(len(template), Levenshtein.distance(template, tags))
    return 1 - wrong / total
