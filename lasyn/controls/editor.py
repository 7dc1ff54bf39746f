"""Applying a request to finished drafts: each control in turn, each sentence by itself."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from lasyn.controls.agreement.cues import Align
from lasyn.controls.agreement.gender import GenderControl
from lasyn.controls.agreement.offer import Agreement, divided
from lasyn.controls.demand import Demand, Verdict
from lasyn.controls.glossary import Glossary
from lasyn.controls.named import NamedControl, find_control, named_controls
from lasyn.controls.reader import Reader, Sentence
from lasyn.controls.request import BAN, GLOSSARY, PATTERN, PREFIX, REQUIRE, Request, Wish
from lasyn.controls.wording import Task, reword, unmet
from lasyn.errors import InputError
from lasyn.languages.forms import Forms
from lasyn.languages.schema import Language, short_code
from lasyn.models.interface import Model
from lasyn.options import SearchOptions
from lasyn.results import Outcome
from lasyn.search.automata.pattern import wanted_pattern
from lasyn.search.words.guides import Phrase, contains
from lasyn.text.lexicon import Lexicon
from lasyn.text.lines import clean
from lasyn.text.words import split_words

MOST_TRIED_ALONE = 4  # of a sentence's wishes that cannot be met together
TOO_LONG = "the sentence is too long for the model"
CLASH = "it cannot be had together with the other controls"


@dataclass
class Work:
    """A sentence on its way through the editor."""

    sentence: Sentence
    request: Request
    changed_by: set[str] = field(default_factory=set)  # labels
    reasons: dict[str, str] = field(default_factory=dict)  # by label, for those that failed
    passed: dict[str, str] = field(default_factory=dict)  # by label, the last draft that held

    def take(self, labels: Sequence[str], verdict: Verdict) -> None:
        if verdict.draft is not None:
            self.sentence = self.sentence._replace(draft=verdict.draft)
            self.changed_by.update(labels)
        if verdict.reason:
            self.reasons |= dict.fromkeys(labels, verdict.reason)
            return
        self.passed |= dict.fromkeys(labels, self.sentence.draft)

    def outcomes(self, number: int) -> list[Outcome]:
        found = []
        for label in [x.label for x in self.request.demands] + [
            x.label for x in self.request.wishes
        ]:
            reason = self.reasons.get(label)
            status = "failed" if reason else "met" if label in self.changed_by else "already"
            found.append(Outcome(number, label, status, reason, self.sentence.draft))
        return found


class Editor:
    """Applies named controls, terms and careful patterns with one model."""

    def __init__(self, model: Model, align: Align) -> None:
        self.model, self.language, self._align = model, model.language, align
        self.languages = model.source_lang, model.target_lang
        self._glossary = lru_cache(4)(lambda path, _: Glossary(path, self.languages))

    @cached_property
    def controls(self) -> list[NamedControl | GenderControl]:
        named = named_controls(self.forms, self.model.tagset, self.languages[0])
        return [*named, *self.agreement.controls]

    @cached_property
    def agreement(self) -> Agreement:
        return Agreement(self.model, self.source_forms, self._align)

    @cached_property
    def forms(self) -> Forms:
        return Forms(self.language, self.model.lexicon)

    @cached_property
    def source_forms(self) -> Forms:
        return Forms(Language.shipped(self.languages[0]), Lexicon())

    def request(self, options: SearchOptions) -> Request:
        """A line's request, without its glossary terms. Raises if the model cannot take it."""
        self.glossary(options)
        given = (REQUIRE, options.require), (BAN, options.ban), (PREFIX, [options.prefix or ""])
        texts = ((kind, text) for kind, own in given for text in dict.fromkeys(map(clean, own)))
        wishes, pattern = [self.wish(kind, text, text) for kind, text in texts if text], None
        if options.patterned:
            pattern = wanted_pattern(options.tag_pattern, options.forbid_tags, self.model.tagset)
            value = options.tag_pattern or f"[^{options.forbid_tags}]*"
            wishes.append(Wish(PATTERN, value, Phrase("", [], []), Phrase("", [], [])))
        demands = divided([find_control(self.controls, *x) for x in options.named.items()])
        weight = 1 + options.tag_fidelity
        request = Request(self.forms, demands, wishes, pattern, options.inflect, weight)
        for wanted in (each for each in wishes if each.kind in (REQUIRE, PREFIX)):
            for ban in (each for each in wishes if each.kind == BAN):
                if contains(ban.phrase, wanted.phrase.words, request.is_banned):
                    raise InputError(f"{wanted.value!r} is asked for, but {ban.value!r} is banned")
        return request

    def glossary(self, options: SearchOptions) -> Glossary | None:
        if not options.glossary:
            return None
        if isinstance(options.glossary, tuple):
            return self._glossary(options.glossary, None)
        path = Path(options.glossary)
        return self._glossary(path, path.is_file() and path.stat().st_mtime_ns)

    def wish(self, kind: str, value: str, text: str) -> Wish:
        boundaries, vocabulary = self.model.boundaries, self.model.vocabulary
        pieces, spelled = vocabulary.encode(text), None
        written = vocabulary.decode(pieces)
        same = "".join(written.lower().split()) == "".join(text.lower().split())
        if same and vocabulary.specials.unk not in pieces:
            text, spans = written, boundaries.spans(pieces)
            spelled = Phrase(text, boundaries.words(pieces), [tuple(pieces[at]) for at in spans])
        words = [text[at] for at in split_words(text, boundaries.joiners)]
        return Wish(kind, value, Phrase(text, words, []), spelled)

    def edit(
        self, lines: Sequence[tuple[Sequence[Sentence], SearchOptions]], reader: Reader
    ) -> list[tuple[list[str], list[Outcome]]]:
        """Each line's new drafts and outcomes. Lines differ only in options marked `per_line`."""
        shared = [self._share(sentences, options, reader) for sentences, options in lines]
        works = []
        for work in (each for own in shared for each in own):
            if reader.fits(work.sentence.draft):
                works.append(work)
            else:
                work.take([each.control for each in work.outcomes(0)], Verdict(reason=TOO_LONG))
        _apply_demands(works, reader)
        if lines:
            _grant_wishes(works, reader, lines[0][1])
        # A change may have undone an earlier one. That is mended once, and then only reported.
        _apply_demands(works, reader)
        _apply_demands(works, reader, final=True)
        for work, broken in zip(works, unmet(list(map(_task, works)), reader), strict=True):
            work.take([each.label for each in broken], Verdict(reason=CLASH))
        return [
            (
                [each.sentence.draft for each in own],
                [outcome for at, each in enumerate(own) for outcome in each.outcomes(at)],
            )
            for own in shared
        ]

    def _share(
        self, sentences: Sequence[Sentence], options: SearchOptions, reader: Reader
    ) -> list[Work]:
        """Give the prefix to the first sentence, and each term to the sentence that it fits."""
        whole, glossary = self.request(options), self.glossary(options)
        whole = replace(whole, demands=self._with_implied(whole.demands, sentences))
        works = []
        for at, sentence in enumerate(sentences):
            own = [x for x in whole.wishes if x.kind != REQUIRE and not (at and x.kind == PREFIX)]
            works.append(Work(sentence, self._with_terms(whole.only(own), glossary, sentence)))
        for wish in (each for each in whole.wishes if each.kind == REQUIRE and works):
            tasks = [Task(each, replace(whole.only([wish]), demands=[])) for each in sentences]
            works[_best_place(tasks, reader, options)].request.wishes.append(wish)
        return works

    def _with_terms(
        self, request: Request, glossary: Glossary | None, sentence: Sentence
    ) -> Request:
        """A term replaces its word where the model can do that, and is otherwise searched for."""
        found = glossary.occurrences(sentence.text, self.source_forms) if glossary else []
        controls = {each.term: self.agreement.term(each.term, glossary) for each in found}
        wishes = [self.wish(GLOSSARY, *term) for term, control in controls.items() if not control]
        return replace(
            request,
            demands=[*request.demands, *filter(None, controls.values())],
            wishes=[*request.wishes, *wishes],
            inflect=request.inflect or any(x.inflected and not controls[x.term] for x in found),
        )

    def _with_implied(self, asked: list[Demand], sentences: Sequence[Sentence]) -> list[Demand]:
        """With the controls that a line's own words call for, and without those they replace."""
        source, draft = (
            " ".join(x) for x in zip(*((y.text, y.draft) for y in sentences), ("", ""), strict=True)
        )
        labels, names = {x.label for x in asked}, {x.label.partition("=")[0] for x in asked}
        found = list(asked)
        for each in (x for x in self.controls if isinstance(x, NamedControl)):
            implied = each.definition.implied
            if implied and implied.by in labels and each.name not in names:
                found += [each] * implied.fits(short_code(self.languages[0] or ""), source, draft)
        replaced = {x.definition.replaces for x in found if isinstance(x, NamedControl)}
        return [each for each in found if each.label not in replaced]


def _task(work: Work) -> Task:
    """Without what has failed."""
    request = work.request.only([x for x in work.request.wishes if x.label not in work.reasons])
    demands = [each for each in request.demands if each.label not in work.reasons]
    return Task(work.sentence, replace(request, demands=demands))


def _apply_demands(works: Sequence[Work], reader: Reader, final: bool = False) -> None:
    """Each demand gets, in one batch, the drafts that it has not passed yet."""
    groups: defaultdict[Demand, list[Work]] = defaultdict(list)
    for work in works:
        for demand in work.request.demands:
            groups[demand].append(work)
    for demand in sorted(groups, key=lambda each: (each.step, each.label)):
        label = demand.label
        todo = [
            each
            for each in groups[demand]
            if label not in each.reasons and each.passed.get(label) != each.sentence.draft
        ]
        verdicts = demand.apply([each.sentence for each in todo], reader) if todo else []
        for work, verdict in zip(todo, verdicts, strict=True):
            late = final and verdict.draft is not None
            work.take([label], Verdict(reason=CLASH) if late else verdict)


def _grant_wishes(works: Sequence[Work], reader: Reader, options: SearchOptions) -> None:
    """All of a sentence's wishes at once, or else one by one."""
    broken = unmet(list(map(_task, works)), reader)
    for work, own in zip(works, broken, strict=True):
        for wish in [each for each in own if not each.spelled]:
            work.take([wish.label], Verdict(reason=f"the model cannot write {wish.phrase.text!r}"))
            own.remove(wish)
    todo = [(work, own) for work, own in zip(works, broken, strict=True) if own]
    left = []
    for (work, own), verdict in zip(
        todo, reword([_task(x) for x, _ in todo], reader, options), strict=True
    ):
        work.take([each.label for each in own], verdict)
        left += [(work, own)] * bool(verdict.reason and len(own) > 1)
    for turn in range(MOST_TRIED_ALONE):
        tried = [(work, wish) for work, own in left for wish in islice(own, turn, turn + 1)]
        for work, wish in tried:
            del work.reasons[wish.label]
        verdicts = reword([_task(work) for work, _ in tried], reader, options)
        for (work, wish), verdict in zip(tried, verdicts, strict=True):
            work.take([wish.label], verdict)


def _best_place(tasks: list[Task], reader: Reader, options: SearchOptions) -> int:
    """The sentence that has a required phrase, or else the one that takes it most readily."""
    held = [not each for each in unmet(tasks, reader)]
    usable = [at for at, each in enumerate(tasks) if reader.fits(each.sentence.draft)]
    if any(held) or len(usable) < 2 or not tasks[0].request.phrases(REQUIRE):
        return held.index(max(held))
    gains = {}
    for at, verdict in zip(
        usable, reword([tasks[x] for x in usable], reader, options), strict=True
    ):
        if verdict.draft is not None:
            old = tasks[at].sentence
            before, after = reader.read([old, old._replace(draft=verdict.draft)], scored=True)
            gains[at] = sum(after.step_scores) - sum(before.step_scores)
    return max(gains, key=gains.__getitem__, default=0)
